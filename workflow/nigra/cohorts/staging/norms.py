"""UPSIT percentiles and the putamen binding ratio expected for age and sex."""

from typing import Any

import numpy as np
import pandas as pd

from nigra.resources import load_yaml

MIN_REFERENCE_CONTROLS = 20
_MIN_CONTROLS_OF_EACH_SEX = 3


def look_up_upsit_percentiles(scores: pd.Series, ages: pd.Series, sexes: pd.Series) -> pd.Series:
    """Return the percentile (Brumm et al. 2023) of each of the UPSIT `scores`, from 0 to 40.

    `ages` are in years, and `sexes` are male or female. The result is NaN below the age of 50,
    where there are no norms, and if an argument is missing.
    """
    percentiles = pd.Series(
        {
            (sex, band_start, score): percentile
            for sex, bands in load_yaml("staging/upsit_norms.yaml").items()
            for band_start, band in bands.items()
            for score, percentile in enumerate(band)
        },
        dtype=float,
    )
    band_starts = np.unique(percentiles.index.get_level_values(1))
    band_indices = band_starts.searchsorted(ages.fillna(0), side="right")
    keys = [sexes, np.r_[0, band_starts][band_indices], scores]
    return percentiles.reindex(pd.MultiIndex.from_arrays(keys)).set_axis(scores.index)


def compute_putamen_ratios(scans: pd.DataFrame) -> tuple[pd.Series, dict[str, Any]]:
    """Divide each scan's lowest putamen binding ratio by its expected value.

    The expected value is a least-squares fit on age and sex in the controls' baseline scans.

    Parameters
    ----------
    scans : the scans of one quantification pipeline, in order of time, with participant, month,
        group, age, sex, putamen_left and putamen_right.

    Returns
    -------
    The ratios, indexed as `scans`, and the number of controls with the fit's coefficients. With
    fewer than `MIN_REFERENCE_CONTROLS`, the ratios are NaN and the coefficients None.
    """
    lowest = scans[["putamen_left", "putamen_right"]].min(axis="columns", skipna=False)
    design = pd.DataFrame(
        {"intercept": 1.0, "age": scans["age"], "male": scans["sex"].map({"male": 1, "female": 0})}
    ).astype(float)
    is_reference = (scans["group"] == "control") & (scans["month"] <= 0) & lowest.notna()
    controls = scans[is_reference & design.notna().all(axis="columns")]
    controls = controls.drop_duplicates("participant")
    if len(controls) < MIN_REFERENCE_CONTROLS:
        return lowest * np.nan, {
            "controls": len(controls),
            "min_controls": MIN_REFERENCE_CONTROLS,
            "coefficients": None,
        }
    male_count = (controls["sex"] == "male").sum()
    if min(male_count, len(controls) - male_count) < _MIN_CONTROLS_OF_EACH_SEX:
        design = design.drop(columns="male")
    coefficients = np.linalg.lstsq(design.loc[controls.index], lowest[controls.index])[0]
    expected = design @ coefficients
    fit = {"controls": len(controls), "coefficients": dict(zip(design, coefficients, strict=True))}
    return lowest / expected.where(expected > 0), fit
