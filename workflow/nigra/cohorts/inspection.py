"""Read a custom cohort's tables without the workflow, and report on them instead of failing."""

import re
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from nigra.cohorts.custom import SCORES_SETTING, read_custom_tables
from nigra.cohorts.registry import FeatureTables
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings, merge_values
from nigra.tables.store import conform_to_schema
from nigra.tables.visits.read_log import ColumnUsage, ReadLog
from nigra.tables.visits.sources import VisitTable
from nigra.tables.visits.suggestions import suggest_standard_name

# A block that `TableSettings.format_yaml` put in a message.
_YAML_BLOCK = re.compile(r"^data:\n(?: .*\n?)+", re.MULTILINE)


@dataclass(frozen=True)
class CohortInspection:
    """The result of `inspect_custom_cohort`.

    Attributes
    ----------
    problems : every error that would stop the import, with its position and remedy.
    columns : the role of every column.
    notes : how the tables were interpreted.
    suggested_settings : unverified settings for the section `data`, which the user must review.
    features : the feature tables, as far as they could be read; None if nothing could.
    """

    problems: list[str]
    columns: list[ColumnUsage]
    notes: list[str]
    suggested_settings: dict[str, Any]
    features: FeatureTables | None


def inspect_custom_cohort(
    participants_path: Path | str | None,
    scores_path: Path | str | None,
    settings: TableSettings = DEFAULT_SETTINGS,
    setting: str = SCORES_SETTING,
) -> CohortInspection:
    """Read data.participants at `participants_path`, and the visits at `scores_path`.

    Either may be None. `setting` names the visits table: data.scores or progression.visits.
    """
    cohort = read_custom_tables(participants_path, scores_path, settings, setting)
    used_names = {usage.name for log in cohort.logs for usage in log.columns}
    for log, parts in zip(cohort.logs, cohort.parts, strict=True):
        _suggest_columns(parts, log, used_names)
    problems = [problem for log in cohort.logs for problem in log.problems]
    # Of the alternatives in a message, the first is the most likely.
    blocks = filter(None, map(_YAML_BLOCK.search, problems))
    suggestions = [log.suggested_settings for log in cohort.logs]
    suggestions += [yaml.safe_load(block[0])["data"] for block in blocks]
    features = {name: conform_to_schema(name, table) for name, table in cohort.features.items()}
    return CohortInspection(
        problems,
        [usage for log in cohort.logs for usage in log.columns],
        [note for log in cohort.logs for note in log.notes],
        reduce(merge_values, suggestions, {}),
        features or None,
    )


def _suggest_columns(parts: list[VisitTable], log: ReadLog, used_names: set[str]) -> None:
    """Suggest a standard name for a column if it is the only one to resemble that name."""
    headers = {
        usage.column
        for usage in log.columns
        if usage.role in ("item", "participant_level", "invalid")
        or usage.detail in ("text", "name not recognised")
    }
    candidates: dict[str, set[str]] = {}
    for part in parts:
        table = part.table
        for column in table.get_unique_columns():
            if table.get_header(column) in headers and not table.settings.identify_column(column):
                name = suggest_standard_name(table, column, used_names)
                candidates.setdefault(name, set()).add(column)
    for name, columns in candidates.items():
        if name and len(columns) == 1:
            log.suggest_setting("columns", {name: columns.pop()})
