"""T1 phantoms of a folded cortex of known thickness."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from nigra.imaging.t1.segmentation.projection import compute_projection_thickness

CSF_INTENSITY, GRAY_INTENSITY, WHITE_INTENSITY = 0.2, 0.62, 1.0
_SUBSAMPLE_COUNT = 3
_BANK_HALF_HEIGHT_MM = 4
_POINT_SPREAD_SIGMA_VOXELS = 0.3


@dataclass(frozen=True)
class FoldedPhantom:
    """`labels` are thresholded intensities; `interior` excludes the margin of the volume."""

    image: np.ndarray
    labels: np.ndarray
    interior: np.ndarray
    voxel_mm: float


def create_folded_phantom(
    thickness_mm, *, sulcus_mm=0.0, blade_mm=3.0, noise=0.02, voxel_mm=1.0, size=44, seed=0
):
    """Return concentric gyri around a random axis, in a cube of `size` voxels.

    The white matter of a gyrus is `blade_mm` wide, and the CSF of a sulcus `sulcus_mm`; 0 closes
    it. Crowns and fundi are semicircles, so the cortex is `thickness_mm` thick everywhere. `noise`
    is the standard deviation as a fraction of white matter's intensity.
    """
    rng = np.random.default_rng(seed)
    indices = np.indices([size * _SUBSAMPLE_COUNT] * 3, np.float32)
    rotation = Rotation.random(rng=rng).as_matrix().astype(np.float32)
    x, y, z = np.tensordot(rotation, (indices / _SUBSAMPLE_COUNT - size / 2) * voxel_mm, 1)
    fundus_radius = thickness_mm + sulcus_mm / 2
    half_period = blade_mm / 2 + fundus_radius
    offset = abs((np.hypot(x, y) + half_period) % (2 * half_period) - half_period)
    depth = np.where(
        z > -_BANK_HALF_HEIGHT_MM,
        np.hypot(offset, (z - _BANK_HALF_HEIGHT_MM).clip(0)) - blade_mm / 2,
        fundus_radius - np.hypot(half_period - offset, z + _BANK_HALF_HEIGHT_MM),
    )
    intensities = np.select(
        [depth < 0, depth <= thickness_mm], [WHITE_INTENSITY, GRAY_INTENSITY], CSF_INTENSITY
    )
    blurred = ndimage.gaussian_filter(intensities, _POINT_SPREAD_SIGMA_VOXELS * _SUBSAMPLE_COUNT)
    image = blurred.reshape([size, _SUBSAMPLE_COUNT] * 3).mean(axis=(1, 3, 5))
    image += rng.normal(0, noise, image.shape)
    thresholds = (CSF_INTENSITY + GRAY_INTENSITY) / 2, (GRAY_INTENSITY + WHITE_INTENSITY) / 2
    labels = 1 + np.digitize(ndimage.gaussian_filter(image, 0.55), thresholds)
    interior = np.pad(np.ones([size - 12] * 3, bool), 6)
    return FoldedPhantom(image.astype(np.float32), labels.astype(np.uint8), interior, voxel_mm)


def compute_phantom_map(phantom):
    prior = np.ones_like(phantom.image)
    return compute_projection_thickness(phantom.image, phantom.labels, prior, phantom.voxel_mm)[0]


def measure_phantom(phantom):
    """Return the projection-based thickness of each cortical voxel in the interior of `phantom`."""
    thickness = compute_phantom_map(phantom)
    return thickness[phantom.interior & (thickness > 0)]
