"""Read the label, date, elapsed time and age that each row of a visits table states."""

import numpy as np
import pandas as pd

from nigra.tables.columns.vocabulary import get_column_definitions, identify_column, split_words
from nigra.tables.parsing.numbers import mask_missing_marker
from nigra.tables.parsing.visit_labels import MAX_MONTHS, parse_visit_label
from nigra.tables.participants import read_standard_numbers
from nigra.tables.table import Table
from nigra.tables.visits import redcap
from nigra.tables.visits.item_names import is_clinical_measure
from nigra.tables.visits.read_log import ReadLog
from nigra.tables.visits.sources import VisitTable

DAYS_PER_MONTH = 365.25 / 12
MONTH = pd.Timedelta(days=DAYS_PER_MONTH)
_MONTHS_PER_UNIT = {
    "month": 1,
    "weeks": 7 / DAYS_PER_MONTH,
    "days": 1 / DAYS_PER_MONTH,
    "years": 12,
}
_MIN_CALENDAR_YEAR = 1900
SCREENING_MONTH = -1
# A longer interval between two visits comes from a typing error or a placeholder date.
_MAX_INTERVAL_YEARS = 40
_DATE_WORDS = {"date", "dt", "of"}


def read_row_times(part: VisitTable, log: ReadLog) -> pd.DataFrame:
    """Return the time of each row of `part`.

    The columns are participant, visit, date, month and age; is_untimed, for a row that belongs to
    no particular visit; undated_row, the number of a row that lacks its time, or -1; and is_repeat,
    as from `_find_repeats`; and assessment, which numbers the instruments and medication states.
    """
    table = part.table
    dates = _read_dates(table, log)
    months, calendar_dates = _read_elapsed_months(table, dates, log)
    rows = pd.DataFrame(
        {
            "participant": table.keys,
            "visit": _read_labels(part, dates, log),
            "date": dates.fillna(calendar_dates),
            "month": months,
            "age": _read_ages(table, log),
        }
    )
    has_time = rows[["visit", "date", "month"]].notna().any(axis="columns")
    if has_time.any():
        # REDCap puts the instruments that do not repeat in one row without an instance.
        is_untimed = ~has_time & table.has_column(redcap.INSTANCE)
    else:
        has_visit_ages = rows.groupby("participant", observed=True)["age"].nunique().max() > 1
        has_time = rows["age"].notna() & has_visit_ages
        is_untimed = pd.Series(not has_visit_ages, table.index)
    # Rows that lack their date may be from different visits.
    is_undated = ~has_time & ~is_untimed
    return rows.assign(
        is_untimed=is_untimed,
        undated_row=np.where(is_undated, table.index, -1),
        is_repeat=_find_repeats(table, rows),
        assessment=_number_assessments(table),
    )


def _number_assessments(table: Table) -> pd.Series:
    """Return a number for each row's combination of repeating instrument and medication state."""
    numbers = pd.Series(0, table.index)
    for column in filter(table.has_column, [redcap.INSTRUMENT, table.find_column("state")]):
        labels = table.read_labels(column).cat
        numbers = numbers * (len(labels.categories) + 1) + labels.codes + 1
    return numbers


def _find_repeats(table: Table, rows: pd.DataFrame) -> pd.Series:
    """Return a mask of the `rows` whose assessment has several dates under one visit label."""
    keys = [rows["participant"], rows["visit"]]
    if rows["visit"].isna().all() or rows["date"].isna().all():
        return pd.Series(False, rows.index)
    columns = [redcap.INSTRUMENT, table.find_column("state"), table.find_column("item")]
    keys += map(table.read_labels, filter(table.has_column, columns))
    dates = rows["date"].groupby(keys, observed=True, dropna=False, sort=False)
    return dates.transform("min") < dates.transform("max")


