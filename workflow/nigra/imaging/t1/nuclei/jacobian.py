"""The Jacobian determinant of a transform, and a penalty that keeps it positive.

A transform is an array of shape (3, x, y, z) that holds the position to which each voxel maps.
"""

import numpy as np
from numba import njit

from nigra.imaging.interpolation import Volume


@njit(cache=True)
def compute_jacobian(positions: Volume) -> Volume:
    """Return the determinant of `positions` by central differences, and 0 at the edge voxels."""
    x, y, z = positions[0], positions[1], positions[2]
    result = np.zeros(x.shape, np.float32)
    for i in range(x.shape[0] - 2):
        for j in range(x.shape[1] - 2):
            for k in range(x.shape[2] - 2):
                xi = x[i + 2, j + 1, k + 1] - x[i, j + 1, k + 1]
                yi = y[i + 2, j + 1, k + 1] - y[i, j + 1, k + 1]
                zi = z[i + 2, j + 1, k + 1] - z[i, j + 1, k + 1]
                xj = x[i + 1, j + 2, k + 1] - x[i + 1, j, k + 1]
                yj = y[i + 1, j + 2, k + 1] - y[i + 1, j, k + 1]
                zj = z[i + 1, j + 2, k + 1] - z[i + 1, j, k + 1]
                xk = x[i + 1, j + 1, k + 2] - x[i + 1, j + 1, k]
                yk = y[i + 1, j + 1, k + 2] - y[i + 1, j + 1, k]
                zk = z[i + 1, j + 1, k + 2] - z[i + 1, j + 1, k]
                result[i + 1, j + 1, k + 1] = 0.125 * (
                    xi * (yj * zk - zj * yk) + yi * (zj * xk - xj * zk) + zi * (xj * yk - yj * xk)
                )
    return result


def add_folding_penalty(
    positions: Volume, threshold: float, weight: float, gradient: Volume
) -> float:
    """Return `weight` times the sum of (1 - determinant / `threshold`)², where that is below it.

    The penalty's derivative with respect to `positions` is added to `gradient`. Edge voxels have
    no penalty.
    """
    interior = compute_jacobian(positions)[1:-1, 1:-1, 1:-1]
    is_compressed = interior < threshold
    deficits = 1 - interior[is_compressed] / threshold
    voxels = np.argwhere(is_compressed).T + 1
    neighbors = [
        ((..., *(voxels + step)), (..., *(voxels - step)))
        for step in np.eye(3, dtype=int)[..., None]
    ]
    derivatives = [(positions[after] - positions[before]) / 2 for after, before in neighbors]
    for axis, (after, before) in enumerate(neighbors):
        cofactors = np.cross(derivatives[axis - 2], derivatives[axis - 1], axis=0)
        forces = weight / threshold * deficits * cofactors
        gradient[after] -= forces
        gradient[before] += forces
    return weight * float((deficits**2).sum(dtype=float))
