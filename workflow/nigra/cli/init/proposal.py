"""Turn the recognized inputs into the entries of a configuration."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from nigra.cli.console import format_count
from nigra.cli.init.directories import Inventory, survey_path
from nigra.cli.init.document import ConfigDocument, Entry
from nigra.cli.init.tables import ClinicalTable, TableAssignment, assign_tables
from nigra.cohorts.lipids.inspection import LipidExportSummary
from nigra.core.config_schema import DEFAULTS_PATH, load_config_file
from nigra.resources import ROOT
from nigra.tables.columns.vocabulary import get_score_names, identify_column
from nigra.tables.settings import merge_values
from nigra.tables.visits.files import is_bids_dataset

_REVIEW_COMMENTS = {
    "columns": "is this the column's meaning?",
    "codes": "guessed; see your codebook",
    "missing_codes": "do these values mean missing?",
}
_NAMED_ROLES = ("identifier", "time", "state", "demographic", "score")


def propose_config(
    paths: Sequence[Path], working_directory: Path
) -> tuple[ConfigDocument, dict[Path, str]]:
    """Return a configuration for the absolute `paths`, and the reason for each file not used.

    A path below `working_directory` is written relative to it.
    """
    inventory = Inventory()
    for path in paths:
        survey_path(path, working_directory, inventory)
    assignment = assign_tables(list(dict.fromkeys(inventory.tables)))
    document, skipped = ConfigDocument(), inventory.skipped | assignment.skipped
    for setting, path, description in dict.fromkeys(inventory.inputs):
        if used_path := document.get_value(setting):
            skipped[path] = f"{description}, but {setting} is {used_path}."
        else:
            document.entries.append(Entry(tuple(setting.split(".")), path, description))
    document.entries += _build_table_entries(assignment)
    if assignment.lipids:
        document.entries += _build_lipid_entries(*assignment.lipids, assignment)
    document.entries = [
        entry._replace(value=format_path(entry.value, working_directory))
        if isinstance(entry.value, Path)
        else entry
        for entry in document.entries
    ]
    for table in filter(None, [assignment.participants, assignment.scores]):
        document.notes += _describe_columns(table)
    document.notes += [
        f"Not used: {format_path(path, working_directory)}. {reason}"
        for path, reason in skipped.items()
    ]
    document.notes.append(f"Every setting, with its default: {ROOT / DEFAULTS_PATH}")
    return document, skipped


def format_path(path: Path, working_directory: Path) -> str:
    """Return the absolute `path` relative to `working_directory` if it is below that."""
    if not path.is_relative_to(working_directory):
        return str(path)
    # A leading ~ would be expanded.
    text = str(path.relative_to(working_directory))
    return f"./{text}" if text.startswith("~") else text


def _build_table_entries(assignment: TableAssignment) -> Iterator[Entry]:
    if table := assignment.scores:
        counts = [
            format_count(table.count_rows("participants"), "participant"),
            format_count(table.count_rows("scores"), "visit"),
        ]
        comment = f"Clinical data: {', '.join(counts)}"
        is_joined = table.path.is_dir() and not is_bids_dataset(table.path)
        if is_joined:
            comment += ". Are all tables in this directory of one cohort?"
        yield Entry(("data", "scores"), table.path, comment, needs_review=is_joined)
    if table := assignment.participants:
        comment = f"Demographics of {format_count(table.count_rows('participants'), 'participant')}"
        yield Entry(("data", "participants"), table.path, comment)
    if assignment.dictionary:
        yield Entry(("data", "dictionary"), assignment.dictionary, "What the codes mean")
    view_names: set[str] = set()
    for table in assignment.views:
        name = table.path.stem
        while name in view_names:
            name += "_"
        view_names.add(name)
        comment = "one row a participant; is it a kind of measurement to cluster on?"
        yield Entry(("fusion", "views", name), table.path, comment, needs_review=True)
    tables = list(filter(None, [assignment.participants, assignment.scores, *assignment.views]))
    evidence = {column: text for table in tables for column, text in table.code_evidence.items()}
    proposals: dict[str, Any] = reduce(merge_values, (t.proposed_settings for t in tables), {})
    for setting, value in proposals.items():
        comment = _REVIEW_COMMENTS.get(setting, "proposed from the table's content")
        if isinstance(value, Mapping):
            for key, entry in value.items():
                detail = f" ({evidence[key]})" if setting == "codes" and key in evidence else ""
                yield Entry(("data", setting, key), entry, comment + detail, needs_review=True)
        elif value:
            yield Entry(("data", setting), value, comment, needs_review=True)


def _build_lipid_entries(
    path: Path, summary: LipidExportSummary, assignment: TableAssignment
) -> Iterator[Entry]:
    counts = f"{summary.species_count} species in {format_count(summary.sample_count, 'sample')}"
    yield Entry(("lipids", "table"), path, f"Lipids ({summary.format_name}): {counts}")
    fields = summary.numeric_fields
    if samples := assignment.lipid_samples:
        yield Entry(("lipids", "samples"), samples.path, "The samples' clinical values")
        yield Entry(
            ("lipids", "sample_column"), samples.sample_column, "Matches the export's sample names"
        )
        fields = samples.numeric_columns
    defaults = load_config_file(ROOT / DEFAULTS_PATH)["lipids"]["outcomes"]
    if fields and set(defaults).isdisjoint(map(identify_column, fields)):
        scores = [name for name in fields if identify_column(name) in get_score_names()]
        others = [name for name in fields if not identify_column(name)]
        if outcomes := scores or others[:1]:
            comment = f"which to predict, of {', '.join(fields)}?"
            yield Entry(("lipids", "outcomes"), outcomes, comment, needs_review=True)


def _describe_columns(table: ClinicalTable) -> list[str]:
    usages = dict.fromkeys(
        (usage.column, usage.name)
        for usage in table.inspection.columns
        if usage.role in _NAMED_ROLES
    )
    return [
        f"How {table.path.name} is read (data.columns and data.ignored_columns change it):",
        *(f"  {column} -> {name}" for column, name in usages),
        "",
    ]