def _read_labels(part: VisitTable, dates: pd.Series, log: ReadLog) -> pd.Series:
    table = part.table
    column = table.find_column("visit")
    log.record_column(table, column, "time", "visit")
    labels = table.read_labels(column, lambda cell: mask_missing_marker(cell.removeprefix("ses-")))
    if part.visit and not column:
        return pd.Series(part.visit, table.index, "category")
    if not table.has_column(redcap.INSTANCE):
        return labels
    for name in filter(table.has_column, (redcap.INSTRUMENT, redcap.INSTANCE)):
        log.record_column(table, name, "time", detail="distinguishes repeated rows")
    labels, instances = (
        labels.astype("str"),
        table.read_text(redcap.INSTANCE).str.removesuffix(".0"),
    )
    # A repeating instrument belongs to its event, whereas each instance of an event is a visit.
    is_repeated_event = table.read_text(redcap.INSTRUMENT).isna() & instances.notna()
    labels = labels.mask(is_repeated_event & (instances != "1"), labels + " #" + instances)
    return labels.fillna(("instance " + instances).where(dates.isna()))


def _read_dates(table: Table, log: ReadLog) -> pd.Series:
    """Return each row's visit date: that of the first date column that has one."""
    dates = table.read_dates("")
    for column in _find_date_columns(table):
        with log.collect_problem(table, column):
            column_dates = table.read_dates(column)
            if (dates.isna() & column_dates.notna()).any() or not dates.notna().any():
                log.record_column(table, column, "time", "date")
            _check_intervals(table, column, column_dates)
            dates = dates.fillna(column_dates)
        if not dates.hasnans:
            break
    return dates


def _check_intervals(table: Table, column: str, dates: pd.Series) -> None:
    """Raise InputError if two consecutive `dates` of a participant are implausibly far apart."""
    limit = 12 * _MAX_INTERVAL_YEARS * MONTH
    if dates.max() - dates.min() > limit:
        intervals = dates.sort_values().groupby(table.keys, observed=True).diff()
        suspects = dates[table.keys.isin(table.keys[intervals.index[intervals > limit]])]
        if len(suspects):
            raise table.build_cell_error(
                column,
                (suspects - dates.median()).abs().idxmax(),
                f"is over {_MAX_INTERVAL_YEARS} years from the participant's other visits. Correct "
                "it, or empty the cell if the date is unknown",
            )


def _count_participant_values(table: Table, column: str) -> int:
    """Return the number of distinct pairs of a participant and a cell of `column`."""
    cells = table.read_labels(column, mask_missing_marker)
    return int(cells.cat.codes[cells.notna()].groupby(table.keys, observed=True).nunique().sum())


def _find_date_columns(table: Table) -> list[str]:
    """Return the columns of visit dates, then those of single instruments, such as moca_date."""
    settings = table.settings
    columns = [
        column
        for column in settings.find_columns(table.columns, "date")
        # MoCA has an item named date.
        if not _is_binary(table, column)
    ]
    if any(map(settings.get_mapped_name, columns)):
        return columns
    if len(columns) > 1:
        # A column with one date per participant may be that of consent.
        participant_count = table.keys.nunique()
        columns.sort(key=lambda name: _count_participant_values(table, name) <= participant_count)
    candidates = {
        column: " ".join(word for word in words if word not in _DATE_WORDS)
        for column in table.get_unique_columns()
        if {"date", "dt"} & set(words := split_words(column))
        and not (settings.identify_column(column) or settings.is_ignored(column))
    }
    columns += [column for column, subject in candidates.items() if _is_instrument(subject)]
    for instrument in redcap.list_instruments(table):
        instrument_dates = [column for column in instrument if column in candidates]
        names = [settings.identify_column(column) or "" for column in instrument]
        is_assessment = any(
            is_clinical_measure(name) and not get_column_definitions()[name].get("treatment")
            for name in names
        )
        # The date beside demographics, or beside a visit date, is that of something else.
        if (
            is_assessment
            and len(instrument_dates) == 1
            and not {"sex", "group", "date"} & set(names)
        ):
            columns += instrument_dates
    return list(dict.fromkeys(columns))


