"""Read the scores and items of a visits table: its columns if wide, its item rows if long."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nigra.exceptions import InputError
from nigra.tables.columns.metadata import IGNORED, classify_metadata
from nigra.tables.columns.sentinels import check_values, find_sentinels
from nigra.tables.columns.updrs_items import MAX_RATING, list_updrs_items
from nigra.tables.columns.vocabulary import (
    get_column_definitions,
    get_maximum,
    identify_state,
    is_missing_label,
)
from nigra.tables.parsing.numbers import mask_missing_marker
from nigra.tables.parsing.text import normalize_name
from nigra.tables.participants import DEMOGRAPHICS
from nigra.tables.table import Table
from nigra.tables.visits import redcap
from nigra.tables.visits.item_names import (
    ON_SUFFIX,
    STATES,
    is_clinical_measure,
)
from nigra.tables.visits.read_log import PROGRESSION_SETTING, ReadLog
from nigra.tables.visits.sources import VisitTable
from nigra.tables.visits.values.cells import read_indicators, read_item_values, read_ranks
from nigra.tables.visits.values.headers import (
    identify_header_state,
    identify_measure,
    identify_measures,
)
from nigra.tables.wide import is_mostly_numeric

MAX_ITEMS = 2000
# PPMI's code for "unable to rate".
_UNABLE_TO_RATE = 101
_MIN_PERCENTAGE = 5
_MAX_STATUS_LEVELS = 4
# A code in more columns than this is a convention of the study, which the user must declare.
_MAX_SKIPPED_CODE_COLUMNS = 2
_TEXT = "text"
_MIN_PERSONAL_NUMBER, _MIN_IDENTIFIER_DIGITS = 100, 8
_OTHER_ROLES = {
    *DEMOGRAPHICS,
    "group",
    "male",
    "female",
    "state",
    "month",
    "years",
    "weeks",
    "days",
}


@dataclass(frozen=True)
class Measurement:
    """The values of one column, or of one item of a long table.

    Attributes
    ----------
    label : the column's name, or the item's as the table spells it.
    name : its standard name if `is_standard`, and otherwise `label`.
    values : the numbers by row number, without missing ones.
    column : the column that holds the values.
    state : the medication state that `label` names, which overrides that of the row; or "".
    is_optional : whether several values at one visit make it unused, instead of being an error.
    """

    label: str
    name: str
    is_standard: bool
    values: pd.Series
    column: str
    state: str = ""
    is_optional: bool = False

    @property
    def log_name(self) -> str:
        """The name under which the read log lists it."""
        return self.label if self.label == self.column else f"item {self.label}"


def is_long_table(table: Table) -> bool:
    """Whether `table` has one row per item, with a column of names and one of values."""
    item_column = table.find_column("item")
    if not (item_column and table.find_column("value")):
        return False
    # In a wide table, columns named test and score are both numbers.
    is_generic = (
        not table.settings.get_mapped_name(item_column) and normalize_name(item_column) != "item"
    )
    return not (is_generic and is_mostly_numeric(table, item_column))


def read_states(table: Table, log: ReadLog) -> pd.Series:
    """Return the index in STATES of each row's medication state; -1 where none is stated."""
    column, states = table.find_column("state"), pd.Series(-1, table.index)
    with log.collect_problem(table, column):
        cells = table.read_labels(column, mask_missing_marker).cat.categories
        meanings = {cell: state for cell in cells if (state := identify_state(cell))}
        is_region = normalize_name(column) == "state" and all(
            map(str.isalpha, map(normalize_name, cells))
        )
        if not meanings and is_region and not table.settings.get_mapped_name(column):
            log.record_column(table, column, "unused", detail="holds no medication states")
            return states
        meanings_or_missing = dict.fromkeys(filter(is_missing_label, cells)) | meanings
        known_states = {state: state for state in STATES}
        labels = table.read_categories(column, known_states | meanings_or_missing, ["on", "off"])
        log.record_column(table, column, "state", "state")
        states[:] = pd.Index(STATES).get_indexer(labels)
    return states


