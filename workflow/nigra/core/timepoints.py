"""Visit times, and the baseline, which cohorts split between screening (SC) and baseline (BL)."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from nigra.tables.columns.vocabulary import get_column_aliases
from nigra.tables.parsing.visit_labels import parse_visit_label
from nigra.tables.table import Table

BaselineVisit = Literal["SC", "BL"]

# SC99 is absent: it marks a screening scan that another one replaced.
_SCREENING, _RESCREENING, _BASELINE = ["SC", "Screening"], ["RS1", "RS2"], ["BL", "Baseline", "M0"]
_VISIT_PRIORITY = {
    "SC": [*_SCREENING, "SCBL", *_RESCREENING, *_BASELINE],
    "BL": [*_BASELINE, "SCBL", *_SCREENING, *_RESCREENING],
}
# Visits in this range of months count as baseline, so that screening supplies what it lacks.
BASELINE_MONTHS = (-6, 1)
# BIDS de-identifies dates by shifting them to this year or earlier, so they cannot be compared.
MAX_SHIFTED_YEAR = 1925
# Usual session names in a study that has only one session.
SINGLE_SESSION_NAMES = ["1", "01"]
# The headers under which a user's table states the time of a measurement.
VISIT_COLUMNS = get_column_aliases("visit")
DATE_COLUMNS = get_column_aliases("date")


def is_baseline_name(visit: str, include_screening: bool = True) -> bool:
    """Whether the visit or session name `visit` means baseline, even with REDCap's arm suffix.

    With `include_screening`, the names of a screening visit count too.
    """
    names = "bl|baseline|m?0+" + ("|sc|screening|pre" if include_screening else "")
    return bool(re.fullmatch(rf"(?i)({names})(_arm_\d+)?", visit))


def read_visit_names(table: Table) -> pd.Series:
    """Return the visit name of each row of `table`, without the BIDS prefix `ses-`."""
    return table.read_text(table.find_column("visit"), lambda cell: cell.removeprefix("ses-"))


def parse_stated_months(labels: pd.Series) -> pd.Series:
    """Return the month that each of the visit `labels` states, as "Month 3" does, or else NaN."""
    return labels.map(_get_stated_month).astype(float)


def _get_stated_month(label: str) -> float:
    meaning = parse_visit_label(label)
    if is_baseline_name(label) or meaning.kind in ("baseline", "screening", "entry"):
        return 0
    return meaning.number if meaning.kind == "timed" else np.nan


def infer_months_from_names(visits: pd.Series, participant_ids: pd.Series) -> pd.Series:
    """Return each row's month, as far as its name in `visits` determines it.

    A name that states no month gives infinity, which means some time after baseline. An unnamed
    visit gives NaN if it is its participant's only row in `participant_ids`.
    """
    visits = visits.fillna("")
    is_unnamed = visits.isin(["", *SINGLE_SESSION_NAMES]) & ~participant_ids.duplicated(keep=False)
    return parse_stated_months(visits).fillna(np.inf).mask(is_unnamed)


def infer_months(visits: pd.Series, participant_ids: pd.Series, months: pd.Series) -> pd.Series:
    """As `infer_months_from_names`, but use the stated `months` for visits not named as baseline.

    Stated values from 1 to 3 are ignored, since they may be calendar months.
    """
    is_baseline = visits.fillna("").map(is_baseline_name).astype(bool)
    is_stated = ~is_baseline & months.notna() & ~months.between(1, 3)
    return infer_months_from_names(visits, participant_ids).mask(is_stated, months)


def compute_months_between(start_dates: pd.Series, dates: pd.Series) -> pd.Series:
    """Return the months from `start_dates` to `dates`, by position; NaN if missing or shifted."""
    days = (dates.where(dates.dt.year > MAX_SHIFTED_YEAR) - start_dates.to_numpy()).dt.days
    return days * 12 / 365.25


def select_baseline_rows(rows: pd.DataFrame, preferred_visit: BaselineVisit = "SC") -> pd.DataFrame:
    """Return the `rows` of screening and baseline visits, those of `preferred_visit` first.

    A custom cohort names its visits freely. If `rows` have the columns `cohort` and `month`, its
    rows are therefore selected by month, the nearest to 0 first.
    """
    order = {visit: rank for rank, visit in enumerate(_VISIT_PRIORITY[preferred_visit])}
    ranks = rows["visit"].astype("str").map(order).astype(float)
    if {"cohort", "month"} <= set(rows.columns):
        distances = rows["month"].abs().where(rows["month"].between(*BASELINE_MONTHS))
        ranks = ranks.mask(rows["cohort"] == "own", distances)
    is_baseline = ranks.notna().to_numpy()
    return rows[is_baseline].iloc[ranks.to_numpy()[is_baseline].argsort(kind="stable")]


def aggregate_baseline(rows: pd.DataFrame, preferred_visit: BaselineVisit = "SC") -> pd.DataFrame:
    """Return one row per participant, with each column's first non-missing baseline value.

    `rows` need `participant` and `visit` columns. Values at `preferred_visit` take precedence.
    """
    return (
        select_baseline_rows(rows, preferred_visit)
        .drop(columns="visit")
        .groupby("participant")
        .first()
    )
