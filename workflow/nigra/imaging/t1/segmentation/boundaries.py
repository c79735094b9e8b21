"""Subvoxel boundaries of the cortex, from partial volume fractions under local tissue intensities.

Cortex is brighter where it is more myelinated, so one gray-white threshold would make the motor and
visual cortex too thin, and the temporal cortex too thick.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from nigra.array_types import BoolArray
from nigra.imaging.interpolation import Volume, resample_volume
from nigra.imaging.t1.segmentation.surface import extract_surface, sample_volume

CSF_LABEL, CORTEX_LABEL, WHITE_LABEL, _DEEP_GRAY_LABEL, _BRAINSTEM_LABEL = 1, 2, 3, 4, 5
_DENOISING_SIGMA_MM = 0.55
# The resolution of a typical scan, which a finer grid does not improve.
_RESOLUTION_MM = 1.0
_TISSUE_SIGMA_MM, _DEEP_CORTEX_SIGMA_MM, _CELL_MM = 12, 6, 3
# The weight, in samples per cell, of the global median in a local mean.
_MEDIAN_WEIGHT = 0.05
# The gain of the unsharp mask, which restores gyral white matter about one voxel wide.
_SHARPENING_GAIN = 1.5
_MIN_WHITE_COMPONENT_MM3 = 500
_MIN_CONTRAST = 1e-6


@dataclass(frozen=True)
class CortexBoundaries:
    """The volumes that locate the boundaries of the cortex.

    Attributes
    ----------
    white_level_set : positive in the white matter and the structures that it encloses.
    tissue_fraction : 0 at the intensity of CSF and 1 at that of the local cortex; not clipped.
    csf_fraction : its complement, sharpened so that a narrow sulcus integrates to its width.
    """

    white_level_set: Volume
    tissue_fraction: Volume
    csf_fraction: Volume


def estimate_boundaries(
    image: Volume, labels: NDArray[np.uint8], voxel_mm: float
) -> CortexBoundaries:
    """Refine the six-tissue `labels` of `image`, whose cubic voxels measure `voxel_mm`.

    `labels` must contain CSF, cortex and white matter.
    """
    image = ndimage.gaussian_filter(image, _DENOISING_SIGMA_MM / voxel_mm)
    resolution_voxels = max(_RESOLUTION_MM / voxel_mm, 1)
    csf = np.median(image[_find_interior(labels == CSF_LABEL)])
    gray, white = (
        _compute_local_mean(image, np.argwhere(interior), _TISSUE_SIGMA_MM, voxel_mm)
        for interior in (_find_interior(labels == label) for label in (CORTEX_LABEL, WHITE_LABEL))
    )
    level_set = _compute_white_level_set(image, gray, white, labels, resolution_voxels, voxel_mm)

    # The deep layers adjoin the white surface, so their intensity determines its position.
    points, normals = extract_surface(level_set)
    offsets = resolution_voxels * normals
    is_cortical = sample_volume(labels == CORTEX_LABEL, points + 1.5 * offsets) > 0.5
    if is_cortical.any():
        deep_points = (points + offsets)[is_cortical]
        gray = _compute_local_mean(image, deep_points, _DEEP_CORTEX_SIGMA_MM, voxel_mm)
        level_set = _compute_white_level_set(
            image, gray, white, labels, resolution_voxels, voxel_mm
        )

    is_cerebrum = (labels >= CSF_LABEL) & (labels <= _BRAINSTEM_LABEL)
    tissue_fraction = is_cerebrum * (image - csf) / (gray - csf).clip(_MIN_CONTRAST)
    csf_fraction = 1 - tissue_fraction.clip(0, 1)
    return CortexBoundaries(
        level_set,
        tissue_fraction,
        2 * csf_fraction - ndimage.gaussian_filter(csf_fraction, resolution_voxels),
    )


def _find_interior(mask: BoolArray) -> BoolArray:
    """Return the voxels of `mask` without partial volume, or `mask` if it is too thin for any."""
    interior = ndimage.binary_erosion(mask)
    return interior if interior.any() else mask


def _compute_local_mean(
    image: Volume, points: NDArray[np.number], sigma_mm: float, voxel_mm: float
) -> Volume:
    """Return at every voxel the Gaussian-weighted mean of `image` at `points`, in voxels."""
    values, scale = sample_volume(image, points), voxel_mm / _CELL_MM
    shape = [int(size * scale) + 2 for size in image.shape]
    cells = np.ravel_multi_index(tuple((points * scale).round().astype(int).T), shape, "clip")
    totals, counts = (
        ndimage.gaussian_filter(
            np.bincount(cells, weights, np.prod(shape)).reshape(shape), sigma_mm / _CELL_MM
        )
        for weights in (values, np.ones(len(values)))
    )
    weight = _MEDIAN_WEIGHT / voxel_mm**2
    means = (totals + weight * np.median(values)) / (counts + weight)
    return resample_volume(means, np.diag([scale, scale, scale, 1]), image.shape)


def _compute_white_level_set(
    image: Volume,
    gray: Volume,
    white: Volume,
    labels: NDArray[np.uint8],
    resolution_voxels: float,
    voxel_mm: float,
) -> Volume:
    """Return the sharpened white matter fraction minus 0.5, between the `gray` and `white` means.

    Small bright components (vessels, dura) and enclosed dark ones (lesions, perivascular spaces)
    are removed.
    """
    fraction = (image - gray) / (white - gray).clip(_MIN_CONTRAST)
    # Without the clipping, the edge between cortex and CSF would overshoot to white matter.
    clipped = fraction.clip(0, 1)
    fraction += _SHARPENING_GAIN * (clipped - ndimage.gaussian_filter(clipped, resolution_voxels))
    level_set = fraction - 0.5
    level_set[(labels < CSF_LABEL) | (labels > _BRAINSTEM_LABEL)] = -0.5
    level_set[(labels == _DEEP_GRAY_LABEL) | (labels == _BRAINSTEM_LABEL)] = 0.5

    components, _ = ndimage.label(level_set > 0)
    is_small = np.bincount(components.ravel()) * voxel_mm**3 < _MIN_WHITE_COMPONENT_MM3
    level_set[is_small[components] & (components > 0)] = -0.25
    components, _ = ndimage.label(np.pad(level_set <= 0, 1, constant_values=True))
    is_enclosed = components > components[0, 0, 0]
    level_set[is_enclosed[1:-1, 1:-1, 1:-1]] = 0.25
    return level_set
