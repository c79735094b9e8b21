"""The terms of the registration's objective, against closed forms and finite differences."""

import numpy as np
import pytest
from scipy import ndimage

from nigra.imaging.t1.nuclei.deformable import RegistrationObjective
from nigra.imaging.t1.nuclei.jacobian import add_folding_penalty, compute_jacobian
from nigra.imaging.t1.nuclei.local_correlation import GaussianWindows, LocalCorrelationCost
from nigra.imaging.t1.nuclei.spline_sampling import sample_with_gradient

pytestmark = pytest.mark.slow

SHAPE = (20, 18, 16)
IDENTITY = np.indices(SHAPE, np.float32)
MASK = np.pad(np.ones(np.subtract(SHAPE, 4), bool), 2)


def draw_texture(seed, shape=SHAPE, sigma=1.5):
    noise = np.random.default_rng(seed).normal(size=shape)
    texture = ndimage.gaussian_filter(noise, sigma, axes=(-3, -2, -1), mode="wrap")
    return (texture / texture.std()).astype(np.float32)


def build_cost(fixed, weights=None):
    weights = np.ones(SHAPE, np.float32) if weights is None else weights
    return LocalCorrelationCost(fixed, weights, GaussianWindows(MASK, 3), 1e-4)


def assert_gradient(function, point, gradient, direction, step=1e-2):
    expected = (function(point + step * direction) - function(point - step * direction)) / step / 2
    assert (gradient * direction).sum() == pytest.approx(expected, rel=0.01)


def test_sample_with_gradient_equals_scipy_and_finite_differences():
    volume, positions = draw_texture(0), IDENTITY + 0.3 * draw_texture(1, IDENTITY.shape)
    actual = sample_with_gradient(volume, positions, MASK)
    assert not actual[:, ~MASK].any()

    def interpolate(offset):
        points = positions[:, MASK].astype(float) + offset
        return ndimage.map_coordinates(volume.astype(float), points, order=2, prefilter=False)

    steps = 1e-4 * np.eye(3)[..., None]
    expected = [
        interpolate(0),
        *((interpolate(step) - interpolate(-step)) / 2e-4 for step in steps),
    ]
    np.testing.assert_allclose(actual[:, MASK], expected, atol=1e-4)


@pytest.mark.parametrize("offset", [-100, 100])
def test_sample_with_gradient_is_constant_outside_the_volume(offset):
    actual = sample_with_gradient(draw_texture(0), IDENTITY + offset, MASK)[:, MASK]
    assert np.ptp(actual[0]) == 0
    assert not actual[1:].any()


@pytest.mark.parametrize("seed", range(3))
def test_compute_jacobian_equals_the_determinant_of_the_gradient(seed):
    positions = IDENTITY + draw_texture(seed, IDENTITY.shape)
    matrices = np.moveaxis(np.gradient(positions, axis=(1, 2, 3)), (0, 1), (3, 4))
    actual = compute_jacobian(positions)
    np.testing.assert_allclose(actual[MASK], np.linalg.det(matrices)[MASK], atol=1e-4)


def test_add_folding_penalty_has_an_exact_gradient_and_ignores_the_identity():
    def compute_penalty(positions):
        return add_folding_penalty(positions, 0.4, 2, np.zeros_like(positions))

    assert compute_penalty(IDENTITY) == 0
    positions, gradient = IDENTITY + draw_texture(0, IDENTITY.shape), np.zeros_like(IDENTITY)
    assert add_folding_penalty(positions, 0.4, 2, gradient) > 0
    assert_gradient(compute_penalty, positions, gradient, draw_texture(1, IDENTITY.shape))


def test_local_correlation_is_minimal_for_any_positive_linear_intensity_map():
    fixed = draw_texture(0)
    cost = build_cost(fixed)
    assert cost.evaluate((3 * fixed + 2) * MASK)[0] == pytest.approx(-MASK.sum(), rel=0.01)
    assert cost.evaluate(-fixed * MASK)[0] == 0


def test_local_correlation_has_an_exact_gradient():
    cost = build_cost(draw_texture(0), np.exp(draw_texture(1)))
    moved = (draw_texture(0) + draw_texture(2)) * MASK
    gradient, direction = cost.evaluate(moved)[1], draw_texture(3) * MASK
    assert_gradient(lambda image: cost.evaluate(image)[0], moved, gradient, direction)


def test_minimize_recovers_a_smooth_deformation_reproducibly():
    moving, expected = draw_texture(0), IDENTITY + 0.5 * draw_texture(1, IDENTITY.shape, 4)
    fixed = sample_with_gradient(moving, expected, MASK)[0]
    objective = RegistrationObjective(build_cost(fixed), moving, MASK, 1)
    actual = objective.minimize(IDENTITY, 40)
    assert abs(actual - expected)[:, MASK].mean() < 0.2 * abs(IDENTITY - expected)[:, MASK].mean()
    np.testing.assert_array_equal(objective.minimize(IDENTITY, 40), actual)


def test_minimize_unfolds_the_initial_transform():
    initial = IDENTITY + 2 * draw_texture(2, IDENTITY.shape, 2)
    assert compute_jacobian(initial).min() < 0
    objective = RegistrationObjective(build_cost(draw_texture(0)), draw_texture(1), MASK, 0.1)
    assert compute_jacobian(objective.minimize(initial, 40))[1:-1, 1:-1, 1:-1].min() > 0
