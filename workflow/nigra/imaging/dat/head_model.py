"""The head model that DaT scans are aligned to: a weighted sum of blurred tissue maps.

The weights are fitted with the pose. A fixed template would pull a diseased striatum, which has
lost its posterior half, backwards, and would mistake a bright scalp for the edge of the brain.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.imaging.dat.regions import AFFINE, STRIATAL_REGIONS, get_region_masks, load_mni_template
from nigra.imaging.ellipsoids import compute_ellipsoid_mask
from nigra.imaging.interpolation import Volume, resample_volume

CENTER_MM = np.array([0.0, -18.0, 10.0])
_VOXEL_MM, _SHAPE = 4.0, (55, 63, 56)
_AFFINE = from_matvec(_VOXEL_MM * np.eye(3), [-108, -142, -104])
# The standard deviation of a typical camera's blur, 10 mm at half maximum.
_CAMERA_SIGMA_MM = 4.2
_MARGIN_MM = 28
_STRIATUM_OVERSAMPLING = 10
# The face and neck vary most between heads, and the model describes them least well.
_EXTRACRANIAL_WEIGHT = 0.2


class Prior(NamedTuple):
    """A truncated Gaussian prior on a tissue's uptake, where nonspecific brain uptake is 1."""

    mean: float
    standard_deviation: float
    minimum: float


PRIORS = {
    "background": Prior(0, 0.3, -1),
    "brain": Prior(1, 0.3, 0),
    # These four add to the brain's uptake. `depth` models missing or excess attenuation correction.
    "csf": Prior(-0.4, 0.3, -1.5),
    "gray_matter": Prior(0, 0.3, -0.5),
    "depth": Prior(0, 0.5, -3),
    "midbrain": Prior(0.2, 0.3, -0.3),
    # Shells around the cranial vault.
    "skull": Prior(0.3, 0.3, -0.2),
    "scalp": Prior(0.4, 0.4, -0.2),
    "outer_scalp": Prior(0.1, 0.2, -0.2),
    # Tissue below the brain.
    "basal_shell": Prior(0.1, 0.3, -0.5),
    "basal_depth": Prior(0, 0.5, -3),
    "face": Prior(0.4, 0.4, -0.2),
    "skull_base": Prior(0.4, 0.4, -0.2),
    "neck": Prior(0.4, 0.4, -0.2),
    "salivary_glands": Prior(0.2, 1, -0.5),
    # The striatum. `striatal_blur` models a resolution other than the typical camera's.
    "accumbens": Prior(1, 3, 0),
    "striatal_blur": Prior(0, 3, -20),
    **dict.fromkeys(STRIATAL_REGIONS, Prior(1.5, 3, 0)),
}


@dataclass(frozen=True)
class TemplateSample:
    """The tissue maps of `PRIORS` at random points in and around the brain.

    `points` (3, n) are MNI mm relative to `CENTER_MM`. `values` is (tissues, n), `gradients` is
    (tissues, 3 * n) per mm, and `weights` (n,) is the model's reliability at each point.
    """

    points: FloatArray
    values: FloatArray
    gradients: FloatArray
    weights: FloatArray


@cache
def sample_template(smoothing_sigma_mm: float, point_count: int) -> TemplateSample:
    """Sample the tissue maps at `point_count` points, oversampling the striatum.

    The maps are blurred as they would appear in a scan smoothed by `smoothing_sigma_mm`.
    """
    blurred, distance_mm = _blur_tissue_maps(smoothing_sigma_mm), _build_tissue_maps()[1]
    striatum = np.sum([blurred[name] for name in STRIATAL_REGIONS], axis=0)
    indices = np.argwhere(distance_mm <= _MARGIN_MM)
    density = np.where(striatum[*indices.T] > 0.03, _STRIATUM_OVERSAMPLING, 1)
    order = (np.random.default_rng(0).random(len(indices)) / density).argsort()
    indices = indices[order[:point_count]]

    def sample_maps(offset: IntArray | int) -> FloatArray:
        return np.array([volume[*(indices + offset).T] for volume in blurred.values()], float)

    gradients = [
        (sample_maps(step) - sample_maps(-step)) / (2 * _VOXEL_MM) for step in np.eye(3, dtype=int)
    ]
    points = apply_affine(_AFFINE, indices)
    below_brain = (distance_mm[*indices.T] > 6) & (points[:, 2] < -20)
    return TemplateSample(
        np.ascontiguousarray((points - CENTER_MM).T),
        sample_maps(0),
        np.hstack(gradients),
        np.where(below_brain, _EXTRACRANIAL_WEIGHT, 1.0),
    )


