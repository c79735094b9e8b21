import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from nibabel.affines import from_matvec
from scipy import ndimage

from nigra.imaging.interpolation import resample_volume


@given(st.integers(0, 1000))
def test_resample_volume_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    volume = rng.random((6, 7, 8))
    matrix = from_matvec(rng.normal(0, 0.7, (3, 3)), rng.uniform(1, 4, 3))
    actual = resample_volume(volume, matrix, (5, 5, 5), np.nan)
    expected = ndimage.affine_transform(
        volume, matrix, output_shape=(5, 5, 5), order=1, mode="nearest"
    )
    np.testing.assert_allclose(actual[~np.isnan(actual)], expected[~np.isnan(actual)], atol=1e-5)
