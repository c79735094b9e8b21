"""N4, linear registration and SyN, against planted truth and ANTs, in coarse voxels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

from nigra.imaging.interpolation import warp_channels
from nigra.imaging.t1.atlases.template_builder import load_bundled_template
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.registration.bias_field import estimate_bias_field
from nigra.imaging.t1.registration.linear import register_linear
from nigra.imaging.t1.registration.mutual_information import compute_mutual_information
from nigra.imaging.t1.registration.syn import register_syn
from tests.unit.imaging.t1.ants_reference import run_ants_n4, run_ants_syn

pytestmark = pytest.mark.slow

GRID = Grid(6.0)
POINTS = GRID.compute_coordinates()


@pytest.fixture(scope="module")
def image():
    return load_bundled_template("template", GRID)


@pytest.fixture(scope="module")
def mask(image):
    return ndimage.binary_dilation(image > 0.2)


@pytest.fixture(scope="module")
def displacements():
    """A smooth field of up to 5 mm in each axis."""
    return 5 * np.sin(np.roll(POINTS, 1, axis=-1) / 35)


@pytest.fixture(scope="module")
def warped(image, displacements):
    return GRID.interpolate_at(image, POINTS + displacements)


@settings(max_examples=10, deadline=None)
@given(st.integers(0, 1000))
def test_warp_channels_matches_scipy_within_and_outside_the_volume(seed):
    rng = np.random.default_rng(seed)
    channels = rng.random((2, 4, 5, 6), np.float32)
    field = 3 * rng.standard_normal((3, 4, 5, 6), np.float32)
    expected = [
        ndimage.map_coordinates(channel, np.indices(channel.shape) + field, order=1, mode="nearest")
        for channel in channels
    ]
    np.testing.assert_allclose(warp_channels(channels, field), expected, atol=1e-5)


def test_mutual_information_of_gaussians_matches_the_closed_form():
    correlation, covariance = 0.6, 0.12**2 * np.array([[1, 0.6], [0.6, 1]])
    samples = np.random.default_rng(0).multivariate_normal([0.5, 0.5], covariance, 200_000)
    actual, _ = compute_mutual_information(*samples.T.astype(np.float32))
    assert actual == pytest.approx(-0.5 * np.log(1 - correlation**2), abs=0.02)


def test_mutual_information_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    fixed = rng.random(50_000, np.float32)
    moving = 0.1 + 0.6 * fixed**2 + 0.2 * rng.random(len(fixed), np.float32)
    step = 0.02 * (fixed**2 - moving)
    after, before = (compute_mutual_information(fixed, moving + s)[0] for s in (step, -step))
    gradient = compute_mutual_information(fixed, moving)[1]
    assert gradient @ step == pytest.approx((after - before) / 2, rel=0.05)


@pytest.mark.parametrize("transform_type", ["rigid", "affine"])
@pytest.mark.parametrize("seed", range(2))
def test_register_linear_recovers_a_planted_transform(image, mask, transform_type, seed):
    rng = np.random.default_rng(seed)
    linear = Rotation.from_rotvec(rng.uniform(-8, 8, 3), degrees=True).as_matrix()
    if transform_type == "affine":
        linear = linear * rng.uniform(0.92, 1.08, 3)
    expected = apply_affine(from_matvec(linear, rng.uniform(-6, 6, 3)), POINTS)
    # A square root changes the contrast, to which mutual information is insensitive.
    fixed = np.sqrt(GRID.interpolate_at(image, expected))
    matrix = register_linear(fixed, image, mask, GRID, transform_type)
    errors_mm = np.linalg.norm(apply_affine(matrix, POINTS) - expected, axis=-1)
    assert errors_mm[mask].mean() < 0.2 * GRID.voxel_mm
    if transform_type == "rigid":
        np.testing.assert_allclose(matrix[:3, :3] @ matrix[:3, :3].T, np.eye(3), atol=1e-9)


def test_register_syn_recovers_a_planted_warp_and_its_inverse(image, warped, mask, displacements):
    forward, inverse = register_syn(warped, image, mask, GRID, (20, 20))
    assert np.linalg.norm((forward - displacements)[mask]) < 0.6 * np.linalg.norm(
        displacements[mask]
    )
    round_trip = forward + GRID.interpolate_at(inverse, POINTS + forward)
    assert np.linalg.norm(round_trip, axis=-1)[mask].mean() < 0.03 * GRID.voxel_mm


@pytest.mark.usefixtures("ants_installed")
def test_register_syn_matches_ants(image, warped, mask):
    actual, expected = (
        np.stack(method(warped, image, mask, GRID, (4, 4)))[:, mask]
        for method in (register_syn, run_ants_syn)
    )
    assert np.linalg.norm(actual - expected) < 0.1 * np.linalg.norm(expected)


def test_register_syn_does_not_move_a_blank_image(mask):
    blank = np.zeros(GRID.shape, np.float32)
    assert not np.any(register_syn(blank, blank, mask, GRID, (2, 2)))


@pytest.mark.usefixtures("ants_installed")
def test_estimate_bias_field_matches_ants(image):
    biased, mask = image * np.exp(POINTS[..., 1] / 400), image > 0.4
    np.testing.assert_allclose(
        estimate_bias_field(biased, mask, GRID), run_ants_n4(biased, mask, GRID), rtol=2e-3
    )


def test_estimate_bias_field_recovers_a_planted_field_over_two_tissues(mask):
    tissues = np.random.default_rng(0).choice([0.6, 1.0], GRID.shape).astype(np.float32)
    expected = POINTS[..., 0] / 600 + (POINTS[..., 2] / 250) ** 2
    actual = np.log(estimate_bias_field(tissues * np.exp(expected), mask, GRID))
    assert (actual - expected)[mask].std() < 0.2 * expected[mask].std()


def test_estimate_bias_field_is_1_for_a_constant_image_or_an_empty_mask(image, mask):
    assert (estimate_bias_field(np.ones_like(image), mask, GRID) == 1).all()
    assert (estimate_bias_field(image, np.zeros_like(mask), GRID) == 1).all()