@cache
def _blur_tissue_maps(smoothing_sigma_mm: float) -> dict[str, Volume]:
    maps, _ = _build_tissue_maps()
    sigma = np.hypot(_CAMERA_SIGMA_MM, smoothing_sigma_mm) / _VOXEL_MM
    return {name: ndimage.gaussian_filter(maps[name], sigma, mode="nearest") for name in PRIORS}


def _downsample_volume(volume: Volume | BoolArray, affine: FloatArray) -> Volume:
    sigma = 0.3 * _VOXEL_MM / affine[0, 0]
    smoothed = ndimage.gaussian_filter(volume.astype(np.float32), sigma, truncate=2)
    return resample_volume(smoothed, np.linalg.solve(affine, _AFFINE), _SHAPE)


@cache
def _build_tissue_maps() -> tuple[dict[str, Volume], FloatArray]:
    """Return each tissue's volume fraction, and the distance from the brain in mm."""
    masks = get_region_masks()
    maps = {name: _downsample_volume(masks[name], AFFINE) for name in ["brain", *STRIATAL_REGIONS]}
    gray, white = (_downsample_volume(*load_mni_template(tissue)) for tissue in ("gm", "wm"))
    brain = maps["brain"]
    distance_mm = ndimage.distance_transform_edt(brain < 0.5, _VOXEL_MM) - 1.5
    x, y, z = np.indices(_SHAPE) * _VOXEL_MM + _AFFINE[:3, 3, None, None, None]

    def compute_shell(inner_mm: float, outer_mm: float) -> FloatArray:
        """Return the volume fraction between two distances from the brain."""
        inner, outer = (
            ((r - distance_mm) / _VOXEL_MM + 0.5).clip(0, 1) for r in (inner_mm, outer_mm)
        )
        return outer - (inner if inner_mm else brain)

    # An elliptic cylinder below a plane that rises from the occiput to the orbits.
    half_length = np.where(y > -10, 90, np.interp(z, [-80, -20], [85, 105]))
    is_lower = (z < np.interp(y, [-70, 60], [-35, -10])) & (
        (x / 76) ** 2 + ((y + 10) / half_length) ** 2 < 1
    )
    base = np.where(is_lower, 1 - brain, 0)
    head = (distance_mm < 12) | is_lower
    # Photons leave transaxially, so the distance to the crown counts for little.
    axial_depth_mm = ndimage.distance_transform_edt(head, [_VOXEL_MM, _VOXEL_MM, 3 * _VOXEL_MM])
    striatum = np.sum([maps[name] for name in STRIATAL_REGIONS], axis=0)
    derived_maps = {
        "background": np.ones(_SHAPE),
        "csf": (1 - gray - white).clip(0) * brain,
        "gray_matter": (gray - white) / 2 * brain,
        "depth": brain * (0.5 - np.exp(-axial_depth_mm / 40)),
        "midbrain": compute_ellipsoid_mask([[4, -18, -2, 12, 12, 16]], x, y, z),
        "skull": np.where(is_lower, 0, compute_shell(0, 7)),
        "scalp": np.where(is_lower, 0, compute_shell(7, 14)),
        "outer_scalp": np.where(is_lower, 0, compute_shell(14, 20)),
        "basal_shell": np.where(is_lower, compute_shell(0, 10), 0),
        "accumbens": compute_ellipsoid_mask([[10, 10, -7, 7, 8, 6]], x, y, z) * (1 - striatum),
        "basal_depth": base * (0.5 - np.exp(-axial_depth_mm / 40)),
        "face": np.where(y > 20, base, 0),
        "skull_base": np.where((y <= 20) & (y > -40), base, 0),
        "neck": np.where(y <= -40, base, 0),
        "salivary_glands": compute_ellipsoid_mask([[58, -15, -68, 14, 16, 18]], x, y, z),
        "striatal_blur": ndimage.gaussian_filter(striatum, 1.3) - striatum,
    }
    return {
        name: values.astype(np.float32) for name, values in (maps | derived_maps).items()
    }, distance_mm
