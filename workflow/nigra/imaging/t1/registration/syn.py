"""Symmetric diffeomorphic registration (SyN; Avants et al. 2008), with antspyx's default settings.

Both images deform towards a midpoint space by gradient ascent on their mutual information. Within
this module, a field has the shape (3, x, y, z), in the voxels of its pyramid level.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

from nigra.array_types import BoolArray, FloatArray
from nigra.imaging.interpolation import Volume, warp_channels
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.registration.mutual_information import (
    compute_mutual_information,
    rescale_intensities,
)
from nigra.imaging.t1.registration.separable import apply_separable

# The maximum iterations at each level, from the coarsest to the finest.
INTER_SUBJECT_ITERATIONS, INTRA_SUBJECT_ITERATIONS = (80, 60, 30), (20, 10)
_STEP_VOXELS, _UPDATE_VARIANCE_VOXELS = 0.2, 3.0
# A level ends when the metric's slope over this many iterations is not positive.
_CONVERGENCE_WINDOW = 8
_MAX_SWEEPS, _MAX_ERROR_VOXELS, _MAX_MEAN_ERROR_VOXELS = 20, 0.1, 0.001
_MIN_KERNEL_WEIGHT = 1e-4


@dataclass(frozen=True)
class _HalfWarp:
    """The displacement fields between one image and the midpoint space."""

    to_midpoint: Volume
    from_midpoint: Volume

    def compose_update(self, update: Volume) -> None:
        """Apply the field `update` after `to_midpoint`, and invert the result, in place."""
        self.to_midpoint[:] += warp_channels(update, self.to_midpoint)
        _invert_field(self.from_midpoint, self.to_midpoint)
        # As in ITK. The second inversion regularizes: without it, log Jacobians spread 80% more.
        _invert_field(self.to_midpoint, self.from_midpoint)

    def upsample_fields(self, shape: Sequence[int]) -> _HalfWarp:
        """Return the fields on the next level, of `shape`, whose voxels are half as large."""
        matrices = [
            _build_resampling_matrix(size, new_size, 0.5)
            for size, new_size in zip(self.to_midpoint.shape[1:], shape, strict=True)
        ]
        return _HalfWarp(
            2 * apply_separable(self.to_midpoint, matrices),
            2 * apply_separable(self.from_midpoint, matrices),
        )


def register_syn(
    fixed: Volume, moving: Volume, mask: BoolArray, grid: Grid, iterations: tuple[int, ...]
) -> tuple[Volume, Volume]:
    """Register `moving` to `fixed` within `mask`, with at most `iterations` at each level.

    Each level doubles the resolution of the one before. Returns the displacement fields in mm on
    `grid`, with shape (*grid.shape, 3): from `fixed` to `moving`, and its inverse.
    """
    halves: list[_HalfWarp] = []
    for level in reversed(range(min(len(iterations), grid.level_count))):
        shape = [size // 2**level for size in grid.shape]
        downsampling = [
            _build_resampling_matrix(size, level_size, 2**level)
            @ _build_gaussian_matrix(size, level**2)
            for size, level_size in zip(grid.shape, shape, strict=True)
        ]
        images = apply_separable(np.stack([fixed, mask, moving], dtype=np.float32), downsampling)
        if halves:
            halves = [half.upsample_fields(shape) for half in halves]
        else:
            halves = [_HalfWarp(*fields) for fields in np.zeros((2, 2, 3, *shape), np.float32)]
        _optimize_level(images, halves, iterations[-1 - level])
    forward, inverse = (
        first.to_midpoint + warp_channels(second.from_midpoint, first.to_midpoint)
        for first, second in (halves, halves[::-1])
    )
    return np.moveaxis(forward, 0, -1) * grid.voxel_mm, np.moveaxis(inverse, 0, -1) * grid.voxel_mm


def _optimize_level(images: Volume, halves: Sequence[_HalfWarp], max_iterations: int) -> None:
    """Update the fixed and the moving image's `halves` in place, at most `max_iterations` times.

    `images` stacks the fixed image, its mask and the moving image.
    """
    smoothing = [_build_gaussian_matrix(size, _UPDATE_VARIANCE_VOXELS) for size in images.shape[1:]]
    for matrix in smoothing:
        # The boundary of the grid does not move.
        matrix[[0, -1]] = 0
    metrics = np.zeros(max_iterations)
    slope_weights = np.linspace(-1, 1, _CONVERGENCE_WINDOW)
    for iteration in range(max_iterations):
        fixed, mask = warp_channels(images[:2], halves[0].from_midpoint)
        (moving,) = warp_channels(images[2:], halves[1].from_midpoint)
        indices = np.flatnonzero(mask > 0.5)
        intensities = [rescale_intensities(image.take(indices)) for image in (fixed, moving)]
        # Each image moves along the gradient of the other.
        for half, other, pair in zip(
            halves, (moving, fixed), (intensities, intensities[::-1]), strict=True
        ):
            metric, derivatives = compute_mutual_information(*pair)
            metrics[iteration] += metric
            update = apply_separable(_compute_forces(other, indices, derivatives), smoothing)
            if max_norm := _compute_norms(update).max():
                half.compose_update(update * (_STEP_VOXELS / max_norm))
        window = metrics[: iteration + 1][-_CONVERGENCE_WINDOW:]
        if len(window) == _CONVERGENCE_WINDOW and slope_weights @ window <= 0:
            return


def _compute_forces(image: Volume, indices: NDArray[np.intp], derivatives: Volume) -> Volume:
    """Return a multiple of the gradient of `image` times `derivatives`, at the flat `indices`."""
    weights = np.zeros(image.shape, np.float32)
    weights.put(indices, derivatives * len(indices))
    forces = np.zeros((3, *image.shape), np.float32)
    for axis, component in enumerate(forces):
        values = image.swapaxes(0, axis)
        np.subtract(values[2:], values[:-2], out=component.swapaxes(0, axis)[1:-1])
    forces *= weights
    return forces


def _invert_field(estimate: Volume, field: Volume) -> None:
    """Move `estimate` in place towards the inverse of `field`, by ITK's fixed-point iteration."""
    for sweep in range(_MAX_SWEEPS):
        residuals = warp_channels(field, estimate)
        residuals += estimate
        norms = _compute_norms(residuals)
        if not (max_norm := norms.max()):
            return
        step = 0.5 if sweep else 0.75
        residuals *= step**2 * max_norm / np.maximum(norms, step * max_norm)
        estimate -= residuals
        if max_norm <= _MAX_ERROR_VOXELS or norms.mean() <= _MAX_MEAN_ERROR_VOXELS:
            return


def _compute_norms(field: Volume) -> Volume:
    return np.sqrt(np.einsum("i...,i...", field, field))


def _build_resampling_matrix(size: int, new_size: int, spacing: float) -> FloatArray:
    """Return the linear interpolation of `size` samples at `new_size` points, `spacing` apart."""
    positions = (np.arange(new_size) - (new_size - 1) / 2) * spacing + (size - 1) / 2
    return (1 - abs(positions.clip(0, size - 1)[:, None] - np.arange(size))).clip(0)


def _build_gaussian_matrix(size: int, variance: float) -> FloatArray:
    """Return the convolution of `size` samples with the discrete Gaussian of `variance`."""
    kernel = special.ive(np.arange(size), variance)
    # Denormal products would slow the float32 arithmetic.
    matrix = linalg.toeplitz(np.where(kernel > _MIN_KERNEL_WEIGHT, kernel, 0))
    return matrix / matrix.sum(axis=1, keepdims=True)