def read_wide_measurements(
    part: VisitTable, log: ReadLog, known_only: bool = False
) -> list[Measurement]:
    """Return the measurements in those columns of `part` that `log` has no role for yet.

    With `known_only`, these are the standard scores and items; other numbers stay unrecorded.
    """
    table = part.table
    measurements: list[Measurement] = []
    unanswered = redcap.find_unanswered_checkboxes(table)
    names = identify_measures(table)
    preferred: dict[tuple[str, str], str] = {}
    # Beside standard scores, no analysis depends on any one further column.
    has_scores = log.setting != PROGRESSION_SETTING and any(
        map(is_clinical_measure, names.values())
    )
    optional_columns = {
        column
        for column, name in names.items()
        if has_scores and not name and not table.settings.is_feature(column)
    }
    for column, name in names.items():
        if log.has_column(table, column) or (known_only and not name):
            continue
        first_column = preferred.setdefault((name, identify_header_state(column, name)), column)
        if name and first_column != column:
            log.record_column(table, column, "unused", detail=f"{first_column} is used as {name}")
        elif not name and (reason := _find_exclusion(part, column)):
            log.record_column(table, column, "unused", detail=reason)
        else:
            is_optional = column in optional_columns
            with (log.skip_on_problem if is_optional else log.collect_problem)(table, column):
                measurement = _read_column(table, column, name, log)
                if measurement and column in unanswered:
                    values = measurement.values
                    measurement = replace(
                        measurement, values=values[~unanswered[column][values.index]]
                    )
                if measurement:
                    measurements.append(replace(measurement, is_optional=is_optional))
                elif log.get_detail(table, column) == _TEXT:
                    measurements += _read_category_items(table, column, log)
    measurements = _skip_coded_columns(table, measurements, optional_columns, log)
    _check_measurements(table, measurements, log)
    return measurements


def _skip_coded_columns(
    table: Table, measurements: list[Measurement], optional_columns: set[str], log: ReadLog
) -> list[Measurement]:
    """Drop the measurements with undeclared missing-value codes, if they are few and optional."""
    if not optional_columns:
        return measurements
    coded_columns = find_sentinels(
        {
            entry.label: entry.values[~entry.values.isin(valid_values)]
            for entry in measurements
            for valid_values in [table.settings.get_valid_values(entry.label)]
        }
    )
    if len(coded_columns) > _MAX_SKIPPED_CODE_COLUMNS or coded_columns.keys() - optional_columns:
        return measurements
    for column in coded_columns:
        log.skip_column(table, column, "has a value that may be a code for missing data")
    return [entry for entry in measurements if entry.label not in coded_columns]


def read_long_measurements(
    part: VisitTable, log: ReadLog, standardize: bool, has_groups: bool
) -> list[Measurement]:
    """Return one measurement for each item of the long table `part`.

    Unless `standardize`, every item keeps its spelling. `has_groups` is whether the cohort has a
    participant who is no patient, so that an item that looks like a group can be skipped.
    """
    table, measurements = part.table, []
    item_column, value_column = table.find_column("item"), table.find_column("value")
    log.record_column(table, item_column, "item", detail="names the items")
    log.record_column(table, value_column, "item", detail="holds their values")
    labels, numbers = (
        _read_item_labels(table, item_column),
        table.read_numbers(value_column, strict=False),
    )
    has_text = numbers.isna() & table.read_labels(value_column, mask_missing_marker).notna()
    if len(rows := table.index[labels.isna() & numbers.notna()]):
        problem = "is missing in a row with a value. Complete or remove the row"
        log.add_problem(table.build_cell_error(item_column, rows[0], problem))
    if (item_count := len(labels.cat.categories)) > MAX_ITEMS:
        raise InputError(
            f"{table.source} has {item_count:,} items. The limit is {MAX_ITEMS:,}. Remove items."
        )
    used_names, text_items = set(), set(labels[has_text])
    for label, values in numbers.groupby(labels, observed=True):
        with log.collect_problem(table, f"item {label}"):
            if reason := _classify_item(table, label, values, has_groups):
                log.record_column(table, f"item {label}", "unused", detail=reason)
                continue
            name = identify_measure(table, label) if standardize else ""
            name = "" if (key := (name, identify_header_state(label, name))) in used_names else name
            used_names.add(key)
            if label in text_items or table.settings.has_column_codes(label):
                values = read_item_values(
                    table.select_item(labels == label, label), value_column, name
                )
            measurements.append(_build_measurement(table, label, name, values, value_column))
    return sorted(measurements, key=lambda measurement: measurement.label.casefold())


def check_long_measurements(table: Table, measurements: list[Measurement], log: ReadLog) -> None:
    """Record in `log` the undeclared missing-value codes among the items of the long `table`."""
    _check_measurements(table, measurements, log, table.find_column("value"))


def demote_out_of_range(measurement: Measurement) -> Measurement:
    """Return `measurement` as an ordinary item if it leaves its instrument's range."""
    maximum = get_maximum(measurement.name) if measurement.is_standard else None
    if maximum is None or measurement.values.between(0, maximum).all():
        return measurement
    return replace(measurement, name=measurement.label, is_standard=False, state="")


def _find_exclusion(part: VisitTable, column: str) -> str:
    """Return why `column`, which is no standard measure, is no item whatever it holds; or ""."""
    settings, name = part.table.settings, part.table.settings.identify_column(column)
    if settings.is_ignored(column):
        return IGNORED
    if column in part.exclusions:
        return part.exclusions[column]
    if part.table.columns.count(column) > 1:
        return "repeated header"
    if name in _OTHER_ROLES and not settings.is_feature(column):
        return f"{name} is not read from this table"
    return ""


