"""Sampling of a volume and its gradient with a quadratic B-spline kernel."""

import numpy as np
from numba import njit

from nigra.array_types import BoolArray
from nigra.imaging.interpolation import Volume


@njit(cache=True, fastmath={"contract"}, inline="always")
def _get_kernel(position: float, size: int) -> tuple[int, tuple[float, ...], tuple[float, ...]]:
    """Return the first of three voxels at `position`, their weights, and the weights' slopes."""
    clamped = min(max(position, 0.5), size - 1.501)
    first = int(clamped - 0.5)
    t = clamped - 0.5 - first
    is_inside = 1.0 if clamped == position else 0.0
    weights = (0.5 * (1 - t) * (1 - t), 0.5 + t * (1 - t), 0.5 * t * t)
    return first, weights, (is_inside * (t - 1), is_inside * (1 - 2 * t), is_inside * t)


def sample_with_gradient(volume: Volume, positions: Volume, mask: BoolArray) -> Volume:
    """Sample `volume` at the voxel coordinates `positions` (3, *mask.shape), within `mask`.

    Returns the value and its three derivatives, with shape (4, *mask.shape) and 0 outside `mask`.
    Positions are clamped to half a voxel inside `volume`. The kernel blurs with a standard
    deviation of 0.5 voxels at every position. Trilinear interpolation blurs most between voxel
    centers, which biases the registration of noisy images toward those positions.
    """
    samples = _sample_points(np.ascontiguousarray(volume), positions.reshape(3, -1), mask.ravel())
    return samples.reshape(4, *mask.shape)


@njit(cache=True, fastmath={"contract"})
def _sample_points(volume: Volume, positions: Volume, mask: BoolArray) -> Volume:
    result = np.zeros((4, len(mask)), np.float32)
    for n in range(len(mask)):
        if not mask[n]:
            continue
        i, weights_x, slopes_x = _get_kernel(positions[0, n], volume.shape[0])
        j, weights_y, slopes_y = _get_kernel(positions[1, n], volume.shape[1])
        k, weights_z, slopes_z = _get_kernel(positions[2, n], volume.shape[2])
        value = along_x = along_y = along_z = 0.0
        for a in range(3):
            plane = plane_y = plane_z = 0.0
            for b in range(3):
                row = row_z = 0.0
                for c in range(3):
                    # Unsigned indices need no check for wraparound.
                    voxel = volume[np.uint64(i + a), np.uint64(j + b), np.uint64(k + c)]
                    row += weights_z[c] * voxel
                    row_z += slopes_z[c] * voxel
                plane += weights_y[b] * row
                plane_y += slopes_y[b] * row
                plane_z += weights_y[b] * row_z
            value += weights_x[a] * plane
            along_x += slopes_x[a] * plane
            along_y += weights_x[a] * plane_y
            along_z += weights_x[a] * plane_z
        result[0, n], result[1, n], result[2, n], result[3, n] = value, along_x, along_y, along_z
    return result