def _is_binary(table: Table, column: str) -> bool:
    levels = set(table.get_levels(column, 3)) - {""}
    return bool(levels) and levels <= {"0", "1"}


def _is_instrument(name: str) -> bool:
    return is_clinical_measure(identify_column(name)) or name in ("updrs", "mds updrs", "mmse")


def _read_elapsed_months(
    table: Table, dates: pd.Series, log: ReadLog
) -> tuple[pd.Series, pd.Series]:
    """Return each row's stated months from baseline, and its date from calendar year and month."""
    months, calendar_dates = table.read_numbers(""), table.read_dates("")
    columns = {unit: column for unit in _MONTHS_PER_UNIT if (column := table.find_column(unit))}
    # MoCA has items named month, year and day.
    if len(columns) > 1 and all(_is_binary(table, column) for column in columns.values()):
        return months, calendar_dates
    years = table.read_numbers(columns.get("years", ""), strict=False)
    if years.min() >= _MIN_CALENDAR_YEAR:
        fields = {"year": years}
        for field, unit, default in [("month", "month", 7), ("day", "days", 1)]:
            fields[field] = table.read_numbers(columns.get(unit, ""), strict=False).fillna(default)
        if dates.hasnans:
            calendar_dates = pd.to_datetime(pd.DataFrame(fields), errors="coerce").dt.as_unit("ms")
            for column in columns.values():
                log.record_column(table, column, "time", "date")
        return months, calendar_dates
    candidates = [
        (unit, column)
        for unit in columns
        for column in table.settings.find_columns(table.get_unique_columns(), unit)
        or [columns[unit]]
    ]
    if len(candidates) > 1:
        # A column with one value per participant may be the length of follow-up.
        participant_count = table.keys.nunique()
        candidates.sort(
            key=lambda entry: (
                not table.settings.get_mapped_name(entry[1]),
                _count_participant_values(table, entry[1]) <= participant_count,
            )
        )
    for unit, column in candidates[:1]:
        with log.collect_problem(table, column):
            # Beside a date, the column may name the calendar month.
            table.select_rows(dates.isna()).read_numbers(column, parse_label=_parse_month)
            numbers = table.read_numbers(column, strict=False)
            labeled_months = table.read_numbers(column, strict=False, parse_label=_parse_month)
            stated = (numbers * _MONTHS_PER_UNIT[unit]).fillna(labeled_months)
            if len(rows := table.index[(stated.abs() > MAX_MONTHS) & dates.isna()]):
                raise table.build_cell_error(
                    column,
                    rows[0],
                    f"exceeds {MAX_MONTHS} months in magnitude. Give the time from baseline",
                )
            months = stated if unit == "month" else stated.round(2)
            log.record_column(table, column, "time", "month")
    return months, calendar_dates


def _parse_month(cell: str) -> float | None:
    label = parse_visit_label(cell)
    return {"timed": label.number, "baseline": 0, "screening": SCREENING_MONTH}.get(label.kind)


def _read_ages(table: Table, log: ReadLog) -> pd.Series:
    """Return each row's age. Of several columns, one that changes between visits is preferred."""
    columns = table.settings.find_columns(table.columns, "age")
    if len(columns) > 1:
        columns.sort(
            key=lambda column: (
                table.read_numbers(column, strict=False)
                .groupby(table.keys, observed=True)
                .nunique()
                .max()
                < 2
            )
        )
    for column in columns[:1]:
        with log.collect_problem(table, column):
            others = ["" if name in columns[1:] else name for name in table.columns]
            ages = read_standard_numbers(table.rename_columns(others), ["age"], [])["age"]
            log.record_column(table, column, "demographic", "age")
            return ages
    return table.read_numbers("")


def read_event_months(table: Table, column: str, baseline_dates: pd.Series) -> pd.Series:
    """Return the months from `baseline_dates` to the date in `column` of each row of `table`."""
    dates = table.read_dates(column)
    origins = baseline_dates.reindex(table.read_identifiers()).to_numpy()
    return ((dates - origins) / MONTH).round(2)
