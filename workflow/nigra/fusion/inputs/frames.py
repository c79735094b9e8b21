"""View sources from in-memory DataFrames, with the validation that files get."""

import logging
from collections.abc import Mapping

import pandas as pd

from nigra.core.containers import CohortData
from nigra.exceptions import InputError
from nigra.fusion.inputs.feature_tables import FEATURE_TABLE_NAMES
from nigra.fusion.inputs.sources import ViewSources
from nigra.tables.columns.unused import describe_unused_columns, list_unused_columns
from nigra.tables.frames import read_frame
from nigra.tables.participants import DEMOGRAPHICS, find_demographic_column, read_participants
from nigra.tables.settings import TableSettings
from nigra.tables.store import conform_to_schema

logger = logging.getLogger(__name__)

type ViewData = Mapping[str, pd.DataFrame] | CohortData
type ParticipantData = pd.DataFrame | CohortData | None


def read_view_sources(
    views: ViewData, participants: ParticipantData, settings: TableSettings
) -> ViewSources:
    """Return the sources for `views` and `participants`, the arguments of `BiotypeClustering.fit`.

    `settings` give the meanings of the DataFrames' columns and codes.
    """
    if isinstance(views, CohortData):
        if participants is not None:
            raise InputError(
                "participants must be None if views is a CohortData, which has a participants "
                "table. To add custom views, pass them as views and the CohortData as participants."
            )
        views, participants = {}, views
    elif not isinstance(views, Mapping):
        raise InputError(
            f"views must be a CohortData or a mapping of view names to DataFrames, but is a "
            f"{type(views).__name__}. For a single view, pass {{'name': frame}}."
        )
    tables = {}
    for name, frame in views.items():
        if not isinstance(name, str) or not name:
            raise InputError(
                f"View names must be non-empty strings, but views has the key {name!r}."
            )
        tables[name] = read_frame(frame, f"views[{name!r}]", settings)
    if participants is None:
        return ViewSources({}, tables)
    if isinstance(participants, CohortData):
        return ViewSources(_select_features(participants), tables, None, participants.is_simulated)
    return ViewSources({"participants": _read_participant_frame(participants, settings)}, tables)


def _select_features(cohort: CohortData) -> dict[str, pd.DataFrame]:
    """Return the feature tables that the workflow gives to fusion."""
    if not (cohort.participants["cohort"] == "ppmi").any():
        has_visits = (cohort.scores["cohort"] == "own").any()
        names = ["participants", "scores", "items"] if has_visits else ["participants"]
        return {name: cohort.tables[name] for name in names}
    # Beside PPMI, PDBP only serves to replicate progression.
    tables = {name: cohort.tables[name] for name in FEATURE_TABLE_NAMES if name != "items"}
    return {name: rows[rows["cohort"] != "pdbp"] for name, rows in tables.items()}


def _read_participant_frame(frame: pd.DataFrame, settings: TableSettings) -> pd.DataFrame:
    table = read_frame(frame, "participants", settings)
    rows, group_column = read_participants(table)
    used = [find_demographic_column(table, name) for name in DEMOGRAPHICS]
    used.append(group_column.name if group_column else "")
    for line in describe_unused_columns(list_unused_columns(table, "participants", used)):
        logger.warning(line)
    # ComBat encodes its covariates by dtype, so they must have those of the workflow's file.
    return conform_to_schema("participants", rows)
