"""Join the measurements of a cohort's tables into one column per item and medication state."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.exceptions import InputError
from nigra.tables.columns.vocabulary import get_column_definitions, get_score_names
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table
from nigra.tables.visits import redcap
from nigra.tables.visits.item_names import STATES, is_clinical_measure, is_motor_exam
from nigra.tables.visits.read_log import ReadLog, Role
from nigra.tables.visits.suggestions import suggest_date_column
from nigra.tables.visits.timing.row_times import read_event_months
from nigra.tables.visits.timing.schedule import Schedule
from nigra.tables.visits.values.measurements import Measurement

_MAX_CELLS = 100_000_000
# A column is participant-level if it never changes at this many repeat measurements.
_MIN_CONSTANT_REPEATS = 10
_NO_STATE = ""


class ValueBuilder:
    """Collects measurements as one array over the visits for each item and state."""

    def __init__(self, schedule: Schedule, log: ReadLog, report_conflicts: bool) -> None:
        self._schedule, self._log, self._report_conflicts = schedule, log, report_conflicts
        self._columns: dict[tuple[str, str], FloatArray] = {}
        self._attributes: dict[str, pd.Series] = {}
        self._sources: dict[str, list[tuple[Table, Measurement]]] = {}
        self._spellings: dict[str, str] = {}
        self._conflicting_tables: set[int] = set()
        self._is_longitudinal = not all(rows.all() for rows in schedule.untimed_rows)
        self._timed_names: set[str] = set()
        self._duplicate_count = 0
        self.standard_names: set[str] = set()

    def add_events(self, table: Table) -> None:
        """Add the months of the events, such as death, whose dates are in `table`."""
        for name, definition in get_column_definitions().items():
            if (item := definition.get("event")) and (column := table.find_column(name)):
                if self._schedule.baseline_dates.isna().all():
                    self._log.record_column(table, column, "unused", detail="visits have no dates")
                    self._log.add_note(
                        f"The column {table.get_header(column)} is not used, because the visits "
                        "have no dates that relate it to baseline."
                    )
                    continue
                with self._log.collect_problem(table, column):
                    months = read_event_months(table, column, self._schedule.baseline_dates)
                    self._attributes[item] = months.groupby(table.read_identifiers()).min()
                    self._log.record_column(table, column, "participant_level", item)

    def add_measurement(
        self, table: Table, table_index: int, measurement: Measurement, states: pd.Series
    ) -> None:
        """Add `measurement`, from the rows of `table`, whose medication states are `states`."""
        name = self._spellings.setdefault(measurement.name.casefold(), measurement.name)
        row_visits = self._schedule.row_visits[table_index]
        if measurement.is_standard and not is_motor_exam(measurement.name) and states.max() >= 0:
            measurement = self._select_preferred_state(measurement, row_visits, states)
        rows = table.index.get_indexer(measurement.values.index)
        visit_indices = row_visits.to_numpy()[rows]
        values = measurement.values.to_numpy()
        state_indices = _select_states(measurement, states.to_numpy()[rows], visit_indices)
        columns = {}
        for state_index in np.unique(state_indices):
            key, mask = (name, [*STATES, _NO_STATE][state_index]), state_indices == state_index
            earlier = self._columns.get(key, np.full(len(self._schedule.visits), np.nan))
            column = earlier.copy()
            # The last assignment to an index remains, so the reversal keeps the first row's value.
            column[visit_indices[mask][::-1]] = values[mask][::-1]
            columns[key] = column = np.where(np.isnan(earlier), column, earlier)
            is_conflict = mask & (column[visit_indices] != values)
            if self._report_conflicts and is_conflict.any():
                if measurement.is_optional or _may_be_log_entry(table, measurement):
                    self._log.record_column(
                        table, measurement.log_name, "unused", detail="several values per visit"
                    )
                    return
                position = int(is_conflict.argmax())
                first_position = int((mask & (visit_indices == visit_indices[position])).argmax())
                self._report_conflict(table, measurement, position, first_position)
        if (len(self._columns) + len(columns)) * len(self._schedule.visits) > _MAX_CELLS:
            raise InputError(
                f"{table.source} has over {_MAX_CELLS:,} cells (visits x items). Remove items "
                "or visits."
            )
        if measurement.label != measurement.column:
            keys = visit_indices * (len(STATES) + 1) + state_indices
            self._duplicate_count += len(keys) - len(pd.unique(keys))
        self._columns |= columns
        self._sources.setdefault(name, []).append((table, measurement))
        if measurement.is_standard:
            self.standard_names.add(name)
        if not self._log.has_column(table, measurement.log_name):
            is_score = measurement.is_standard and name in get_score_names()
            role: Role = "score" if is_score else "item"
            detail = f"medication state {measurement.state}" if measurement.state else ""
            self._log.record_column(table, measurement.log_name, role, name, detail)
        if not self._schedule.untimed_rows[table_index].to_numpy()[rows].all():
            self._timed_names.add(name)

    def build_tables(self, keep_constant_items: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the `values` and `attributes` of VisitData, and record each column's role.

        With `keep_constant_items`, no item becomes participant-level.
        """
        visits = self._schedule.visits
        participant_codes, participant_ids = pd.factorize(visits["participant"])
        columns: dict[tuple[str, str], FloatArray] = {}
        for name, sources in sorted(self._sources.items(), key=lambda entry: entry[0].casefold()):
            by_state = {
                (name, state): self._columns[name, state]
                for state in [*STATES, _NO_STATE]
                if (name, state) in self._columns
            }
            is_exempt = any(table.settings.is_feature(entry.label) for table, entry in sources)
            is_exempt |= name in self.standard_names and is_clinical_measure(name)
            if by_state and not (is_exempt or keep_constant_items):
                values = pd.Series(
                    np.concatenate(list(by_state.values())),
                    np.tile(participant_codes, len(by_state)),
                ).dropna()
                if self._is_participant_level(name, values):
                    first_values = values.groupby(level=0).first()
                    self._attributes.setdefault(
                        name, first_values.set_axis(participant_ids[first_values.index])
                    )
                    by_state = {}
                    for table, entry in sources:
                        self._log.record_column(table, entry.log_name, "participant_level", name)
            columns |= by_state
        if self._duplicate_count:
            note = f"Exact duplicate rows that were ignored: {self._duplicate_count}."
            self._log.notes.append(note)
        constant_names = [name for name in self._attributes if name in self._sources]
        if constant_names:
            self._log.add_note(
                "These columns have one value per participant and no time, and may encode a later "
                f"outcome, so no analysis uses them: {', '.join(constant_names)}. To use one that "
                "was known at baseline, list it in data.feature_columns."
            )
        index = pd.MultiIndex.from_tuples(list(columns), names=["item", "state"])
        matrix = np.array(list(columns.values())).reshape(len(columns), len(visits)).T
        return pd.DataFrame(matrix, visits.index, index), pd.DataFrame(self._attributes)

    def _select_preferred_state(
        self, measurement: Measurement, row_visits: pd.Series, states: pd.Series
    ) -> Measurement:
        """Keep one state's values per visit, for a score that is stored without a state."""
        values = measurement.values
        visits, ranks = row_visits[values.index], states[values.index]
        ranks = ranks.mask(ranks < 0, STATES.index("unknown"))
        is_preferred = ranks == ranks.groupby(visits).transform("min")
        if (values != values.where(is_preferred).groupby(visits).transform("first"))[
            ~is_preferred
        ].any():
            self._log.add_note(
                f"Where {measurement.name} differs between the medication states of a visit, the "
                "OFF value is used."
            )
        return replace(measurement, values=values[is_preferred])

    def _is_participant_level(self, name: str, values: pd.Series) -> bool:
        """`values` are indexed by participant. They must differ between participants only."""
        if self._is_longitudinal and name not in self._timed_names:
            return True
        by_participant = values.groupby(level=0)
        return bool(
            len(values) - by_participant.ngroups >= _MIN_CONSTANT_REPEATS
            and values.min() < values.max()
            and (by_participant.min() == by_participant.max()).all()
        )

    def _report_conflict(
        self, table: Table, measurement: Measurement, position: int, first_position: int
    ) -> None:
        """Record two values of one visit as a problem; once per table, since rows repeat whole."""
        self._log.record_column(table, measurement.log_name, "invalid")
        if id(table) in self._conflicting_tables:
            return
        self._conflicting_tables.add(id(table))
        row, first_row = measurement.values.index[[position, first_position]]
        other = f"row {first_row}" if first_row != row else "another column or table"
        message = (
            f"{table.describe_cell(measurement.column, row)} is a second value for the "
            f"participant, visit and item of {other}. Remove the duplicate, or distinguish it "
            "from the other scores by a column named date, month or visit, or state for OFF and "
            "ON exams."
        )
        if normalize_name(table.find_column("item")) == "item" and not table.find_column("value"):
            message += " A table with one row per item also needs a column named value."
        if not table.find_column("date") and (column := suggest_date_column(table)):
            message += (
                f" If {column} is the date of the visit, add to the configuration file:"
                f"{table.settings.format_yaml('columns', {'date': column})}".rstrip()
            )
        elif table.has_column("time") and not table.find_column("month"):
            message += (
                " If the column time counts from baseline, map it to its unit (month, years, weeks "
                "or days) in data.columns, as in {years: time}."
            )
        self._log.add_problem(InputError(message))


def _may_be_log_entry(table: Table, measurement: Measurement) -> bool:
    """Whether `measurement` may be from a repeating instrument such as a medication log."""
    is_treatment = get_column_definitions().get(measurement.name, {}).get("treatment")
    return table.has_column(redcap.INSTRUMENT) and bool(is_treatment or not measurement.is_standard)


def _select_states(
    measurement: Measurement, row_states: np.ndarray, visit_indices: np.ndarray
) -> np.ndarray:
    """Return the index in STATES of each value of `measurement`; -1 where it has no state."""
    if measurement.state:
        return np.full(len(row_states), STATES.index(measurement.state))
    if measurement.is_standard:
        if is_motor_exam(measurement.name):
            return np.where(row_states < 0, STATES.index("unknown"), row_states)
        return np.full(len(row_states), -1)
    # A row's state applies to all of a wide table's columns, but few of them depend on it.
    if measurement.label == measurement.column and (row_states >= 0).any():
        by_visit = pd.Series(measurement.values.to_numpy()).groupby(visit_indices)
        if (by_visit.min() == by_visit.max()).all():
            return np.full(len(row_states), -1)
    return row_states
