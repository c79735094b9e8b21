"""Read each table of `nigra init`, and choose the setting that it belongs to."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from nigra.cli.init.evidence import collect_code_evidence
from nigra.cohorts.inspection import CohortInspection, inspect_custom_cohort
from nigra.cohorts.lipids.inspection import LipidExportSummary, inspect_lipid_export
from nigra.exceptions import InputError
from nigra.tables.reader import read_table
from nigra.tables.settings import TableSettings, merge_values
from nigra.tables.visits.dictionary import is_dictionary
from nigra.tables.visits.files import list_table_files

# Settings for the identifier reveal the columns, whose settings reveal the codes.
_MAX_INSPECTION_ROUNDS = 3
_MEASUREMENT_ROLES = ("score", "item", "participant_level")
# The fraction of a lipid export's samples that its clinical table must name.
_MIN_SAMPLE_OVERLAP = 0.5


@dataclass(frozen=True)
class ClinicalTable:
    """The `inspection` of the table at `path`, once its `proposed_settings` are applied.

    `code_evidence` says, by column, what the table's values show about the proposed codes.
    """

    path: Path
    inspection: CohortInspection
    proposed_settings: dict[str, Any]
    code_evidence: dict[str, str]

    def count_columns(self, *roles: str) -> int:
        """Return the number of columns that have one of `roles`."""
        return sum(usage.role in roles for usage in self.inspection.columns)

    def count_rows(self, table_name: str) -> int:
        """Return the number of rows of the feature table `table_name`."""
        return len(self.inspection.features[table_name]) if self.inspection.features else 0

    @property
    def participant_ids(self) -> set[str]:
        """The identifiers of the participants that could be read."""
        features = self.inspection.features
        return set(features["participants"]["participant"]) if features else set()

    @property
    def has_data(self) -> bool:
        """Whether any column is a demographic or a measurement, valid or not."""
        return bool(self.count_columns("demographic", "invalid", *_MEASUREMENT_ROLES))

    @property
    def is_longitudinal(self) -> bool:
        """Whether some participant has several visits."""
        features = self.inspection.features
        return bool(features and features["scores"]["participant"].duplicated().any())


class SampleTable(NamedTuple):
    """The table at `path` names a lipid export's samples in `sample_column`."""

    path: Path
    sample_column: str
    numeric_columns: list[str]


@dataclass
class TableAssignment:
    """The tables of each setting. `skipped` has the reason for each of the others."""

    dictionary: Path | None
    lipids: tuple[Path, LipidExportSummary] | None
    lipid_samples: SampleTable | None
    scores: ClinicalTable | None
    participants: ClinicalTable | None
    views: list[ClinicalTable]
    skipped: dict[Path, str]


def assign_tables(paths: Sequence[Path]) -> TableAssignment:
    """Return which of `paths`, files or BIDS datasets, goes to which setting.

    Several tables of visits are joined by naming their directory, unless that holds other tables.
    """
    result = TableAssignment(None, None, None, None, None, [], {})
    clinical_paths = [path for path in paths if not _assign_by_format(path, result)]
    settings = TableSettings(dictionary=str(result.dictionary) if result.dictionary else None)
    tables = []
    for path in clinical_paths:
        if result.lipids and not result.lipid_samples:
            result.lipid_samples = _match_sample_table(path, result.lipids[1].sample_names)
        table = inspect_table(path, settings)
        is_sample_table = result.lipid_samples and result.lipid_samples.path == path
        if is_sample_table and not table.is_longitudinal:
            continue
        if table.has_data:
            tables.append(table)
        else:
            result.skipped[path] = next(iter(table.inspection.problems), "No column is usable.")
    has_several = len(_select_score_tables(tables)) > 1
    if has_several and (directory := _find_exclusive_directory(tables, result.dictionary)):
        result.scores = inspect_table(directory, settings)
    else:
        _assign_clinical_tables(tables, settings, result)
    return result


def inspect_table(
    path: Path, settings: TableSettings, setting: str = "data.scores"
) -> ClinicalTable:
    """Inspect `path` as `setting`, adding the reader's proposals to `settings` until stable."""
    participants, scores = (path, None) if setting == "data.participants" else (None, path)
    proposals: dict[str, Any] = {}
    for _ in range(_MAX_INSPECTION_ROUNDS):
        inspection = inspect_custom_cohort(participants, scores, replace(settings, **proposals))
        merged = merge_values(proposals, inspection.suggested_settings)
        if merged == proposals:
            break
        proposals = merged
    evidence = collect_code_evidence(inspection, proposals.get("codes", {}))
    for column in (column for column, result in evidence.items() if result.is_reversed):
        meanings = proposals["codes"][column]
        proposals["codes"][column] = dict(zip(meanings, reversed(meanings.values()), strict=True))
        inspection = inspect_custom_cohort(participants, scores, replace(settings, **proposals))
    texts = {column: result.text for column, result in evidence.items()}
    return ClinicalTable(path, inspection, proposals, texts)


