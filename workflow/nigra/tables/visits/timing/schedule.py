"""Group the rows of a cohort's tables into visits, and count their months from baseline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nigra.tables.parsing.visit_labels import parse_visit_label
from nigra.tables.visits.read_log import ReadLog
from nigra.tables.visits.sources import VisitTable
from nigra.tables.visits.timing.row_times import (
    DAYS_PER_MONTH,
    MONTH,
    SCREENING_MONTH,
    read_row_times,
)

# A column of months agrees with the dates if their median difference is below this.
_MAX_MONTH_DEVIATION = 4
# A first visit that follows screening by at most this many months is the baseline.
_MAX_SCREENING_MONTHS = 3.5
_MAX_LABEL_DEVIATION = 9
_TIME_FIELDS = ["participant", "visit", "date", "month", "age"]


@dataclass(frozen=True)
class Schedule:
    """The visits of a cohort.

    Attributes
    ----------
    visits : participant, visit, date, month and age, sorted by participant and time.
    row_visits : for each table, the position in `visits` of each of its rows.
    untimed_rows : for each table, a mask of the rows that belong to no particular visit, such as
        those of a demographics sheet. They are assigned to baseline.
    baseline_dates : by participant, the date of month 0, or NaT.
    """

    visits: pd.DataFrame
    row_visits: list[pd.Series]
    untimed_rows: list[pd.Series]
    baseline_dates: pd.Series


def build_schedule(parts: Sequence[VisitTable], log: ReadLog) -> Schedule:
    """Return the visits of `parts`, and record the time columns and their problems in `log`.

    A row's month comes from its date, else a column of elapsed time, its label, or the age.
    """
    frames, row_codes, offset = [], [], 0
    for index, part in enumerate(parts):
        rows = read_row_times(part, log)
        rows["assessment"] = rows["assessment"] * len(parts) + index
        codes = _number_groups(rows, list(rows.columns))
        first_rows = np.unique(codes, return_index=True)[1]
        frames.append(rows.iloc[first_rows].astype({"participant": "str", "visit": "str"}))
        row_codes.append(codes + offset)
        offset += len(first_rows)
    times = _share_times(_merge_nearby_dates(pd.concat(frames, ignore_index=True)))
    times["month"], baseline_dates = _compute_months(times, log)
    times = _assign_untimed_rows(times)
    times = times.sort_values(["participant", "month", "date", "visit"], kind="stable")
    visit_codes = pd.Series(
        _number_groups(times, ["participant", "visit", "date", "month", "undated_row"]), times.index
    )
    visits = times.groupby(visit_codes)[_TIME_FIELDS].first().reset_index(drop=True)
    visits["age"] = _complete_ages(visits)
    visits["visit"] = _name_visits(visits)
    codes_by_time = visit_codes.sort_index().to_numpy()
    is_untimed = times["is_untimed"].sort_index().to_numpy()
    indexes = [part.table.index for part in parts]
    return Schedule(
        visits,
        [
            pd.Series(codes_by_time[codes], index)
            for codes, index in zip(row_codes, indexes, strict=True)
        ],
        [
            pd.Series(is_untimed[codes], index)
            for codes, index in zip(row_codes, indexes, strict=True)
        ],
        baseline_dates,
    )


def _number_groups(rows: pd.DataFrame, columns: list[str]) -> NDArray[np.int64]:
    """Number the distinct combinations of `columns` in order of appearance; NaN is a value."""
    return rows.groupby(columns, sort=False, dropna=False, observed=True).ngroup().to_numpy()


def _merge_nearby_dates(times: pd.DataFrame) -> pd.DataFrame:
    """Give different assessments within a month the first one's date, unless labels differ."""
    dated = times.dropna(subset="date").sort_values(["participant", "date"])
    if dated["assessment"].nunique() < 2:
        return times
    clusters = (~(dated.groupby("participant")["date"].diff() <= MONTH)).cumsum()
    by_cluster = dated.groupby(clusters)
    first_dates = by_cluster["date"].transform("min")
    date_counts = dated.groupby([clusters, "assessment"])["date"].transform("nunique")
    is_one_visit = (
        (by_cluster["date"].transform("max") - first_dates <= MONTH)
        & (by_cluster["visit"].transform("nunique") < 2)
        & (by_cluster["month"].transform("nunique") < 2)
        & (date_counts.groupby(clusters).transform("max") == 1)
    )
    return times.assign(date=first_dates[is_one_visit].reindex(times.index).fillna(times["date"]))


