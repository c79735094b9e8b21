"""Initial processing of one T1 scan: brain search, affine registration and bias correction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import linalg, ndimage

from nigra.array_types import BoolArray, FloatArray
from nigra.imaging.interpolation import Volume, resample_volume
from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.registration.bias_field import estimate_bias_field
from nigra.imaging.t1.registration.brain_search import BRAIN_CENTER_MM, find_brain
from nigra.imaging.t1.registration.linear import register_linear

_MIN_SEARCH_CORRELATION, _MIN_AFFINE_CORRELATION = 0.2, 0.35
# Relative to the brain's median intensity.
_MIN_TISSUE_INTENSITY = 0.5
_PADDING_MM = 7
_EXTENT_RANGE_MM = (80, 600)
_SCALE_RANGE = (0.7, 1.25)


class UnusableScanError(Exception):
    """A scan cannot be registered. The message gives the reason, and no participant identifier."""


@dataclass
class AlignedHead:
    """A bias-corrected scan in its original voxels, with its affine registration to MNI space.

    All matrices are 4 x 4. `affine` maps voxels to the scan's mm, `pose` maps grid mm rigidly to
    the scan's mm, and `stretch` (scaling and shear) maps MNI mm to grid mm.
    """

    volume: Volume
    affine: FloatArray
    pose: FloatArray
    stretch: FloatArray

    def resample_to_grid(self, grid: Grid, order: int = 1) -> Volume:
        """Resample the scan onto `grid` by `pose`, without scaling, with spline `order`."""
        return grid.resample_volume(self.volume, np.linalg.solve(self.pose, self.affine), order)

    def measure_truncated_area(self, image: Volume, mask: BoolArray, grid: Grid) -> float:
        """Return the area in cm² over which the edge of the field of view intersects the brain.

        `image` and the brain `mask` lie on `grid`. The fraction of `mask` in view would miss
        truncation, because registration compresses the brain into the field of view.
        """
        to_voxels = np.linalg.solve(self.affine, self.pose @ grid.affine)
        is_visible = (
            resample_volume(np.ones(self.volume.shape, np.float32), to_voxels, grid.shape) > 0
        )
        # Zero padding truncates resliced and defaced scans. If zeros surround the brain, the scan
        # is skull-stripped instead.
        window_voxels = 2 * round(_PADDING_MM / grid.voxel_mm / 2) + 1
        is_padding = ndimage.grey_opening(
            resample_volume(self.volume, to_voxels, grid.shape) == 0, window_voxels
        )
        if (
            is_padding[ndimage.maximum_filter(mask, 2 * window_voxels) & ~mask & is_visible].mean()
            < 0.5
        ):
            is_visible &= ~is_padding
        eroded_once, eroded_twice = (
            ndimage.binary_erosion(is_visible, iterations=count, border_value=1) for count in (1, 2)
        )
        return float(
            (eroded_once & ~eroded_twice & mask & (image > _MIN_TISSUE_INTENSITY)).sum()
            * grid.voxel_mm**2
            / 100
        )


def dilate_mask(brain: Volume, grid: Grid) -> BoolArray:
    """Dilate the `brain` fraction on `grid` into a mask whose dark rim guides registration."""
    return ndimage.distance_transform_edt(brain < 0.5, grid.voxel_mm) <= max(4, grid.voxel_mm)


def align_head(volume: Volume, affine: FloatArray, template: ReferenceTemplate) -> AlignedHead:
    """Register `volume`, with voxel-to-mm matrix `affine`, to `template`, and correct its bias.

    Raises `UnusableScanError` if it is not a T1 scan of a complete head.
    """
    extent_mm = np.linalg.norm(affine[:3, :3], axis=0) * volume.shape
    if (
        extent_mm.min() < _EXTENT_RANGE_MM[0]
        or extent_mm.max() > _EXTENT_RANGE_MM[1]
        or not (volume > volume.mean()).any()
    ):
        raise UnusableScanError(
            f"blank image, or field of view outside "
            f"{_EXTENT_RANGE_MM[0]} to {_EXTENT_RANGE_MM[1]} mm"
        )
    volume = volume - min(0.0, float(np.quantile(volume[::3, ::3, ::3], 0.01)))
    max_intensity = np.quantile(volume[volume > volume.mean()], 0.99)
    volume = (volume / max_intensity).clip(0, 1).astype(np.float32)
    grid = template.grid.coarse
    template_image, brain = (
        grid.resample_volume(array, template.grid.affine)
        for array in (template.image, template.brain)
    )
    matrix: Any
    matrix, search_correlation = find_brain(volume, affine, template)
    if not search_correlation > _MIN_SEARCH_CORRELATION:
        raise UnusableScanError(
            f"no brain detected: template correlation <= {_MIN_SEARCH_CORRELATION} in the search"
        )
    interior = brain > 0.9
    matrix = matrix @ register_linear(
        template_image,
        grid.resample_volume(volume, np.linalg.solve(matrix, affine)),
        dilate_mask(brain, grid),
        grid,
        "affine",
    )
    resampled = grid.resample_volume(volume, np.linalg.solve(matrix, affine))
    bias = estimate_bias_field(resampled, interior & (resampled > 0), grid)
    rotation, stretch = linalg.polar(matrix[:3, :3])
    scales = np.linalg.eigvalsh(stretch)
    if not (
        compute_masked_correlation(resampled / bias, template_image, brain > 0.5)
        > _MIN_AFFINE_CORRELATION
        and _SCALE_RANGE[0] < scales[0]
        and scales[-1] < _SCALE_RANGE[1]
    ):
        raise UnusableScanError(
            f"no brain detected: template correlation <= {_MIN_AFFINE_CORRELATION}, or scale "
            f"outside {_SCALE_RANGE[0]} to {_SCALE_RANGE[1]}, after affine registration"
        )
    bias = bias.clip(bias[interior].min(), bias[interior].max()) * np.median(
        (resampled / bias)[interior]
    )
    volume /= resample_volume(
        bias,
        np.linalg.solve(matrix @ grid.affine, affine),
        volume.shape,
        float(np.median(bias[interior])),
    )
    pose = from_matvec(rotation, apply_affine(matrix, BRAIN_CENTER_MM) - rotation @ BRAIN_CENTER_MM)
    return AlignedHead(volume, affine, pose, np.linalg.solve(pose, matrix))


def compute_masked_correlation(first: Volume, second: Volume, mask: BoolArray) -> float:
    """Return the Pearson correlation of `first` and `second` in `mask`; 0 if `first` is flat."""
    return float(np.corrcoef(first[mask], second[mask])[0, 1]) if np.ptp(first[mask]) else 0.0
