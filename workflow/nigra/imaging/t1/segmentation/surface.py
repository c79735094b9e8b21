"""Isosurfaces as point clouds. Positions are in voxels, with shape (n_points, 3)."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from nigra.imaging.interpolation import Volume, interpolate_channels

_NORMAL_SIGMA_VOXELS = 0.8


def extract_surface(level_set: Volume) -> tuple[Volume, Volume]:
    """Return the points where `level_set` crosses 0 between adjacent voxels, and unit normals.

    The normals point towards negative values. They are 0 where the gradient vanishes.
    """
    crossings = []
    for axis, offset in enumerate(np.eye(3, dtype=int)):
        voxels = np.argwhere(np.diff(level_set > 0, axis=axis))
        first, second = level_set[tuple(voxels.T)], level_set[tuple((voxels + offset).T)]
        crossings.append(voxels + (first / (first - second))[:, None] * offset)
    points = np.concatenate(crossings, dtype=np.float32)
    gradient = np.stack(np.gradient(ndimage.gaussian_filter(level_set, _NORMAL_SIGMA_VOXELS)))
    normals = -interpolate_channels(gradient, points, np.zeros(3), 1.0)
    return points, normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-9)


def sample_volume(volume: NDArray[np.generic], points: NDArray[np.number]) -> Volume:
    """Interpolate the 3D `volume` at `points`; outside it, take the nearest edge value."""
    channels = np.ascontiguousarray(volume[None], np.float32)
    positions = np.ascontiguousarray(points, np.float32)
    return interpolate_channels(channels, positions, np.zeros(3), 1.0)[:, 0]
