"""The left and right volumes of the nuclei in a scan."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.nuclei.refinement import NucleusRegion
from nigra.imaging.t1.registration.registered_scan import RegisteredScan

_VOLUME_COLUMNS = ["volume_mm3", "left_mm3", "right_mm3"]
# A label with a larger fraction of its volume in one hemisphere is unilateral.
_MAX_BILATERAL_FRACTION = 0.8


def compute_nucleus_volumes(
    scan: RegisteredScan,
    atlas: Mapping[str, np.ndarray] | None,
    template: ReferenceTemplate,
    method: str,
) -> pd.DataFrame:
    """Return the table of `sum_volumes` for `scan`, which is registered to `template`.

    `method` is "refined", which registers the region around the nuclei again, or "whole_brain".
    Without an `atlas`, the table is empty.
    """
    if not atlas:
        return pd.DataFrame(columns=["region", *_VOLUME_COLUMNS])
    match method:
        case "refined":
            region = NucleusRegion(template, atlas)
            return sum_volumes(region.compute_volume_ratios(region.register_scan(scan)), atlas)
        case "whole_brain":
            log_jacobian = template.grid.coarse.interpolate_at(scan.log_jacobian, atlas["points"])
            return sum_volumes(np.exp(log_jacobian) * scan.volume_scale, atlas)
    raise ValueError(f"method must be 'refined' or 'whole_brain', not {method!r}")


def sum_volumes(volume_ratios: np.ndarray, atlas: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Return the columns region, volume_mm3, and its parts left_mm3 and right_mm3.

    `volume_ratios` has each point of `atlas`'s volume in the scan over its volume in MNI space, so
    that small nuclei are not lost to resampling. Labels with the same name share a row, and a
    label without voxels is NaN.
    """
    volumes = (volume_ratios * atlas["voxel_mm3"]).astype(float)
    left_fractions = _compute_left_fractions(atlas)
    parts = np.column_stack([volumes, volumes * left_fractions, volumes * (1 - left_fractions)])
    return (
        pd.DataFrame(parts, columns=_VOLUME_COLUMNS)
        .groupby(atlas["region_indices"])
        .sum()
        .reindex(range(len(atlas["names"])))
        .groupby(pd.Index(atlas["names"], name="region"), sort=False)
        .sum(min_count=1)
        .reset_index()
    )


def _compute_left_fractions(atlas: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return the fraction of each voxel of `atlas` that belongs to the left hemisphere.

    The plane x = 0 divides a bilateral label. A unilateral label is not divided, even if it crosses
    that plane.
    """
    fractions = (0.5 - atlas["points"][:, 0] / np.cbrt(atlas["voxel_mm3"])).clip(0, 1)
    means = pd.Series(fractions).groupby(atlas["region_indices"]).transform("mean").to_numpy()
    is_unilateral = np.maximum(means, 1 - means) > _MAX_BILATERAL_FRACTION
    return np.where(is_unilateral, means.round(), fractions)
