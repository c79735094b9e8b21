"""Rigid and affine registration, by quasi-Newton maximization of mutual information."""

from contextvars import ContextVar
from typing import Literal

import numpy as np
from nibabel.affines import from_matvec
from scipy import optimize
from scipy.spatial.transform import Rotation

from nigra.array_types import BoolArray, FloatArray
from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.registration.mutual_information import (
    compute_mutual_information,
    rescale_intensities,
)

# The seed of the points at which the metric is sampled.
SEED = ContextVar("seed", default=0)
# At the finest level; each coarser one has a third as many.
_MAX_SAMPLE_COUNT, _SAMPLES_PER_VOXEL = 100_000, 2
_MAX_EVALUATIONS = 40
_DIFFERENCE_VOXELS = 0.05


def register_linear(
    fixed: Volume,
    moving: Volume,
    mask: BoolArray,
    grid: Grid,
    transform_type: Literal["rigid", "affine"],
) -> FloatArray:
    """Return the 4 x 4 matrix, in mm, that maps points of `fixed` to points of `moving`.

    Both images lie on `grid`, and must overlap roughly. The metric is computed in `mask`.
    """
    rng = np.random.default_rng(SEED.get())
    voxels = np.argwhere(mask)
    center = voxels.mean(axis=0) * grid.voxel_mm + grid.affine[:3, 3]
    radius = np.sqrt(voxels.var(axis=0).mean()) * grid.voxel_mm
    sample_count = min(_MAX_SAMPLE_COUNT, _SAMPLES_PER_VOXEL * len(voxels))
    # Each parameter is a typical displacement in mm, which conditions the problem well.
    parameters = np.zeros(6 if transform_type == "rigid" else 12)
    for level in reversed(range(grid.level_count)):
        # Points at voxel centers would favor the identity, at which interpolation does not blur.
        indices = np.linspace(0, len(voxels) - 1, sample_count // 3**level).round().astype(int)
        points = voxels[indices] + rng.uniform(-0.5, 0.5, (len(indices), 3))
        points = (points * grid.voxel_mm + grid.affine[:3, 3]).astype(np.float32)
        smooth_fixed, smooth_moving = (
            grid.smooth_volume(image, level * grid.voxel_mm) for image in (fixed, moving)
        )
        parameters = optimize.minimize(
            _compute_loss,
            parameters,
            (
                rescale_intensities(grid.interpolate_at(smooth_fixed, points)),
                rescale_intensities(smooth_moving),
                points - center,
                center,
                radius,
                grid,
            ),
            method="L-BFGS-B",
            jac=True,
            options={"maxfun": _MAX_EVALUATIONS, "ftol": 1e-5},
        ).x
    matrix = _build_matrix(parameters, radius)
    return from_matvec(matrix, parameters[:3] + center - matrix @ center)


def _build_matrix(parameters: FloatArray, radius: float) -> FloatArray:
    """Return the 3 x 3 matrix of `parameters`: a translation, then 3 rigid or 9 affine terms."""
    terms = parameters[3:] / radius
    if len(terms) == 3:
        return Rotation.from_rotvec(terms).as_matrix()
    return np.eye(3) + terms.reshape(3, 3)


def _compute_loss(
    parameters: FloatArray,
    fixed_values: Volume,
    moving: Volume,
    offsets: FloatArray,
    center: FloatArray,
    radius: float,
    grid: Grid,
) -> tuple[float, FloatArray]:
    """Return the negative mutual information at `offsets` from `center`, and its gradient."""
    transformed = offsets @ _build_matrix(parameters, radius).T
    points = (transformed + center + parameters[:3]).astype(np.float32)
    values = grid.interpolate_at(moving, points)
    metric, derivatives = compute_mutual_information(fixed_values, values)
    step_mm = _DIFFERENCE_VOXELS * grid.voxel_mm
    forces = np.stack(
        [
            grid.interpolate_at(moving, points + step) - values
            for step in step_mm * np.eye(3, dtype=np.float32)
        ]
    ) * (derivatives / step_mm)
    moments = forces @ offsets / radius
    # The derivative of the matrix with respect to each of its terms.
    jacobian = np.stack(
        [
            _build_matrix(parameters + step, radius) - _build_matrix(parameters - step, radius)
            for step in 1e-3 * np.eye(len(parameters))[3:]
        ]
    ) * (radius / 2e-3)
    gradient = np.concatenate(
        [forces.sum(axis=1, dtype=float), (jacobian * moments).sum(axis=(1, 2))]
    )
    return -metric, -gradient
