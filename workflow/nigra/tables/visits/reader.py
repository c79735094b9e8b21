"""Read a cohort's visits tables, wide or long, into participants, visits and values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from nigra.exceptions import InputError
from nigra.tables.columns.vocabulary import PATIENT, get_score_names
from nigra.tables.parsing.numbers import mask_missing_marker
from nigra.tables.table import Table
from nigra.tables.visits import redcap
from nigra.tables.visits.demographics import read_demographics
from nigra.tables.visits.read_log import PROGRESSION_SETTING, ReadLog
from nigra.tables.visits.sources import VisitTable
from nigra.tables.visits.suggestions import suggest_date_column, suggest_month_column
from nigra.tables.visits.timing.schedule import Schedule, build_schedule
from nigra.tables.visits.values import measurements as measures
from nigra.tables.visits.values.builder import ValueBuilder
from nigra.tables.visits.values.measurements import Measurement


@dataclass(frozen=True)
class VisitData:
    """A cohort, independent of the layout of its tables.

    Attributes
    ----------
    participants : group and demographics, indexed by participant.
    visits : participant, visit, date, month and age, sorted by participant and time.
    values : the same rows, with a column for each (item, state). The state is one of STATES, or ""
        for an item that does not depend on it.
    score_names : the items of `values` that are standard scores.
    attributes : the participant-level values, with the index of `participants`.
    """

    participants: pd.DataFrame
    visits: pd.DataFrame
    values: pd.DataFrame
    score_names: list[str]
    attributes: pd.DataFrame


def read_visit_data(
    parts: Sequence[VisitTable],
    log: ReadLog,
    listed: pd.DataFrame | None = None,
    keep_item_names: bool = False,
    groups: pd.Series | None = None,
) -> VisitData | None:
    """Read and join `parts`. Problems are recorded in `log`, which the caller must check.

    Parameters
    ----------
    parts : the tables of one cohort.
    log : receives the role of every column, notes and problems.
    listed : the table of data.participants, indexed by participant, if there is one.
    keep_item_names : whether the items of a long table keep their spelling, and stay with their
        visits even if they never change.
    groups : the group by participant, if it is known. Demographics are then not read.

    Returns
    -------
    What could be read despite any problems; None if no table has a row.
    """
    parts = [
        part for part in (_select_identified_rows(part, log) for part in parts) if len(part.table)
    ]
    if not parts:
        return None
    problem_count = len(log.problems)
    tables, schedule = [part.table for part in parts], build_schedule(parts, log)
    states = [measures.read_states(table, log) for table in tables]
    # An unreadable time or state would make every visit look repeated.
    builder = ValueBuilder(schedule, log, report_conflicts=len(log.problems) == problem_count)
    if groups is None:
        participants = read_demographics(tables, schedule, listed, log)
    else:
        participants = pd.DataFrame({"group": groups, "age": np.nan})
    has_groups = any(
        (frame["group"].dropna() != PATIENT).any()
        for frame in (participants, listed)
        if frame is not None
    )
    for index, part in enumerate(parts):
        builder.add_events(part.table)
        with log.collect_problem():
            for measurement in _read_measurements(part, log, keep_item_names, has_groups):
                builder.add_measurement(part.table, index, measurement, states[index])
        log.record_remaining_columns(part.table)
    values, attributes = builder.build_tables(keep_constant_items=keep_item_names)
    _note_similar_identifiers(participants.index, log)
    visits = schedule.visits
    ages = visits["participant"].map(participants["age"]) + visits["month"] / 12
    visits = visits.assign(age=visits["age"].fillna(ages))
    has_values = values.notna().any(axis="columns")
    _describe_times(visits[has_values], tables, schedule, log)
    # REDCap, a further table or a header such as moca_m12 may list a visit that never took place.
    is_held = visits["date"].notna() | (len(tables) == 1 and not redcap.is_redcap_export(tables[0]))
    is_kept = has_values | (is_held & has_values.any())
    return VisitData(
        participants,
        visits[is_kept].reset_index(drop=True),
        values[is_kept].reset_index(drop=True),
        [name for name in get_score_names() if name in builder.standard_names],
        attributes.reindex(participants.index),
    )


def _select_identified_rows(part: VisitTable, log: ReadLog) -> VisitTable:
    table = part.table
    log.record_column(table, table.key, "identifier", "participant")
    if not len(table):
        log.add_problem(
            InputError(f"{table.source} has a header and no rows. Add one row per visit.")
        )
    elif len(rows := table.index[table.keys.isna()]):
        problem = "is empty in a row that has data. Add the identifier"
        log.add_problem(table.build_cell_error(table.key, rows[0], problem))
        return replace(part, table=table.select_rows(table.keys.notna()))
    return part


def _note_similar_identifiers(participant_ids: pd.Index, log: ReadLog) -> None:
    keys = participant_ids.str.casefold().str.replace(r"(^|\D)0+(\d)", r"\1\2", regex=True)
    if similar_count := keys.duplicated(keep=False).sum():
        log.add_note(
            f"{similar_count:,} identifiers differ from another only in letter case or leading "
            "zeros, and count as different participants. Give each participant one spelling."
        )


def _read_measurements(
    part: VisitTable, log: ReadLog, keep_item_names: bool, has_groups: bool
) -> list[Measurement]:
    if not measures.is_long_table(part.table):
        return measures.read_wide_measurements(part, log)
    items = measures.read_long_measurements(part, log, not keep_item_names, has_groups)
    if log.setting != PROGRESSION_SETTING:
        measures.check_long_measurements(part.table, items, log)
        return items + measures.read_wide_measurements(part, log, known_only=True)
    # Progression accepts items on any scale, such as from 0 to 1, under any name.
    items = list(map(measures.demote_out_of_range, items))
    measures.check_long_measurements(part.table, items, log)
    _require_months(part.table, items)
    return items


def _require_months(table: Table, items: list[Measurement]) -> None:
    """Raise InputError if a value of the long `table` lacks its month, and has no other time."""
    column = table.find_column("month")
    if column and not (table.find_column("date") or table.find_column("visit")):
        rows = table.index[table.read_labels(column, mask_missing_marker).isna()]
        for item in items if len(rows) else ():
            if len(incomplete_rows := rows.intersection(item.values.index)):
                problem = "is missing in a row with a value. Complete or remove the row"
                raise table.build_cell_error(column, incomplete_rows[0], problem)


def _describe_times(
    visits: pd.DataFrame, tables: Sequence[Table], schedule: Schedule, log: ReadLog
) -> None:
    """Add notes on how `visits`, those with values, were timed."""
    if len(visits) and all(rows.all() for rows in schedule.untimed_rows):
        log.add_note("The table states no time, so each participant's row is the baseline.")
    if untimed_count := visits["month"].isna().sum():
        log.add_note(
            f"{untimed_count:,} of {len(visits):,} visits have no date, month or age, and no label "
            "that states a time, so longitudinal analyses skip them. Name the date column in "
            "data.columns, or give the labels a time in data.codes, as in {visit: {v2: month 6}}."
        )
        undated_tables = [table for table in tables if not table.find_column("date")]
        for column in filter(None, map(suggest_date_column, undated_tables)):
            log.suggest_setting("columns", {"date": column})
        for column in filter(None, map(suggest_month_column, tables)):
            log.suggest_setting("columns", {"month": column})
