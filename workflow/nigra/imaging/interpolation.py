"""Trilinear interpolation of volumes.

Compiled callers of `interpolate_trilinear` belong here: numba's cache tracks only their own file.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Volume = NDArray[np.float32]
Matrix = NDArray[np.floating]


@njit(cache=True, fastmath={"contract", "reassoc"}, inline="always")
def interpolate_trilinear(volume: Volume, i: float, j: float, k: float, fill_value: float) -> float:
    """Interpolate `volume` at the voxel coordinates (`i`, `j`, `k`).

    Edge voxels extend half a voxel outwards; beyond that, the result is `fill_value`.
    """
    last_i, last_j, last_k = volume.shape[0] - 1, volume.shape[1] - 1, volume.shape[2] - 1
    if not (-0.5 <= i <= last_i + 0.5 and -0.5 <= j <= last_j + 0.5 and -0.5 <= k <= last_k + 0.5):
        return fill_value
    i, j, k = min(max(i, 0.0), last_i), min(max(j, 0.0), last_j), min(max(k, 0.0), last_k)
    a, b, c = min(int(i), last_i - 1), min(int(j), last_j - 1), min(int(k), last_k - 1)
    u, v, w = i - a, j - b, k - c
    total = 0.0
    for plane, weight in ((a, 1 - u), (a + 1, u)):
        near = volume[plane, b, c] * (1 - w) + volume[plane, b, c + 1] * w
        far = volume[plane, b + 1, c] * (1 - w) + volume[plane, b + 1, c + 1] * w
        total += weight * (near * (1 - v) + far * v)
    return total


def resample_volume(
    volume: NDArray[np.generic], to_voxels: Matrix, shape: tuple[int, ...], fill_value: float = 0.0
) -> Volume:
    """Resample the 3D `volume` to a float32 array of `shape` by trilinear interpolation.

    `to_voxels` is the 4 x 4 matrix from output to input voxel indices. Points outside `volume`
    get `fill_value`.
    """
    result = np.empty(shape, np.float32)
    _resample_into(
        np.ascontiguousarray(volume, np.float32),
        np.ascontiguousarray(to_voxels),
        fill_value,
        result,
    )
    return result


@njit(cache=True)
def _resample_into(volume: Volume, matrix: Matrix, fill_value: float, result: Volume) -> None:
    for a in range(result.shape[0]):
        for b in range(result.shape[1]):
            for c in range(result.shape[2]):
                i = matrix[0, 0] * a + matrix[0, 1] * b + matrix[0, 2] * c + matrix[0, 3]
                j = matrix[1, 0] * a + matrix[1, 1] * b + matrix[1, 2] * c + matrix[1, 3]
                k = matrix[2, 0] * a + matrix[2, 1] * b + matrix[2, 2] * c + matrix[2, 3]
                result[a, b, c] = interpolate_trilinear(volume, i, j, k, fill_value)


@njit(cache=True)
def interpolate_channels(
    channels: Volume, points: Volume, origin: Matrix, voxel_mm: float
) -> Volume:
    """Interpolate `channels` (n_channels, x, y, z) at `points` (n_points, 3) in mm.

    The grid has its first voxel at `origin`, and cubic voxels of `voxel_mm`. Points outside it get
    the nearest edge value. Returns an array of shape (n_points, n_channels).
    """
    values = np.empty((len(points), len(channels)), np.float32)
    for channel in range(len(channels)):
        volume = channels[channel]
        for n in range(len(points)):
            i = min(max((points[n, 0] - origin[0]) / voxel_mm, 0), volume.shape[0] - 1)
            j = min(max((points[n, 1] - origin[1]) / voxel_mm, 0), volume.shape[1] - 1)
            k = min(max((points[n, 2] - origin[2]) / voxel_mm, 0), volume.shape[2] - 1)
            values[n, channel] = interpolate_trilinear(volume, i, j, k, 0.0)
    return values


@njit(cache=True, fastmath={"contract"})
def warp_channels(channels: Volume, displacements: Volume) -> Volume:
    """Return `channels` (n_channels, x, y, z) at each voxel plus its displacement.

    `displacements` has the shape (3, x, y, z), in voxels. Points outside the volume get the
    nearest edge value. All channels share their weights, so this is faster than
    `interpolate_channels`.
    """
    channel_count, size_i, size_j, size_k = channels.shape
    result = np.empty_like(channels)
    # Unsigned indices need no check for negative values.
    values, row, plane = channels.reshape(-1), np.uint64(size_k), np.uint64(size_j * size_k)
    offsets, fractions = np.empty(size_k, np.uint64), np.empty((3, size_k), np.float32)
    for a in range(size_i):
        for b in range(size_j):
            # The weights have a separate loop, which the compiler can vectorize.
            for c in range(size_k):
                i, fractions[0, c] = _locate_cell(np.float32(a) + displacements[0, a, b, c], size_i)
                j, fractions[1, c] = _locate_cell(np.float32(b) + displacements[1, a, b, c], size_j)
                k, fractions[2, c] = _locate_cell(np.float32(c) + displacements[2, a, b, c], size_k)
                offsets[c] = (i * size_j + j) * size_k + k
            for channel in range(channel_count):
                start = np.uint64(channel * size_i) * plane
                for c in range(size_k):
                    index, v, w = start + offsets[c], fractions[1, c], fractions[2, c]
                    low = _interpolate_bilinear(values, index, row, v, w)
                    high = _interpolate_bilinear(values, index + plane, row, v, w)
                    result[channel, a, b, c] = low + fractions[0, c] * (high - low)
    return result


@njit(cache=True)
def _locate_cell(position: np.float32, size: int) -> tuple[int, np.float32]:
    """Return the cell that holds `position`, clamped to an axis of `size`, and its offset there."""
    position = min(max(np.float32(0), position), np.float32(size - 1))
    cell = min(np.int32(position), size - 2)
    return cell, position - np.float32(cell)  # type: ignore[arg-type, return-value]


@njit(cache=True, fastmath={"contract"})
def _interpolate_bilinear(
    values: Volume, index: np.uint64, row: np.uint64, v: np.float32, w: np.float32
) -> np.float32:
    """Interpolate the flat `values` at `v` rows of length `row`, and `w` elements, from `index`."""
    one = np.uint64(1)
    near = values[index] + w * (values[index + one] - values[index])
    far = values[index + row] + w * (values[index + row + one] - values[index + row])
    return near + v * (far - near)
