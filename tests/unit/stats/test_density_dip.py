import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.stats.cluster_tests.density_dip import compute_dip_statistics
from tests.unit.stats.planes import draw_clusters


def compute_statistics_before_and_after(matrix, rng):
    plane = draw_clusters("two", 12, 40, rng).T
    return compute_dip_statistics(np.array([plane, matrix @ plane + 1e4]), rng, False)


@given(st.integers(0, 999))
def test_compute_dip_statistics_is_invariant_to_rotation_and_scale(seed):
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(2, 2)))[0]
    expected, actual = compute_statistics_before_and_after(1e3 * rotation, rng)
    assert actual == pytest.approx(expected, rel=1e-3)


def test_compute_dip_statistics_is_affine_invariant_up_to_local_optima():
    """One EM start uses a grid of directions, which a shear moves. That changes about 1%."""
    rng = np.random.default_rng(0)
    matrices = rng.normal(size=(60, 2, 2)) * [[1e3], [1]]
    expected, actual = np.transpose([compute_statistics_before_and_after(m, rng) for m in matrices])
    assert np.isclose(actual, expected, rtol=1e-3).mean() >= 0.95