def _share_times(times: pd.DataFrame) -> pd.DataFrame:
    """Complete the rows of one visit from each other: by its date, and then by its label."""
    by_date = times.dropna(subset="date").groupby(["participant", "date"])
    times = _fill_columns(times, by_date[["visit", "month", "age"]].transform("first"))
    by_label = times.dropna(subset="visit").groupby(["participant", "visit"])
    first, last = (by_label[["date", "month", "age"]].transform(name) for name in ("min", "max"))
    # A label such as Unscheduled may stand for several visits.
    is_one_visit = ~((last["date"] - first["date"] > MONTH) | (last["month"] - first["month"] > 1))
    is_one_visit &= ~by_label["is_repeat"].transform("any")
    # The instruments of one visit may be completed on different days.
    times = times.assign(
        date=times["date"].mask(is_one_visit.reindex(times.index, fill_value=False))
    )
    return _fill_columns(times, first[is_one_visit])


def _fill_columns(rows: pd.DataFrame, defaults: pd.DataFrame) -> pd.DataFrame:
    """As `rows.fillna(defaults)`, which changes the dtypes if `defaults` is empty."""
    if defaults.empty:
        return rows
    return rows.assign(**{name: rows[name].fillna(defaults[name]) for name in defaults})


def _compute_months(times: pd.DataFrame, log: ReadLog) -> tuple[pd.Series, pd.Series]:
    """Return the month of each of `times`, and the baseline date by participant."""
    participants, dates = times["participant"], times["date"]
    label_months, is_baseline = _read_label_months(times["visit"], is_dated=dates.notna())
    if not is_baseline.any():
        is_baseline = _find_visits_after_screening(times)
    stated = times["month"].where(_agrees_with_dates(times["month"], times) | _lacks_dates(times))
    # A first visit named "Year 1" is the baseline, unless some visit is at month 0.
    stated = stated.fillna(label_months)
    origins = dates - pd.to_timedelta((stated * DAYS_PER_MONTH).round(), "D")
    has_origin = bool((stated == 0).any())
    nearest_first = stated.where(stated >= 0).sort_values(kind="stable").index
    baseline_dates = (
        dates.where(is_baseline)
        .groupby(participants)
        .min()
        .fillna(
            origins.where((stated >= 0) & has_origin)[nearest_first].groupby(participants).first()
        )
        .fillna(dates.groupby(participants).min())
    )
    elapsed = (dates - baseline_dates.reindex(participants).to_numpy()) / MONTH
    if mismatch_count := ((elapsed - label_months).abs() > _MAX_LABEL_DEVIATION).sum():
        log.add_note(
            f"Visits whose date is over {_MAX_LABEL_DEVIATION} months from the time that their "
            f"label states: {mismatch_count:,}. The dates are used; check them for typing errors."
        )
    intervals = elapsed.sort_values().groupby(participants).diff()
    is_frequent = bool(intervals[intervals > 0].median() < 0.9)
    months = (elapsed.round(2 if is_frequent else 0) + 0.0).fillna(stated)
    months = months.fillna(_compute_months_from_ages(times, months, log))
    if months.isna().all() and times["visit"].nunique() == 1:
        return months.mask(times["visit"].notna(), 0), baseline_dates
    if months.isna().all() or (months.isna() & times["visit"].notna()).any():
        months = months.mask(
            _is_first_numbered_visit(times["visit"]) & ~_has_month(times, months), 0
        )
    return months, baseline_dates


def _find_visits_after_screening(times: pd.DataFrame) -> pd.Series:
    """Return a mask of the first numbered visits, if they typically follow screening closely."""
    labels, dates = times["visit"], times["date"]
    # After PPMI's code SC, V01 is a follow-up visit.
    screening_labels = [label for label in labels.dropna().unique() if "screen" in label.casefold()]
    screening_dates = dates.where(labels.isin(screening_labels)).groupby(times["participant"])
    is_first = _is_first_numbered_visit(labels)
    delays = ((dates - screening_dates.transform("min")) / MONTH)[is_first].dropna()
    return is_first & bool(len(delays) and delays.median() <= _MAX_SCREENING_MONTHS)


