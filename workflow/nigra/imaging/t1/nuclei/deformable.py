"""Deformable registration by local correlation, for images of any shape. Distances are in voxels.

The transform is an affine map plus a band-limited displacement field in a cosine basis, where the
smoothness penalty is diagonal. L-BFGS minimizes the sum of the image cost and the penalties, so the
initial transform only selects the minimum: its errors do not persist where contrast is low.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from nigra.array_types import BoolArray, FloatArray
from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.nuclei.jacobian import add_folding_penalty
from nigra.imaging.t1.nuclei.local_correlation import LocalCorrelationCost
from nigra.imaging.t1.nuclei.spline_sampling import sample_with_gradient
from nigra.imaging.t1.registration.separable import apply_separable

_MIN_WAVELENGTH = 6
# The weights of the displacement's squared derivatives, by order. A higher weight of the first
# spreads the expansion of a large ventricle into the caudate.
_DERIVATIVE_WEIGHTS = {1: 0.04, 2: 0.25, 3: 0.5}
# Jacobian determinants below this fraction of the affine map's are penalized.
_MIN_RELATIVE_JACOBIAN, _FOLDING_WEIGHT = 0.4, 1.0
# The typical second derivative of the image cost. It preconditions L-BFGS, and moves no minimum.
_IMAGE_CURVATURE = 0.015
_LBFGS_MEMORY = 6


@dataclass(frozen=True)
class RegistrationObjective:
    """The cost of a transform from the voxels in `mask` to the image `moving`.

    Attributes
    ----------
    image_cost : compares the resampled `moving` with the fixed image.
    stiffness : the factor of the smoothness penalty.
    """

    image_cost: LocalCorrelationCost
    moving: Volume
    mask: BoolArray
    stiffness: float

    def minimize(self, initial: Volume, iteration_count: int) -> Volume:
        """Return the transform after `iteration_count` iterations from the transform `initial`.

        A transform has the shape (3, *mask.shape), and holds voxel coordinates in `moving`.
        """
        affine_positions, determinant = _fit_affine(initial, self.mask)
        basis, squared_frequencies = _build_cosine_basis(self.mask.shape)
        adjoint = [matrix.T for matrix in basis]
        penalties = self.stiffness * np.sum(
            [weight * squared_frequencies**order for order, weight in _DERIVATIVE_WEIGHTS.items()],
            axis=0,
        )
        scales = (1 / np.sqrt(penalties + _IMAGE_CURVATURE)).astype(np.float32)
        threshold = _MIN_RELATIVE_JACOBIAN * determinant

        def decode_parameters(parameters: FloatArray) -> tuple[Volume, Volume]:
            coefficients = parameters.reshape(3, *scales.shape).astype(np.float32) * scales
            return coefficients, affine_positions + apply_separable(coefficients, basis)

        def evaluate_cost(parameters: FloatArray) -> tuple[float, FloatArray]:
            coefficients, positions = decode_parameters(parameters)
            samples = sample_with_gradient(self.moving, positions, self.mask)
            cost, intensity_gradient = self.image_cost.evaluate(samples[0])
            gradient = samples[1:] * intensity_gradient
            cost += add_folding_penalty(positions, threshold, _FOLDING_WEIGHT, gradient)
            cost += 0.5 * float((penalties * coefficients**2).sum(dtype=float))
            gradient = (apply_separable(gradient, adjoint) + penalties * coefficients) * scales
            return cost, gradient.ravel().astype(float)

        result = optimize.minimize(
            evaluate_cost,
            (apply_separable(initial - affine_positions, adjoint) / scales).ravel().astype(float),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": iteration_count, "maxcor": _LBFGS_MEMORY, "ftol": 0, "gtol": 0},
        )
        return decode_parameters(result.x)[1]


def _fit_affine(positions: Volume, mask: BoolArray) -> tuple[Volume, float]:
    """Return the least-squares affine fit to `positions` in `mask`, and its determinant."""
    design = np.concatenate([np.indices(mask.shape), np.ones((1, *mask.shape))])
    matrix = np.linalg.lstsq(design[:, mask].T, positions[:, mask].T)[0].T
    return np.tensordot(matrix, design, 1).astype(np.float32), float(np.linalg.det(matrix[:, :3]))


def _build_cosine_basis(shape: tuple[int, ...]) -> tuple[list[Volume], Volume]:
    """Return each axis's orthonormal inverse DCT matrix, and the coefficients' squared frequencies.

    Frequencies are in radians per voxel.
    """
    matrices, squared_frequencies = [], []
    for size in shape:
        frequencies = np.pi / size * np.arange(2 * size // _MIN_WAVELENGTH + 1)
        cosines = np.cos(np.outer(np.arange(size) + 0.5, frequencies))
        matrices.append((cosines / np.linalg.norm(cosines, axis=0)).astype(np.float32))
        squared_frequencies.append(frequencies**2)
    return matrices, np.asarray(sum(np.ix_(*squared_frequencies)), np.float32)
