"""Load a cohort's visits from a custom table or from imported feature tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from nigra.core.data_origin import SIMULATION_MARKER
from nigra.exceptions import InputError
from nigra.progression.inputs.custom_visits import (
    build_custom_visits,
    pivot_feature_tables,
    read_groups,
)
from nigra.progression.inputs.items import build_cohort_visits
from nigra.progression.inputs.visits import CUSTOM_COHORT, Visits
from nigra.tables.columns.unused import UnusedColumn
from nigra.tables.columns.vocabulary import PATIENT, get_score_names
from nigra.tables.parsing.identifiers import match_identifiers
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings
from nigra.tables.store import read_features
from nigra.tables.table import Table
from nigra.tables.visits.files import get_directory
from nigra.tables.visits.item_names import find_non_symptoms
from nigra.tables.visits.read_log import PROGRESSION_SETTING, ReadLog, raise_problems
from nigra.tables.visits.reader import read_visit_data
from nigra.tables.visits.sources import VisitTable, open_visit_tables, prepare_table, split_by_visit
from nigra.tables.visits.values.measurements import is_long_table


@dataclass(frozen=True)
class ProgressionCohort:
    """The input of the analysis.

    Attributes
    ----------
    groups : the diagnostic group by participant, including participants without any visit.
    visits : the item values.
    notes : messages for the user about how the input was interpreted.
    unused_columns : the columns and items of a custom table that were ignored.
    is_simulated : whether a download is simulated. None for a custom table without a marker.
    excluded_items : the items of `visits` that fitting leaves out, with the reason.
    """

    groups: pd.Series
    visits: Visits
    notes: list[str] = field(default_factory=list)
    unused_columns: list[UnusedColumn] = field(default_factory=list)
    is_simulated: bool | None = None
    excluded_items: dict[str, str] = field(default_factory=dict)


def read_custom_cohort(
    path: Path | str,
    participants_path: Path | str | None = None,
    settings: TableSettings = DEFAULT_SETTINGS,
) -> ProgressionCohort:
    """Read the visits table at `path`, with the header mappings and codes of `settings`.

    `participants_path` is the participants feature table, which may supply the groups.
    """
    log, listed = ReadLog(PROGRESSION_SETTING), None
    if participants_path and len(participants := read_features(participants_path, CUSTOM_COHORT)):
        listed = participants.set_index("participant")
    cohort = _read_parts(open_visit_tables(path, settings, log), listed, log)
    is_marked = (get_directory(Path(path)) / SIMULATION_MARKER).exists()
    return replace(cohort, is_simulated=is_marked or None)


def build_custom_cohort(
    table: Table, declared_groups: pd.Series | None = None
) -> ProgressionCohort:
    """Parse and validate the visits `table`. `declared_groups` are those of data.participants."""
    listed = None if declared_groups is None else declared_groups.to_frame("group")
    return _read_parts(split_by_visit(prepare_table(table)), listed, ReadLog(PROGRESSION_SETTING))


def _read_parts(
    parts: list[VisitTable], listed: pd.DataFrame | None, log: ReadLog
) -> ProgressionCohort:
    """A long table lists its items explicitly, so they keep their names and all are analyzed."""
    groups, is_long = None, len(parts) == 1 and is_long_table(parts[0].table)
    if is_long:
        with log.collect_problem():
            table = parts[0].table
            groups, notes, header = read_groups(table, None if listed is None else listed["group"])
            log.notes += notes
            log.record_column(table, header, "demographic", "group")
    data = read_visit_data(parts, log, listed, keep_item_names=is_long, groups=groups)
    raise_problems(log.problems)
    if data is None or data.values.empty:
        raise InputError(
            f"{parts[0].table.source} has no values. Add one row per visit with a column per "
            "item, or one row per participant, month and item."
        )
    groups = data.participants["group"]
    if listed is not None and not is_long and not (listed["group"] == PATIENT).all():
        matches = match_identifiers(groups.index, listed.index)
        groups = groups.index.to_series().map(matches).map(listed["group"]).astype("str")
    visits = build_custom_visits(data.visits, data.values, data.score_names, groups)
    excluded_items = {} if is_long else find_non_symptoms(visits.values.columns)
    return ProgressionCohort(
        groups, visits, log.notes, log.unused_columns, excluded_items=excluded_items
    )


def read_imported_cohort(
    name: str,
    participants_path: Path | str,
    items_path: Path | str,
    scores_path: Path | str,
    is_simulated: bool | None = None,
    requested_items: Sequence[str] = (),
) -> ProgressionCohort:
    """Read the cohort `name`, and pass it to `build_imported_cohort` with `is_simulated`.

    `participants_path`, `items_path` and `scores_path` are the parquet files of its feature tables.
    `requested_items` is passed on too.
    """
    tables = (read_features(path, name) for path in (participants_path, items_path, scores_path))
    return build_imported_cohort(
        name, *tables, is_simulated=is_simulated, requested_items=requested_items
    )


def build_imported_cohort(
    name: str,
    participants: pd.DataFrame,
    items: pd.DataFrame,
    scores: pd.DataFrame,
    *,
    is_simulated: bool | None,
    requested_items: Sequence[str] = (),
) -> ProgressionCohort:
    """Compute the paper's items for the download `name`, or collect those of a custom cohort.

    `participants`, `items` and `scores` are its rows of the feature tables, and `is_simulated`
    is the origin of its download. `requested_items` is as for `build_cohort_visits`.
    """
    features = {"participants": participants, "items": items, "scores": scores}
    groups = participants.set_index("participant")["group"]
    if name != CUSTOM_COHORT:
        visits = build_cohort_visits(features, name, requested_items)
        return ProgressionCohort(groups, visits, is_simulated=is_simulated)
    values = pivot_feature_tables(items, scores)
    visits = build_custom_visits(scores, values, get_score_names(), groups)
    excluded_items = find_non_symptoms(visits.values.columns)
    return ProgressionCohort(
        groups, visits, is_simulated=is_simulated, excluded_items=excluded_items
    )
