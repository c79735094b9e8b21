"""Read a table of prognosis.predictors, keeping only what was known at the landmark."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nigra.core.timepoints import compute_months_between, infer_months_from_names, read_visit_names
from nigra.exceptions import InputError
from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.inputs.leakage import find_outcome_columns
from nigra.stats.added_value.dataset import Measurement
from nigra.stats.added_value.exclusion_reasons import ExclusionReason
from nigra.tables.columns.sentinels import check_values
from nigra.tables.columns.unused import UnusedColumn, list_unused_columns
from nigra.tables.parsing.identifiers import match_identifiers
from nigra.tables.parsing.numbers import mask_missing_marker
from nigra.tables.parsing.text import normalize_name
from nigra.tables.parsing.visit_labels import parse_visit_label
from nigra.tables.table import Table
from nigra.tables.wide import read_numeric_columns

_MAX_CATEGORIES = 8
# Many cohorts record only the month of a visit, so a date this soon after it is the same visit.
_DATE_TOLERANCE_MONTHS = 1.0


@dataclass(frozen=True)
class PredictorTable:
    """A user's `measurement`, with its unused columns and the identifiers that match nobody."""

    measurement: Measurement
    unused_columns: list[UnusedColumn]
    unmatched_ids: list[str]
    late_row_count: int


def read_predictors(
    name: str, table: Table, cohort: PrognosisCohort, scores: pd.DataFrame, landmark: float
) -> PredictorTable:
    """Return each participant's latest values in `table` up to the month `landmark`.

    `name` is the table's key in prognosis.predictors. `scores` is the feature table of `cohort`,
    which relates dates and visit names to months. A table without times is from baseline.
    """
    setting = f"prognosis.predictors.{name}"
    values, reasons = _read_values(table)
    if values.empty:
        raise InputError(
            f"{table.source} has no rows, or no column of measurements. {setting} needs one column "
            "per measure. If a measure is named like an identifier, date, visit, group or site, "
            "list it in data.feature_columns."
        )
    is_timed = any(
        table.read_text(table.find_column(column)).notna().any()
        for column in ("month", "date", "visit")
    )
    identifiers = table.read_identifiers(unique=not is_timed)
    if identifiers.isna().any():
        problem = "is empty in a row that has data. Add the identifier, or remove the row"
        raise table.build_cell_error(table.key, identifiers.isna().idxmax(), problem)
    known_ids = cohort.participants.index.union(scores["participant"].unique())
    participant_ids = identifiers.map(match_identifiers(identifiers, known_ids)).astype("str")
    if not participant_ids.isin(cohort.participants.index).any():
        raise InputError(
            f"{table.source}, column {table.key}: no identifier is among the participants of "
            f"prognosis.groups. It has {list(identifiers[:3])}, and they are "
            f"{list(cohort.participants.index[:3])}. Use the same identifiers in {setting}, "
            "including leading zeros."
        )
    months = _read_months(table, participant_ids, scores) if is_timed else 0.0
    ranks = read_visit_names(table).fillna("").map(_rank_visit)
    keys = pd.DataFrame({"participant": participant_ids, "month": months, "rank": ranks})
    keys = keys.dropna(subset="participant")
    is_known = keys["month"] <= landmark
    if (is_repeated := is_known & keys.duplicated()).any():
        month = keys.at[is_repeated.idxmax(), "month"]
        problem = (
            f"has an earlier row for the same time, month {month:g}. Keep one row per participant "
            "and time, or add a month column that distinguishes them"
        )
        raise table.build_cell_error(table.key, is_repeated.idxmax(), problem)
    rows = keys[is_known].sort_values(["month", "rank"])
    values = values.loc[rows.index].groupby(rows["participant"]).last()
    # A dated table may repeat an outcome on each of its rows too.
    reasons |= _find_outcome_columns(values, cohort, table)
    values = values.drop(columns=list(reasons), errors="ignore")
    late_ids = pd.Index(keys["participant"]).difference(values.index)
    exclusions = pd.Series(ExclusionReason.AFTER_LANDMARK.value, late_ids, "str")
    time_columns = [table.find_column(column) for column in ("month", "date", "visit")]
    return PredictorTable(
        Measurement(name, "predictors", values, exclusions),
        list_unused_columns(table, setting, [*values.columns, *time_columns], reasons),
        sorted(set(identifiers[participant_ids.isna()])),
        int((~is_known).sum()),
    )


def _rank_visit(visit: str) -> int:
    """Return the order of the label `visit` among rows of one month; baseline is the last."""
    return {"screening": 0, "entry": 1}.get(parse_visit_label(visit).kind, 2)


def _read_values(table: Table) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the numeric and categorical columns by row, and why each other column is unused."""
    time_columns = [table.find_column(column) for column in ("month", "date", "visit")]
    values, reasons = read_numeric_columns(table, time_columns, classify_content=True)
    check_values(values, table.settings, table.describe_cell)
    for column in [column for column, reason in reasons.items() if reason == "text"]:
        labels = table.read_text(column, mask_missing_marker).str.lower()
        if labels.nunique() <= _MAX_CATEGORIES:
            values[column] = labels
            del reasons[column]
        else:
            reasons[column] = f"text with over {_MAX_CATEGORIES} categories"
    # Sorted, so that the file's column order cannot change how sums round.
    return values[sorted(values, key=lambda column: (normalize_name(column), column))], reasons


def _read_months(table: Table, participant_ids: pd.Series, scores: pd.DataFrame) -> pd.Series:
    """Return each row's month from baseline; NaN or infinity if it cannot be established.

    The later of a date and a stated month counts. A visit's name is used if there is neither.
    """
    dated = scores.dropna(subset=["date", "month"]).sort_values("month", key=abs, kind="stable")
    anchors = dated.groupby("participant")[["date", "month"]].first().reindex(participant_ids)
    dates = table.read_dates(table.find_column("date"))
    date_months = compute_months_between(anchors["date"], dates) + anchors["month"].to_numpy()
    stated_months = table.read_numbers(table.find_column("month"))
    months = np.fmax(date_months - _DATE_TOLERANCE_MONTHS, stated_months)
    visits = read_visit_names(table)
    visit_months = scores.groupby(["participant", "visit"])["month"].min()
    visit_months = visit_months.reindex(pd.MultiIndex.from_arrays([participant_ids, visits]))
    months = months.fillna(visit_months.set_axis(table.index))
    named_months = infer_months_from_names(visits, participant_ids)
    # A participant's only row, in a session named 1, is from baseline unless it has a date.
    return months.fillna(named_months.mask(named_months.isna() & visits.notna() & dates.isna(), 0))


def _find_outcome_columns(
    values: pd.DataFrame, cohort: PrognosisCohort, table: Table
) -> dict[str, str]:
    """Return the columns of `values` that repeat an outcome of `cohort`, with reasons.

    A categorical column is checked by the indicator of each of its categories.
    """
    last_visits = cohort.visits.index.to_frame().groupby(level="participant").tail(1).index
    values = values.reindex(last_visits.get_level_values("participant")).set_axis(last_visits)
    labels = values.select_dtypes(exclude="number")
    codes = labels.rank(method="dense")
    frames = [values.drop(columns=list(labels))]
    frames += [
        codes.eq(code).astype(float).where(labels.notna()) for code in range(1, _MAX_CATEGORIES + 1)
    ]
    reasons: dict[str, str] = {}
    for frame in frames:
        undated_cohort = replace(cohort, visits=frame)
        reasons |= find_outcome_columns(undated_cohort, table.settings.feature_columns)
    return reasons