def _read_column(table: Table, column: str, name: str, log: ReadLog) -> Measurement | None:
    """Return the measurement in `column`; or None, with the reason recorded in `log`."""
    numbers = table.read_numbers(column, strict=False)
    is_mapped = bool(table.settings.get_mapped_name(column))
    # A header such as updrs_3_1 may be a total at visit 1, and one such as mci a score.
    if not is_mapped and (
        (name in list_updrs_items() and numbers[numbers < 99].median() > MAX_RATING)
        or (
            get_column_definitions().get(name, {}).get("status")
            and numbers.nunique() > _MAX_STATUS_LEVELS
        )
    ):
        name = ""
    reason = (
        None if name else classify_metadata(column, numbers, table.settings, classify_content=True)
    )
    if not (name or reason) and _is_personal_number(table, column, numbers):
        reason = "identifier"
    if not reason:
        try:
            numbers = read_item_values(table, column, name)
        except InputError:
            if name or is_mostly_numeric(table, column):
                raise
            numbers = read_ranks(table, column)
            reason = None if numbers.notna().any() else _TEXT
    if reason or numbers.isna().all():
        log.record_column(table, column, "unused", detail=reason or "empty")
        return None
    return _build_measurement(table, column, name, numbers, column)


def _read_category_items(table: Table, column: str, log: ReadLog) -> list[Measurement]:
    """Return an item for each category of the text `column`, named as a checkbox option is."""
    if indicators := read_indicators(table, column):
        log.record_column(table, column, "item", column, "one item per category")
    return [
        Measurement(
            column, f"{column} (choice={category})", False, values, column, is_optional=True
        )
        for category, values in indicators.items()
    ]


def _is_personal_number(table: Table, column: str, numbers: pd.Series) -> bool:
    """Whether each participant has an own value in `numbers`, which looks like an identifier."""
    if table.settings.is_feature(column) or not numbers.min() >= _MIN_PERSONAL_NUMBER:
        return False
    by_participant = numbers.dropna().groupby(table.keys, observed=True)
    values = by_participant.first().dropna()
    if by_participant.nunique().max() > 1 or values.duplicated().any() or (values % 1).any():
        return False
    digit_counts = np.floor(np.log10(values)) + 1
    is_long = digit_counts.min() == digit_counts.max() >= _MIN_IDENTIFIER_DIGITS
    return is_long or classify_metadata(column, values, table.settings) == "identifier"


def _build_measurement(
    table: Table, label: str, name: str, values: pd.Series, column: str
) -> Measurement:
    if name in list_updrs_items():
        values = values[values != _UNABLE_TO_RATE]
    elif name == "putamen_ratio" and values.median() > _MIN_PERCENTAGE:
        values = values / 100
    state = identify_header_state(label, name)
    return Measurement(
        label, name.removesuffix(ON_SUFFIX) or label, bool(name), values.dropna(), column, state
    )


def _check_measurements(
    table: Table, measurements: list[Measurement], log: ReadLog, value_column: str | None = None
) -> None:
    columns = {measurement.label: measurement.column for measurement in measurements}
    with log.collect_problem():
        check_values(
            {measurement.label: measurement.values for measurement in measurements},
            table.settings,
            lambda label, row: table.describe_cell(columns[label], row),
            range_columns=[
                measurement.label for measurement in measurements if measurement.is_standard
            ],
            value_column=value_column,
        )


def _read_item_labels(table: Table, column: str) -> pd.Series:
    """Return each row's item. Names that differ in letter case get one spelling."""
    labels = table.read_labels(column)
    spellings = {name.casefold(): name for name in sorted(labels.cat.categories, reverse=True)}
    return table.read_labels(column, lambda cell: spellings.get(cell.casefold(), cell))


def _classify_item(table: Table, label: str, values: pd.Series, has_groups: bool) -> str | None:
    """Return why the item `label` of a long table is metadata, or None."""
    kind = classify_metadata(label, values, table.settings)
    if kind != "group":
        return kind
    cells = table.read_text(table.find_column("value"))[values.index]
    if cells.groupby(table.keys, observed=True).nunique().max() > 1:
        # A rating named `arm` or `status` changes between visits; a group does not.
        return None
    if cells.nunique() > 1 and not has_groups:
        raise InputError(
            f"{table.describe_cell(table.find_column('item'), cells.index[0])} looks like a group. "
            "Move it to a column named group. If it is not the diagnostic group, add this to the "
            "configuration file (or use data.feature_columns, to keep it as an item):"
            f"{table.settings.format_yaml('ignored_columns', [label])}".rstrip()
        )
    return kind
