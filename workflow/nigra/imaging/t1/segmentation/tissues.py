"""Segmentation into six tissues, by a Gaussian mixture with a Markov random field prior."""

import numpy as np
from nibabel.affines import apply_affine
from numba import njit
from numpy.typing import NDArray

from nigra.array_types import BoolArray, FloatArray
from nigra.imaging.interpolation import Volume, resample_volume
from nigra.imaging.t1.grid import Grid

_ITERATION_COUNT = 6
# Priors restrict a voxel's classes, but intensity decides between cortex and adjacent tissues.
_PRIOR_WEIGHT = 0.5
_NEIGHBOR_WEIGHT = 0.25
_BIAS_SIGMA_MM, _BIAS_GRID = 20, Grid(6.0)
# One voxel misclassified as white matter inside the cortex would halve the local thickness.
_DENOISING_SIGMA_MM = 0.55
_TIED_CLASS_COUNT = 3


def segment_tissues(
    image: Volume, mask: BoolArray, priors: Volume, grid: Grid
) -> tuple[Volume, FloatArray]:
    """Segment `image`, on `grid`, within `mask`, given `priors` of shape (n_mask_voxels, 6).

    Returns posteriors of that shape, and each class's mean intensity. The method is
    expectation-maximization with a mean-field prior, as in Atropos. CSF, cortex and white matter
    have a tied variance, which puts their boundaries where a voxel is half of each.
    """
    values, neighbors = grid.smooth_volume(image, _DENOISING_SIGMA_MM)[mask], _find_neighbors(mask)
    normalized_priors = priors / priors.sum(axis=1, keepdims=True).clip(1e-6)
    log_priors = (_PRIOR_WEIGHT * np.log(normalized_priors.clip(1e-12))).astype(np.float32)
    posteriors = (normalized_priors**2).astype(np.float32)
    to_cells = np.linalg.solve(_BIAS_GRID.affine, grid.affine)
    cells = _assign_cells(mask, to_cells)
    for iteration in range(_ITERATION_COUNT):
        if iteration:
            bias = _estimate_residual_bias(values, posteriors, cells)
            values = values / resample_volume(bias, to_cells, mask.shape, 1.0)[mask]
        means, variances = _compute_moments(values, posteriors)
        posteriors = _update_posteriors(
            values,
            log_priors,
            posteriors,
            neighbors,
            means,
            variances,
            _NEIGHBOR_WEIGHT / grid.voxel_mm,
        )
    return posteriors, _compute_moments(values, posteriors)[0]


def assign_labels(posteriors: Volume, mask: BoolArray) -> NDArray[np.uint8]:
    """Return a volume of the most probable class of `posteriors`, 1 to 6; 0 outside `mask`."""
    labels = np.zeros(mask.shape, np.uint8)
    labels[mask] = 1 + posteriors.argmax(axis=1)
    return labels


def unmask_values(values: Volume, mask: BoolArray) -> Volume:
    """Scatter `values`, one row per voxel of `mask`, into a volume that is 0 elsewhere."""
    volume = np.zeros((*mask.shape, *values.shape[1:]), np.float32)
    volume[mask] = values
    return volume


def _compute_moments(values: Volume, posteriors: Volume) -> tuple[FloatArray, FloatArray]:
    sums = np.stack([np.ones_like(values), values, values**2], dtype=float) @ posteriors
    counts = sums[0] + 1e-9
    means, squares = sums[1:] / counts
    variances = np.maximum(squares - means**2, 1e-4 * means.max() ** 2)
    variances[:_TIED_CLASS_COUNT] = np.average(
        variances[1:_TIED_CLASS_COUNT], weights=counts[1:_TIED_CLASS_COUNT]
    )
    return means, variances


def _assign_cells(mask: BoolArray, to_cells: FloatArray) -> NDArray[np.intp]:
    """Return the flat index in `_BIAS_GRID` of each voxel of `mask`, by the matrix `to_cells`."""
    cells = apply_affine(to_cells, np.argwhere(mask)).round().astype(int)
    return np.ravel_multi_index(tuple(cells.T), _BIAS_GRID.shape, "clip")


def _estimate_residual_bias(values: Volume, posteriors: Volume, cells: NDArray[np.intp]) -> Volume:
    """Return the bias after N4: the smoothed ratio of cortex and white matter to their means.

    The result lies on `_BIAS_GRID`, in which `cells` has the flat index of each of `values`.
    """
    cortex, white = np.ascontiguousarray(posteriors[:, 1:_TIED_CLASS_COUNT].T)
    expected_values = sum(
        tissue * ((tissue * values).sum() / (tissue.sum() + 1e-9)) for tissue in (cortex, white)
    )
    observed, expected = (
        _BIAS_GRID.smooth_volume(
            np.bincount(cells, weights, np.prod(_BIAS_GRID.shape)).reshape(_BIAS_GRID.shape),
            _BIAS_SIGMA_MM,
        )
        + 1e-9
        for weights in (values * (cortex + white), expected_values)
    )
    return observed / expected


def _find_neighbors(mask: BoolArray) -> NDArray[np.int32]:
    """Return the row indices of each mask voxel's six neighbors; -1 outside `mask`."""
    rows = np.full(np.add(mask.shape, 2), -1, np.int32)
    padded = np.pad(mask, 1)
    rows[padded] = np.arange(mask.sum())
    return np.column_stack(
        [np.roll(rows, shift, axis)[padded] for axis in range(3) for shift in (1, -1)]
    )


@njit(cache=True, fastmath=True)
def _update_posteriors(
    values: Volume,
    log_priors: Volume,
    previous: Volume,
    neighbors: NDArray[np.int32],
    means: FloatArray,
    variances: FloatArray,
    neighbor_weight: float,
) -> Volume:
    updated, scores, log_normalizers = (
        np.empty_like(previous),
        np.empty(len(means)),
        -0.5 * np.log(variances),
    )
    for n in range(len(values)):
        for k in range(len(means)):
            scores[k] = (
                log_priors[n, k]
                + log_normalizers[k]
                - 0.5 * (values[n] - means[k]) ** 2 / variances[k]
            )
            for neighbor in neighbors[n]:
                # A neighbor outside the mask counts as CSF.
                scores[k] += neighbor_weight * (previous[neighbor, k] if neighbor >= 0 else k == 0)
        max_score, total = scores.max(), 0.0
        for k in range(len(means)):
            scores[k] = np.exp(scores[k] - max_score)
            total += scores[k]
        for k in range(len(means)):
            updated[n, k] = scores[k] / total
    return updated
