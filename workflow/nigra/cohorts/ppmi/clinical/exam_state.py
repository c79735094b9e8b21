"""Classify the medication state of each MDS-UPDRS Part III exam."""

import re

import pandas as pd

from nigra.cohorts.ppmi.download import PpmiDownload
from nigra.cohorts.ppmi.file_catalog import get_current_file_names
from nigra.cohorts.ppmi.visits import read_visit_rows
from nigra.cohorts.responses import VISIT_KEY
from nigra.tables.table import Table

_POST_DOSE_PAGE = "NUPDRS3A"
_MIN_OFF_HOURS = 6
_STATES_BY_PAGE = {"NUPDR3OF": "off", "NUPDR3ON": "on", _POST_DOSE_PAGE: "on"}


def classify_exam_states(download: PpmiDownload, table: Table, rows: pd.DataFrame) -> pd.Series:
    """Return "on", "off", "untreated" or "unknown" for each of the `rows` of `table`.

    The state column takes precedence, then the page name. Without either, an exam is unknown if on
    treatment, and otherwise untreated. The import log of `download` counts the ambiguous exams.
    """
    state = (
        table.read_codes("PDSTATE", {"OFF": "off", "ON": "on"})
        .fillna(table.read_codes("ON_OFF_DOSE", {1: "off", 2: "on"}, strict=False))
        .fillna(table.read_codes("PAG_NAME", _STATES_BY_PAGE, strict=False))
        .loc[rows.index]
    )
    treatment = table.read_numbers(table.choose_column("PDTRTMNT", "PD_MED_USE")).fillna(
        table.read_numbers("PDMEDYN")
    )
    treatment = treatment.loc[rows.index]
    if not table.has_column("PDSTATE") and not table.has_column("ON_OFF_DOSE"):
        is_off, reported_treatment = _infer_states_before_2017(download, table, rows)
        state, treatment = (
            state.mask(state.isna() & is_off, "off"),
            treatment.fillna(reported_treatment),
        )
    is_treated = treatment > 0
    state = state.fillna(is_treated.map({True: "unknown", False: "untreated"})).astype("str")
    ambiguous_exams = {
        "on treatment with no state, which give no score": state == "unknown",
        "marked both ON and untreated, taken as ON": (state == "on") & (treatment == 0),
        "after baseline with no recorded state or treatment, taken as untreated": (
            (state == "untreated") & treatment.isna() & ~rows["visit"].isin(["SC", "BL"])
        ),
    }
    download.import_log.notes += [
        f"Part III exams {description}: {exams.sum()}."
        for description, exams in ambiguous_exams.items()
        if exams.any()
    ]
    return state


def _infer_states_before_2017(
    download: PpmiDownload, table: Table, rows: pd.DataFrame
) -> tuple[pd.Series, pd.Series]:
    """For a file without a state column, return the OFF mask, and treatment as 1, 0 or NaN."""
    visits = pd.MultiIndex.from_frame(rows[VISIT_KEY])
    is_post_dose = table.read_text("PAG_NAME", str.upper).loc[rows.index] == _POST_DOSE_PAGE
    dose_hour, exam_hour = (
        table.read_text(name, _parse_hour).loc[rows.index].astype(float)
        for name in ("CMEDTM", "EXAMTM")
    )
    # An exam after a dose had an OFF one before it.
    is_off = ((exam_hour - dose_hour) % 24 >= _MIN_OFF_HOURS) | visits.isin(visits[is_post_dose])
    treatment = pd.Series(1.0, rows.index).where(dose_hour.notna())
    if (medication_use := download.open_table("pd_med_use")) is not None:
        reports = read_visit_rows(download, medication_use)
        takes_medication = (
            medication_use.read_numbers("PDMEDYN")
            .groupby([reports[name] for name in VISIT_KEY])
            .max()
        )
        treatment = treatment.fillna(takes_medication.reindex(visits).set_axis(rows.index))
    elif table.has_column("CMEDTM"):
        download.import_log.absent_tables.append(get_current_file_names()["pd_med_use"])
    return is_off, treatment


def _parse_hour(time: str) -> str | None:
    match = re.match(r"(\d\d?):(\d\d)(?::\d\d)?\s*([ap]m)?", time.casefold())
    if not match:
        return None
    hour = int(match[1])
    if match[3]:
        hour = hour % 12 + (12 if match[3] == "pm" else 0)
    return str(hour + int(match[2]) / 60)
