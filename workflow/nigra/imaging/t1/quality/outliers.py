"""Scans whose image quality is much worse than that of comparable scans in the cohort."""

import numpy as np
import pandas as pd

from nigra.imaging.t1.quality.limits import QUALITY_LIMITS

MIN_REFERENCE_SCANS = 10
_MAX_Z_SCORE = 3.5
_SD_PER_MAD = 1.4826
# As a fraction of a measure's limit. In a uniform cohort, a trivial difference is not an outlier.
_MIN_RELATIVE_SD = 0.05


def flag_outliers(scans: pd.DataFrame) -> pd.Series:
    """Return, for each row of `scans`, the names of the measures in which it is an outlier, or "".

    `scans` has the measures of `QUALITY_LIMITS`, scanner and native_voxel_mm. A scan is compared
    with the first of these groups that has `MIN_REFERENCE_SCANS`: its scanner and voxel size, its
    scanner, and the cohort. Only deviations toward worse quality count.
    """
    index, scans = scans.index, scans.dropna(subset=list(QUALITY_LIMITS))
    values = scans[list(QUALITY_LIMITS)].astype(float)
    limits = pd.DataFrame(list(QUALITY_LIMITS.values()), list(QUALITY_LIMITS))
    scanners = scans["scanner"].astype("str").fillna("")
    z_scores = values * np.nan
    for keys in (
        [scanners, scans["native_voxel_mm"].round(1)],
        [scanners],
        [np.zeros(len(scans))],
    ):
        groups = values.groupby(keys)
        deviations = values - groups.transform("median")
        spreads = _SD_PER_MAD * abs(deviations).groupby(keys).transform("median")
        spreads = spreads.clip(lower=_MIN_RELATIVE_SD * limits["value"], axis="columns")
        is_large_group = groups.transform("count") >= MIN_REFERENCE_SCANS
        z_scores = z_scores.fillna((deviations / spreads).where(is_large_group))
    is_outlier = z_scores * np.where(limits["is_minimum"], -1, 1) > _MAX_Z_SCORE
    flags = [", ".join(is_outlier.columns[row]) for row in is_outlier.to_numpy()]
    return pd.Series(flags, scans.index, "str").reindex(index, fill_value="")
