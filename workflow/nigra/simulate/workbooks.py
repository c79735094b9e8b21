"""Simulate two clinics' REDCap exports, as workbooks with a data sheet and a data dictionary."""

from pathlib import Path

import numpy as np
import pandas as pd

from nigra.simulate.cohort import draw_cohort
from nigra.simulate.files import write_simulation_marker

# By file name: the prefix of its record IDs, and its patients' years of disease before baseline.
WORKBOOKS = {"simulated_a.xlsx": ("SIM-A", 0.0), "simulated_b.xlsx": ("SIM-B", 1.5)}
_SEPARATION = 4
_MISSING_FRACTION = 0.02
_SCALES = pd.DataFrame(
    [
        ("mds_updrs_1", "MDS-UPDRS Part I", "sleep", 52, 3, 6, 1.0, 2.5, 1.5),
        ("mds_updrs_2", "MDS-UPDRS Part II", "motor", 52, 0.5, 6, 1.1, 2.5, 1.5),
        ("mds_updrs_3", "MDS-UPDRS Part III", "motor", 132, 1, 21, 2.4, 6, 3.5),
        ("hy_stage", "Hoehn and Yahr stage", "motor", 5, 0, 1.6, 0.13, 0.3, 0.25),
        ("schwab_england", "Schwab and England (%)", "motor", 100, 100, 93, -2.2, -3, 3),
        ("moca_total", "MoCA", "cognitive", 30, 28, 27, -0.4, -1.5, 1.2),
        ("sdmt_total", "Symbol Digit Modalities Test", "cognitive", 110, 47, 41, -1, -7, 4),
        ("ess_total", "Epworth Sleepiness Scale", "sleep", 24, 5, 6, 0.5, 2.5, 1.5),
        ("rbdsq_total", "RBD Screening Questionnaire", "sleep", 13, 2.5, 4, 0.3, 2, 1),
    ],
    columns="field label domain maximum control patient yearly_change trait_sd noise_sd".split(),
)
# By domain, the participant's column that sets their level.
_TRAITS = {"motor": "axis1", "cognitive": "axis2", "sleep": "sleep"}
_DICTIONARY_HEADER = [
    "Variable / Field Name",
    "Form Name",
    "Field Type",
    "Field Label",
    "Choices, Calculations, OR Slider Labels",
    "Text Validation Type OR Show Slider Number",
]
_LEADING_FIELDS = [
    ("record_id", "enrolment", "text", "Record ID (SIMULATED: nobody here exists)", "", ""),
    ("diagnosis", "enrolment", "radio", "Diagnosis", "1, Parkinson's disease | 2, Control", ""),
    ("sex", "enrolment", "radio", "Sex", "0, Female | 1, Male", ""),
    ("age", "enrolment", "text", "Age at enrolment", "", "number"),
    ("education_years", "enrolment", "text", "Years of education", "", "integer"),
    ("visit_date", "visit", "text", "Date of the visit", "", "date_ymd"),
]


def write_workbooks(output_directory: Path, participant_count: int, seed: int) -> list[Path]:
    """Write the `WORKBOOKS` and the simulation marker to `output_directory`; return the former.

    Each is a separate cohort of `participant_count` participants, three quarters of them patients.
    """
    write_simulation_marker(output_directory)
    scale_fields = [
        (row.field, "visit", "text", row.label, "", "integer") for row in _SCALES.itertuples()
    ]
    dictionary = pd.DataFrame([*_LEADING_FIELDS, *scale_fields], columns=_DICTIONARY_HEADER)
    for index, (name, (prefix, lead_years)) in enumerate(WORKBOOKS.items()):
        rng = np.random.default_rng([seed, index])
        export = draw_export(participant_count, prefix, lead_years, rng)
        with pd.ExcelWriter(output_directory / name, engine="openpyxl") as writer:
            export.to_excel(writer, sheet_name="SIMULATED data", index=False)
            dictionary.to_excel(writer, sheet_name="Data dictionary", index=False)
    return [output_directory / name for name in WORKBOOKS]


def draw_export(
    participant_count: int, prefix: str, lead_years: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Draw a raw REDCap export: one row per yearly visit, with enrolment's fields in the first.

    Record IDs start with `prefix`. Patients have progressed for `lead_years` at baseline.
    """
    # Twice as many, since the other arms are dropped.
    visits = draw_cohort(2 * participant_count, _SEPARATION, rng).visits
    is_yearly = (visits["month"] % 12 == 0) & (visits["visit"] != "ST")
    is_enrolled = visits["group"].isin(["pd", "control"]) & is_yearly
    visits = visits[is_enrolled].reset_index(drop=True)
    visits["number"] = visits.groupby("participant").ngroup() + 1
    visits = visits[visits["number"] <= participant_count]
    year = visits["month"] // 12
    enrolment = pd.DataFrame(
        {
            "diagnosis": visits["group"].map({"pd": 1, "control": 2}),
            "sex": visits["male"].astype(int),
            "age": visits["age"].round(1),
            "education_years": visits["education"],
            "enrolment_complete": 2,
        }
    )
    days = rng.integers(1, 29, len(visits))
    dates = {"year": visits["date"] // 12, "month": visits["date"] % 12 + 1, "day": days}
    return pd.DataFrame(
        {
            "record_id": visits["number"].map(f"{prefix}-{{:03}}".format),
            "redcap_event_name": year.map("year_{}_arm_1".format).mask(year == 0, "baseline_arm_1"),
            **enrolment.where(year == 0, axis=0),
            "visit_date": pd.to_datetime(dates).dt.date,
            **{
                scale["field"]: _draw_score(visits, scale, lead_years, rng)
                for _, scale in _SCALES.iterrows()
            },
            "visit_complete": 2,
        }
    )


def _draw_score(
    visits: pd.DataFrame, scale: pd.Series, lead_years: float, rng: np.random.Generator
) -> pd.Series:
    """Draw the score of `scale`, a row of `_SCALES`, at each of `visits`."""
    trait = visits[_TRAITS[scale["domain"]]] * scale["trait_sd"]
    change = visits[f"{scale['domain']}_rate"] * (visits["years"] + lead_years)
    is_patient = visits["has_disease"]
    expected = (scale["patient"] + trait + scale["yearly_change"] * change).where(
        is_patient, scale["control"] + trait / 3
    )
    noise = rng.normal(0, scale["noise_sd"], len(visits)) * np.where(is_patient, 1, 0.5)
    score = (expected + noise).round().clip(0, scale["maximum"])
    return score.mask(rng.random(len(visits)) < _MISSING_FRACTION)
