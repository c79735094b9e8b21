"""The limits of image quality, beyond which a scan's thickness is wrong by about 5% or more."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class QualityLimit(NamedTuple):
    """The worst acceptable `value` of a measure on a 1 mm grid, and the `reason` for a failure."""

    value: float
    is_minimum: bool
    reason: str


# The keys are those of `measure_image_quality`, and columns of the QC table.
QUALITY_LIMITS = {
    "resolution_mm": QualityLimit(2.2, False, "low resolution"),
    "sharpness": QualityLimit(0.65, True, "blur"),
    "noise": QualityLimit(0.17, False, "noise"),
    "ringing": QualityLimit(0.25, False, "motion, ghosting or ringing"),
}


def scale_limits(voxel_mm: float) -> dict[str, float]:
    """Return each measure's limit on a working grid of `voxel_mm`; a coarser one needs less."""
    scale = max(1.0, voxel_mm)
    return {
        name: limit.value / scale if limit.is_minimum else limit.value * scale
        for name, limit in QUALITY_LIMITS.items()
    }


def get_quality_failure(measures: Mapping[str, Any], voxel_mm: float) -> str:
    """Describe the first limit for `voxel_mm` that `measures` violates, or return "".

    A missing measure violates none. The report counts scans by reason, so the reason gives the
    limit and not the scan's value.
    """
    for name, threshold in scale_limits(voxel_mm).items():
        value, limit = measures.get(name, threshold), QUALITY_LIMITS[name]
        if value < threshold if limit.is_minimum else value > threshold:
            return f"{limit.reason}: {name} {'<' if limit.is_minimum else '>'} {threshold:.2g}"
    return ""
