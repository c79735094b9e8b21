import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

from nigra.imaging.dat.alignment import Aligner, Alignment
from nigra.imaging.dat.regions import AFFINE, STRIATAL_REGIONS, get_region_masks

pytestmark = pytest.mark.slow


def draw_head(binding, scalp_uptake, scalp_thickness_mm):
    """Return a noise-free head in 4 mm voxels whose scalp has no gap to the brain."""
    masks = {name: mask[::2, ::2, ::2] for name, mask in get_region_masks().items()}
    distance_mm = ndimage.distance_transform_edt(~masks["brain"], 4)
    uptake = np.where(
        masks["brain"], 1, np.where(distance_mm < scalp_thickness_mm, scalp_uptake, 0)
    )
    uptake += binding * np.any([masks[name] for name in STRIATAL_REGIONS], axis=0)
    return ndimage.gaussian_filter(uptake.astype(np.float32), 1.1, mode="nearest")


def compute_putamen_error(volume, affine, expected_matrix):
    aligner = Aligner(volume, affine)
    matrix = aligner.refine_pose(aligner.search_pose([np.eye(3)])).matrix
    errors = apply_affine(matrix - expected_matrix, [[25, 2, 0], [-25, 2, 0]])
    return np.linalg.norm(errors, axis=1).max()


@settings(max_examples=12)
@given(
    binding=st.floats(1, 15),
    scalp_uptake=st.floats(0, 1.2),
    scalp_thickness_mm=st.integers(8, 20),
    pitch=st.floats(-35, 35),
    offset=st.floats(-1, 5),
)
def test_aligner_recovers_the_pose_for_any_uptake(
    binding, scalp_uptake, scalp_thickness_mm, pitch, offset
):
    pose = from_matvec(Rotation.from_euler("x", pitch, degrees=True).as_matrix(), [40, -90, 300])
    volume = draw_head(binding, scalp_uptake, scalp_thickness_mm) + offset
    assert compute_putamen_error(volume, pose @ AFFINE @ np.diag([2, 2, 2, 1]), pose) < 2


def test_aligner_locates_the_head_above_shoulders_and_bright_lungs():
    volume = np.pad(draw_head(3, 0.6, 14), [(27, 27), (10, 10), (45, 5)])
    x, y, z = np.ogrid[-50:50, -37:38, :96]
    volume += np.where((np.hypot(x, y) < 15) & (z < 45), 0.7, 0)
    volume += np.where((np.hypot(x / 2, y) < 25) & (z < 22), 0.8, 0)
    volume += np.where((abs(x) - 20) ** 2 + y**2 + z**2 < 16**2, 4.0, 0)
    affine = AFFINE @ from_matvec(2 * np.eye(3), [-54, -20, -90])
    assert compute_putamen_error(volume, affine, np.eye(4)) < 2


@given(st.tuples(*[st.floats(-2, 2)] * 3))
def test_alignment_matrix_rotates_as_scipy_does(rotation_vector):
    alignment = Alignment(np.eye(3), np.r_[0, 0, 0, rotation_vector, 0, 0, 0])
    expected = Rotation.from_rotvec(rotation_vector).as_matrix()
    np.testing.assert_allclose(alignment.matrix[:3, :3], expected, atol=1e-12)
