"""Simulate PPMI's cognitive categorization, diagnoses and conclusion of participation."""

import numpy as np
import pandas as pd

from nigra.simulate.cohort import SimulatedCohort, build_form_keys, format_month_year
from nigra.simulate.course import STUDY_MONTHS

_COGNITIVE_VISITS = ["BL", "V04", "V06", "V08", "V10", "V12"]
# Thresholds on the cognitive burden, which has the loadings of the MoCA.
_DECLINE_THRESHOLD, _MCI_THRESHOLD, _DEMENTIA_THRESHOLD = 1.1, 1.4, 2.0
# PRIMDIAG: idiopathic Parkinson's disease, no neurological disorder, and non-motor prodrome.
_PARKINSONS_CODE, _HEALTHY_CODE, _PRODROME_CODE = 1, 17, 23
# From this month, one patient in forty is rediagnosed with multiple system atrophy.
_REDIAGNOSIS_MONTH, _REDIAGNOSIS_STRIDE, _ATROPHY_CODE = 36, 40, 11


def draw_outcome_tables(
    cohort: SimulatedCohort, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Draw the investigators' assessments of `cohort` from `rng`, by table name."""
    visits = cohort.visits[cohort.visits["visit"].isin(_COGNITIVE_VISITS)]
    burden = (
        0.5 * visits["has_disease"]
        + 0.5 * visits["axis2"]
        + 0.05 * visits["cognitive_rate"] * visits["years"]
        + 0.02 * (visits["age"] - 61.5)
        + rng.normal(0, 0.15, len(visits))
    )
    # Dementia at enrollment is an exclusion criterion.
    has_dementia = (burden > _DEMENTIA_THRESHOLD) & (visits["month"] > 0)
    has_parkinsons = visits["has_disease"] | (
        visits["date"] - visits["enrolled"] >= visits["conversion_month"]
    )
    other_diagnosis = np.where(visits["arm"] == "prodromal", _PRODROME_CODE, _HEALTHY_CODE)
    is_rediagnosed = (visits["participant_index"] % _REDIAGNOSIS_STRIDE == 0) & (
        visits["month"] >= _REDIAGNOSIS_MONTH
    )
    diagnosis = np.where(is_rediagnosed, _ATROPHY_CODE, _PARKINSONS_CODE)
    exits = cohort.participants.query(f"0 <= last_month < {STUDY_MONTHS}")
    return {
        "cognitive_categorization": build_form_keys(visits).assign(
            COGDECLN=(burden > _DECLINE_THRESHOLD).astype(int),
            FNCDTCOG=has_dementia.astype(int),
            COGSTATE=1 + (burden > _MCI_THRESHOLD).astype(int) + has_dementia,
        ),
        "primary_diagnosis": build_form_keys(visits).assign(
            PRIMDIAG=np.where(has_parkinsons, diagnosis, other_diagnosis)
        ),
        "conclusion": pd.DataFrame(
            {
                "PATNO": exits["participant"],
                "EVENT_ID": "FNL",
                "WDDT": format_month_year(exits["enrolled"] + exits["last_month"] + 1),
                "WDDEATH": np.where(np.isfinite(exits["death_month"]), 1, np.nan),
            }
        ),
    }