def _has_month(times: pd.DataFrame, months: pd.Series) -> pd.Series:
    return months.notna().groupby(times["participant"]).transform("any")


def _lacks_dates(times: pd.DataFrame) -> pd.Series:
    return ~times["date"].notna().groupby(times["participant"]).transform("any")


def _agrees_with_dates(months: pd.Series, times: pd.DataFrame) -> bool:
    """Whether `months` advance as the dates do, which calendar months do not."""
    pairs = times.assign(month=months).dropna(subset=["month", "date"]).sort_values("date")
    steps = pairs.groupby("participant")[["month", "date"]].diff().dropna()
    deviations = (steps["month"] - steps["date"] / MONTH).abs()
    return not deviations.median() >= _MAX_MONTH_DEVIATION


def _read_label_months(labels: pd.Series, is_dated: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the month that each of `labels` states, and a mask of those that mean baseline."""
    meanings = {label: parse_visit_label(label) for label in labels.dropna().unique()}
    kinds = labels.map({label: meaning.kind for label, meaning in meanings.items()}).astype("str")
    numbers = labels.map({label: meaning.number for label, meaning in meanings.items()})
    months = numbers.astype(float).where(kinds == "timed").mask(kinds == "baseline", 0)
    if not (months == 0).any():
        months = months.mask(kinds == "entry", 0)
    is_baseline, is_earlier = months == 0, kinds.isin(["screening", "entry"]) & (months != 0)
    earlier_month = SCREENING_MONTH if is_baseline.any() else 0
    return months.mask(is_earlier & ~is_dated, earlier_month), is_baseline


def _is_first_numbered_visit(labels: pd.Series) -> pd.Series:
    numbers = {
        label: meaning.number
        for label in labels.dropna().unique()
        if (meaning := parse_visit_label(label)).kind == "numbered"
    }
    first_number = min(numbers.values(), default=math.nan)
    return labels.isin([label for label, number in numbers.items() if number == first_number])


def _compute_months_from_ages(times: pd.DataFrame, months: pd.Series, log: ReadLog) -> pd.Series:
    """Return the months that the ages imply, if they are ages at the visit; otherwise NaN."""
    participants, ages = times["participant"], times["age"].mask(times["is_untimed"])
    if not (months.isna() & ages.notna()).any() or ages.groupby(participants).nunique().max() < 2:
        return pd.Series(np.nan, times.index)
    log.add_note("Where no date or month is given, months are computed from the age at each visit.")
    baseline_ages = (ages - months / 12).groupby(participants).transform("median")
    baseline_ages = baseline_ages.fillna(ages.groupby(participants).transform("min"))
    return ((ages - baseline_ages) * 12).round(2)


def _assign_untimed_rows(times: pd.DataFrame) -> pd.DataFrame:
    """Give each untimed row the label and date of its participant's baseline, and month 0."""
    is_untimed = times["is_untimed"]
    baselines = times[~is_untimed & (times["month"] == 0)].sort_values("date")
    baselines = baselines.drop_duplicates("participant").set_index("participant")
    assigned = baselines[["visit", "date"]].reindex(times["participant"]).set_axis(times.index)
    return _fill_columns(times, assigned[is_untimed]).assign(
        month=times["month"].mask(is_untimed, 0)
    )


def _complete_ages(visits: pd.DataFrame) -> pd.Series:
    """Return the age at each visit, also where the table gives it once or repeats the first one."""
    participants, ages, years = visits["participant"], visits["age"], visits["month"] / 12
    spans = years.where(ages.notna()).groupby(participants).agg(["min", "max"])
    if (spans["max"] - spans["min"] > 1).any() and ages.groupby(participants).nunique().max() < 2:
        return (ages.groupby(participants).transform("first") + years).fillna(ages)
    return ages.fillna((ages - years).groupby(participants).transform("first") + years)


def _name_visits(visits: pd.DataFrame) -> pd.Series:
    """Return labels that are unique within each participant. Single visits may lack one."""
    if not visits["participant"].duplicated().any():
        return visits["visit"]
    months = visits["month"]
    names = {month: f"M{month:g}" if month else "BL" for month in months.dropna().unique()}
    labels = visits["visit"].fillna(months.map(names).astype("str")).fillna("undated")
    repeats = labels.groupby([visits["participant"], labels]).cumcount()
    return labels.mask(repeats > 0, labels + " (" + (repeats + 1).astype("str") + ")")
