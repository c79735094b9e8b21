"""Registration of the region around the nuclei at full resolution, after the whole brain's."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from nigra.exceptions import InputError
from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.nuclei.deformable import RegistrationObjective
from nigra.imaging.t1.nuclei.jacobian import compute_jacobian
from nigra.imaging.t1.nuclei.local_correlation import GaussianWindows, LocalCorrelationCost
from nigra.imaging.t1.nuclei.spline_sampling import sample_with_gradient
from nigra.imaging.t1.registration.registered_scan import RegisteredScan


class _Level(NamedTuple):
    """The images' Gaussian smoothing in voxels, and the arguments of `RegistrationObjective`."""

    template_sigma: float
    scan_sigma: float
    stiffness: float
    iteration_count: int


# Sampling blurs the scan by a further 0.5 voxels, and unequal blur would bias the volumes. The
# final level's template is already matched to the scan's sharpness.
_INITIAL_LEVELS = [_Level(1.6, 1.5, 2, 15), _Level(0.65, 0.4, 2, 20)]
_FINAL_LEVEL = _Level(0, 0.4, 1, 55)
# The template has no detail below this voxel size.
_MIN_VOXEL_MM = 1.0
_MARGIN_MM = 7
_WINDOW_SIGMA_VOXELS, _LABEL_SIGMA_VOXELS = 3, 0.8
# Relative to the region's median intensity.
_MAX_INTENSITY, _NOISE_FLOOR = 1.4, 0.015
# The image cost has full weight around the right nigra and subthalamic nucleus and their mirror
# image, where contrast is faint. Elsewhere, full weight would add noise and little sensitivity.
_MIDBRAIN_CENTER_MM, _MIDBRAIN_RADIUS_MM, _OUTER_WEIGHT = (11, -16, -10), 11, 0.35


