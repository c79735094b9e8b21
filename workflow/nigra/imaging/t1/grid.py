"""The axis-aligned RAS grid on which morphometry works, and resampling onto it."""

from dataclasses import dataclass

import numpy as np
from nibabel.affines import from_matvec
from numpy.typing import NDArray
from scipy import ndimage

from nigra.array_types import FloatArray
from nigra.imaging.interpolation import Matrix, Volume, interpolate_channels, resample_volume

# The grid is centered between the hemispheres, with a margin for brains larger than MNI's.
_CENTER_MM, _HALF_EXTENT_MM = np.array([0.0, -18.0, 5.0]), np.array([88, 106, 89])
_FWHM_PER_SIGMA = 2.355


@dataclass(frozen=True)
class Grid:
    """An isotropic grid around the MNI brain. Points are arrays of shape (..., 3), in mm."""

    voxel_mm: float

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of voxels along each axis, which is odd."""
        return tuple(2 * int(half_extent // self.voxel_mm) + 1 for half_extent in _HALF_EXTENT_MM)

    @property
    def affine(self) -> FloatArray:
        """The 4 x 4 matrix from voxel indices to mm."""
        return from_matvec(
            self.voxel_mm * np.eye(3), _CENTER_MM - self.voxel_mm * (np.array(self.shape) // 2)
        )

    @property
    def coarse(self) -> Grid:
        """The lower-resolution grid of registrations and their displacement fields."""
        return Grid(max(2.0, 1.5 * self.voxel_mm))

    @property
    def level_count(self) -> int:
        """The number of levels in a registration's resolution pyramid."""
        return 3 if self.voxel_mm < 4 else 2

    def compute_coordinates(self) -> Volume:
        """Return every voxel's position in mm, with shape (*shape, 3)."""
        return (
            np.moveaxis(np.indices(self.shape, np.float32), 0, -1) * self.voxel_mm
            + self.affine[:3, 3]
        ).astype(np.float32)

    def resample_volume(
        self, volume: NDArray[np.generic], affine: Matrix, order: int = 1
    ) -> Volume:
        """Resample the 3D `volume`, whose voxel-to-mm matrix is `affine`, onto this grid.

        `order` is the spline order. Use 0 for labels; other orders anti-alias a finer volume.
        """
        matrix = np.linalg.solve(affine, self.affine)
        if order:
            voxel_sizes = np.linalg.norm(affine[:3, :3], axis=0)
            sigmas = (
                np.sqrt(np.maximum(self.voxel_mm**2 - voxel_sizes**2, 0))
                / _FWHM_PER_SIGMA
                / voxel_sizes
            )
            volume = ndimage.gaussian_filter(
                volume.astype(np.float32), np.where(sigmas > 0.2, sigmas, 0), truncate=2.5
            )
        if order == 1:
            return resample_volume(volume, matrix, self.shape)
        return ndimage.affine_transform(
            volume,
            matrix,
            0,
            self.shape,
            np.float32,
            order,
            "grid-constant" if not order else "constant",
        )

    def interpolate_at(self, volume: NDArray[np.generic], points: Volume) -> Volume:
        """Interpolate `volume`, scalars or vectors on this grid, at `points` of shape (..., 3).

        Points outside the grid get the nearest edge value.
        """
        channels = np.ascontiguousarray(
            np.moveaxis(volume.reshape(*self.shape, -1), -1, 0), np.float32
        )
        values = interpolate_channels(
            channels,
            np.ascontiguousarray(points, np.float32).reshape(-1, 3),
            self.affine[:3, 3].copy(),
            float(self.voxel_mm),
        )
        return values.reshape(*points.shape[:-1], *volume.shape[3:])

    def smooth_volume(self, volume: NDArray[np.generic], sigma_mm: float) -> Volume:
        """Smooth the spatial axes of `volume` by a Gaussian of standard deviation `sigma_mm`."""
        return ndimage.gaussian_filter(
            volume.astype(np.float32), sigma_mm / self.voxel_mm, truncate=3, axes=(0, 1, 2)
        )

    def compute_log_jacobian(self, displacements: Volume) -> Volume:
        """Return the log Jacobian determinant of x + `displacements`; negative is contraction.

        `displacements` is in mm, with shape (*shape, 3).
        """
        jacobians = np.stack(
            [np.gradient(displacements, self.voxel_mm, axis=axis) for axis in range(3)], axis=-1
        ) + np.eye(3, dtype=np.float32)
        return np.log(np.linalg.det(jacobians).clip(1e-3))