def _assign_by_format(path: Path, result: TableAssignment) -> bool:
    """Assign `path` if it is a dictionary or a lipid export, and return whether it is."""
    if path.is_dir():
        return False
    try:
        summary = inspect_lipid_export(path)
    except InputError as error:
        result.skipped[path] = str(error)
        return True
    if summary:
        if result.lipids:
            result.skipped[path] = f"A second lipid export; lipids.table is {result.lipids[0]}."
        result.lipids = result.lipids or (path, summary)
    elif _is_dictionary_only(path):
        if result.dictionary:
            result.skipped[path] = f"A second dictionary; data.dictionary is {result.dictionary}."
        result.dictionary = result.dictionary or path
    else:
        return False
    return True


def _match_sample_table(path: Path, sample_names: Sequence[str]) -> SampleTable | None:
    """Return the table at `path` if one of its columns has most of `sample_names`.

    A measurement such as a duration can hold the names 1, 2, 3, so numbers must not repeat.
    """
    with suppress(InputError):
        table = read_table(path, keys=[])
        overlaps = {}
        for header in table.get_unique_columns():
            cells = table.read_text(header)
            names = cells[cells.isin(sample_names)]
            is_repeated = names.str.isdecimal().all() and not names.is_unique
            overlaps[header] = 0 if is_repeated else names.nunique()
        column = max(overlaps, key=overlaps.__getitem__, default=None)
        if column and overlaps[column] >= _MIN_SAMPLE_OVERLAP * len(sample_names):
            numeric_columns = [
                name
                for name in overlaps
                if name != column and table.read_numbers(name, strict=False).nunique() > 2
            ]
            return SampleTable(path, column, numeric_columns)
    return None


def _assign_clinical_tables(
    tables: list[ClinicalTable], settings: TableSettings, result: TableAssignment
) -> None:
    result.scores = next(iter(_select_score_tables(tables)), None)
    for table in tables:
        measurement_count = table.count_columns(*_MEASUREMENT_ROLES)
        if table is result.scores:
            continue
        if table.is_longitudinal or (table.path.is_dir() and measurement_count):
            result.skipped[table.path] = (
                "A second table of visits. To join several, put them in a directory of their own "
                "and give that directory."
            )
        elif _are_disjoint(table, result.scores):
            result.skipped[table.path] = (
                "It shares no participant identifier with the table of visits. If it is another "
                "cohort, run nigra init on it with --directory; if not, make the identifiers match."
            )
        elif table.count_columns("demographic") > measurement_count and not result.participants:
            path = table.path / "participants.tsv" if table.path.is_dir() else table.path
            result.participants = inspect_table(path, settings, "data.participants")
        elif measurement_count:
            result.views.append(table)
        else:
            result.skipped[table.path] = "A second table of participants."


def _are_disjoint(table: ClinicalTable, other: ClinicalTable | None) -> bool:
    """Whether both tables have participants, and none in common."""
    identifiers, other_identifiers = table.participant_ids, other.participant_ids if other else ()
    return bool(identifiers and other_identifiers and identifiers.isdisjoint(other_identifiers))


def _select_score_tables(tables: Sequence[ClinicalTable]) -> list[ClinicalTable]:
    """Return the candidates for data.scores, the best first."""
    candidates = [
        table for table in tables if table.is_longitudinal or table.count_columns("score")
    ]
    if (
        not candidates
        and len(tables) == 1
        and tables[0].count_columns("invalid", *_MEASUREMENT_ROLES)
    ):
        return list(tables)
    return sorted(
        candidates,
        key=lambda table: (
            table.is_longitudinal,
            table.count_columns("score"),
            table.count_rows("scores"),
        ),
        reverse=True,
    )


def _find_exclusive_directory(
    tables: Sequence[ClinicalTable], dictionary: Path | None
) -> Path | None:
    """Return the directory that holds all `tables` and, but for `dictionary`, no other table."""
    directory = tables[0].path.parent
    paths = set(list_table_files(directory)) - {dictionary}
    return directory if paths == {table.path for table in tables} else None


def _is_dictionary_only(path: Path) -> bool:
    """A workbook may hold both a dictionary and the data."""
    return is_dictionary(path) and not inspect_table(path, TableSettings()).has_data