class NucleusRegion:
    """The crop of `template` around the nuclei in `atlas`, to which scans are registered.

    `atlas` holds the arrays of the Pauli atlas, from `build_atlas_arrays`.

    Attributes
    ----------
    grid, slices : the grid of the registration, and the crop's position in it.
    points : the MNI coordinates of the crop's voxels in mm, with shape (x, y, z, 3).
    image, mask : the template in the crop, and the voxels that are compared with a scan.
    """

    def __init__(self, template: ReferenceTemplate, atlas: Mapping[str, np.ndarray]) -> None:
        self._scan_grid = template.grid
        self.grid = grid = Grid(max(_MIN_VOXEL_MM, template.grid.voxel_mm))
        voxels = (atlas["points"] - grid.affine[:3, 3]) / grid.voxel_mm
        voxels = voxels.clip(0, np.array(grid.shape) - 1)
        margin = max(2, round(_MARGIN_MM / grid.voxel_mm))
        start, self.slices = _get_bounding_box(voxels.T, margin, grid)
        self._atlas_voxels = (voxels - start).T
        self.points = grid.compute_coordinates()[self.slices].copy()
        self.image, brain = (
            grid.resample_volume(volume, template.grid.affine)[self.slices]
            for volume in (template.image, template.brain)
        )
        fractions = np.zeros((len(atlas["names"]), *brain.shape), np.float32)
        np.add.at(
            fractions,
            (atlas["region_indices"], *self._atlas_voxels.round().astype(int)),
            atlas["voxel_mm3"] / grid.voxel_mm**3,
        )
        distances = ndimage.distance_transform_edt(~fractions.any(axis=0))
        self.mask = (distances <= margin) & (brain > 0.5)
        if not self.mask.any():
            raise InputError(
                "Setting data.atlases: the atlas of the nuclei lies outside the template's brain. "
                "Replace it with one in MNI space."
            )
        self._windows = GaussianWindows(self.mask, _WINDOW_SIGMA_VOXELS)
        self._weights = _compute_weights(self.points)
        self._fixed = fixed = _normalize_intensity(self.image, self.image[self.mask])
        sigma = _LABEL_SIGMA_VOXELS * max(1, float(np.cbrt(atlas["voxel_mm3"])) / grid.voxel_mm)
        templates = [fixed**0.5, fixed, fixed**1.5, ndimage.gaussian_filter(fixed, 1)]
        masks = ndimage.gaussian_filter(fractions, sigma, axes=(1, 2, 3))
        self._contrast_basis = np.concatenate([templates, masks])

    def get_initial_transform(self, scan: RegisteredScan) -> Volume:
        """Return the whole-brain registration of `scan`, in the format of `register_scan`."""
        points = self.points + self._scan_grid.coarse.interpolate_at(scan.from_mni, self.points)
        positions = (points - self.grid.affine[:3, 3]) / self.grid.voxel_mm
        return np.ascontiguousarray(np.moveaxis(positions, -1, 0), np.float32)

    def register_scan(self, scan: RegisteredScan) -> Volume:
        """Return the voxel coordinates in `scan` of the crop's voxels, with shape (3, x, y, z).

        The coordinates are those of `grid`.
        """
        positions = self.get_initial_transform(scan)
        start, slices = _get_bounding_box(positions.reshape(3, -1), _MARGIN_MM, self.grid)
        offset = start.reshape(3, 1, 1, 1).astype(np.float32)
        positions -= offset
        image = self.grid.resample_volume(scan.image, self._scan_grid.affine)[slices]
        samples = sample_with_gradient(image, positions, self.mask)[0]
        moving = _normalize_intensity(image, samples[self.mask])
        for level in _INITIAL_LEVELS:
            positions = self._run_level(self._fixed, moving, positions, level)
        fixed = self._match_contrast(sample_with_gradient(moving, positions, self.mask)[0])
        return self._run_level(fixed, moving, positions, _FINAL_LEVEL) + offset

    def compute_volume_ratios(self, positions: Volume) -> Volume:
        """Return the Jacobian determinant of the transform `positions` at each atlas point."""
        interior = compute_jacobian(positions)[1:-1, 1:-1, 1:-1]
        return ndimage.map_coordinates(interior, self._atlas_voxels - 1, order=1, mode="nearest")

    def _run_level(self, fixed: Volume, moving: Volume, positions: Volume, level: _Level) -> Volume:
        fixed = ndimage.gaussian_filter(fixed, level.template_sigma)
        return RegistrationObjective(
            LocalCorrelationCost(fixed, self._weights, self._windows, _NOISE_FLOOR**2),
            ndimage.gaussian_filter(moving, level.scan_sigma),
            self.mask,
            level.stiffness,
        ).minimize(positions, level.iteration_count)

    def _match_contrast(self, moved: Volume) -> Volume:
        """Return the template with the contrast and sharpness of `moved`, a registered scan.

        `moved` is regressed on powers of the template, a blurred template and the nuclei's masks.
        Otherwise a nucleus whose contrast is reduced by the sequence, iron or blur would be
        measured as small.
        """
        design, target = map(self._windows.subtract_means, (self._contrast_basis, moved))
        coefficients = np.linalg.lstsq(design.T, target, rcond=1e-5)[0]
        matched = np.tensordot(coefficients, self._contrast_basis, 1)
        return matched - np.median(matched[self.mask])


def _get_bounding_box(
    voxels: np.ndarray, margin: int, grid: Grid
) -> tuple[np.ndarray, tuple[slice, ...]]:
    """Return the first voxel and the slices of `grid` that hold `voxels` (3, n) and a `margin`."""
    start = (np.floor(voxels.min(axis=1)).astype(int) - margin).clip(0)
    stop = np.minimum(np.ceil(voxels.max(axis=1)).astype(int) + margin + 1, grid.shape)
    return start, tuple(map(slice, start, stop, strict=True))


def _normalize_intensity(image: Volume, samples: Volume) -> Volume:
    """Return half the square of `image` over the median of `samples`, with bright vessels clipped.

    Squaring keeps the contrast of tissues near the median, and reduces that of CSF, whose edges
    would otherwise dominate the windows of the midbrain.
    """
    return (image / max(float(np.median(samples)), 1e-6)).clip(0, _MAX_INTENSITY) ** 2 / 2


def _compute_weights(points: Volume) -> Volume:
    """Return the weight of the image cost at the MNI `points`, of shape (..., 3) in mm."""
    mirrored = np.concatenate([abs(points[..., :1]), points[..., 1:]], axis=-1)
    distances = np.linalg.norm(mirrored - _MIDBRAIN_CENTER_MM, axis=-1) / _MIDBRAIN_RADIUS_MM
    return (_OUTER_WEIGHT + (1 - _OUTER_WEIGHT) * np.exp(-(distances**4))).astype(np.float32)
