"""Open a file or directory as the tables that together hold a cohort's visits."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from nigra.exceptions import InputError
from nigra.tables.columns.vocabulary import (
    get_column_definitions,
    identify_state,
    is_header,
    is_missing_label,
)
from nigra.tables.formats.cells import Cells
from nigra.tables.formats.header import MissingKeyColumnError
from nigra.tables.formats.workbook import open_worksheets, read_sheets
from nigra.tables.frames import read_frame
from nigra.tables.parsing.visit_labels import parse_visit_label
from nigra.tables.reader import read_table
from nigra.tables.settings import TableSettings
from nigra.tables.source import MAX_TABLE_BYTES, Source
from nigra.tables.table import Table
from nigra.tables.visits import redcap
from nigra.tables.visits.dictionary import (
    TYPE_HEADER,
    DataDictionary,
    apply_dictionary,
    read_dictionary,
)
from nigra.tables.visits.files import list_session_files, list_table_files
from nigra.tables.visits.read_log import ReadLog

type VisitSource = Path | str | pd.DataFrame

_MAX_STATE_LABELS = 12
_VISIT_TOKEN = (
    r"baseline|bl|(?:fu|follow[ _-]?up)[ _]?\d*"
    r"|(?:months?|m|years?|yr|y|weeks?|wk|visit|v|t)[ _]?\d+"
    r"|\d+[ _]?(?:months?|mo|m|years?|yrs?|y|weeks?|wk)"
)
_VISIT_HEADERS = [
    re.compile(rf"(?i)(?P<stem>.+?)[ _.(-]+(?P<visit>{_VISIT_TOKEN})\)?"),
    re.compile(rf"(?i)(?P<visit>{_VISIT_TOKEN})[ _.:-]+(?P<stem>.+)"),
]


@dataclass(frozen=True)
class VisitTable:
    """One `table` of a cohort.

    Attributes
    ----------
    exclusions : the reason, by column, for which the dictionary bars it from being an item.
    visit : the visit of all rows, where a worksheet's name or the headers state it; else "".
    """

    table: Table
    exclusions: Mapping[str, str] = field(default_factory=dict)
    visit: str = ""


def open_visit_tables(
    source: VisitSource, settings: TableSettings, log: ReadLog, split: bool = True
) -> list[VisitTable]:
    """Return the tables in `source`, a file, directory or DataFrame. `log` records problems.

    A table's dictionary is its JSON sidecar in a directory, else that of `settings`, else a
    worksheet of its workbook. With `split`, the tables pass through `split_by_visit`.
    """
    dictionary, parts = DataDictionary(), []
    if settings.dictionary:
        with log.collect_problem():
            dictionary = read_dictionary(settings.dictionary)
    with log.collect_problem():
        if isinstance(source, pd.DataFrame):
            parts = [prepare_table(read_frame(source, "visits", settings), dictionary)]
        elif Path(source).is_dir():
            parts = _open_directory(Path(source), settings, dictionary, log)
        else:
            parts = _open_file(Path(source), settings, dictionary, log)
    return [visit for part in parts for visit in split_by_visit(part)] if split else parts


def _open_directory(
    path: Path, settings: TableSettings, dictionary: DataDictionary, log: ReadLog
) -> list[VisitTable]:
    tables = []
    dictionary_path = Path(settings.dictionary).resolve() if settings.dictionary else None
    for file in list_table_files(path):
        if file.resolve() != dictionary_path:
            with log.collect_problem():
                sidecar = file.with_suffix(".json")
                tables += _open_file(
                    file,
                    settings,
                    read_dictionary(sidecar) if sidecar.is_file() else dictionary,
                    log,
                )
    if session_files := list_session_files(path):
        with log.collect_problem():
            tables.append(prepare_table(_read_session_files(session_files, settings), dictionary))
    if not (tables or log.problems):
        log.add_problem(
            InputError(
                f"{path} has no table. {log.setting} needs a file, a directory of tables, or a "
                "BIDS dataset with participants.tsv or a phenotype directory."
            )
        )
    return tables


def prepare_table(table: Table, dictionary: DataDictionary | None = None) -> VisitTable:
    """Apply `dictionary` and REDCap's conventions to `table`."""
    dictionary = dictionary or DataDictionary()
    table = redcap.restore_field_names(table, dictionary)
    if redcap.is_redcap_export(table):
        table = redcap.add_arm_column(redcap.select_record_key(table))
    if redcap.is_redcap_export(table) or dictionary.is_redcap or redcap.list_instruments(table):
        table = redcap.mask_missing_codes(table)
    table = _map_state_column(apply_dictionary(table, dictionary))
    exclusions = {
        column: entry.exclusion
        for column in table.columns
        if (entry := dictionary.find_field(column)) and entry.exclusion
    }
    visit = table.sheet if parse_visit_label(table.sheet).kind else ""
    return VisitTable(table, exclusions, visit)


def _map_state_column(table: Table) -> Table:
    """Return `table` with its only column of ON and OFF labels as the state, under any header."""
    settings = table.settings

    def has_state_labels(column: str) -> bool:
        labels = table.get_levels(column, _MAX_STATE_LABELS)
        states = {identify_state(label) for label in labels if not is_missing_label(label)}
        return None not in states and not states.isdisjoint({"on", "off"})

    if table.find_column("state") or table.find_column("value"):
        return table
    columns = [
        column
        for column in table.get_unique_columns()
        if not (settings.identify_column(column) or is_header("stimulation", column))
        and not (settings.is_ignored(column) or settings.is_feature(column))
        and has_state_labels(column)
    ]
    if len(columns) != 1:
        return table
    return table.with_settings(replace(settings, columns={**settings.columns, "state": columns}))


def _open_file(
    path: Path, settings: TableSettings, dictionary: DataDictionary, log: ReadLog
) -> list[VisitTable]:
    source = Source(path)
    sheet_count = _count_worksheets(source) if path.suffix.lower() == ".xlsx" else 0
    is_workbook = sheet_count > 1
    if is_workbook and not dictionary.fields:
        with suppress(InputError):
            dictionary = read_dictionary(path)
            log.add_note("The workbook's data dictionary is applied.")
            sheet_count -= 1
    specific_keys, all_keys = settings.get_participant_key_lists()
    # REDCap's record identifier may have any name, but is the first column of an export.
    redcap_keys = [
        name
        for entry in dictionary.fields[: dictionary.is_redcap]
        for name in (entry.name, entry.label)
    ]
    redcap_keys += [redcap.EVENT, redcap.INSTRUMENT, "Event Name", "Repeat Instrument"]
    for keys in (specific_keys, all_keys, list(filter(None, redcap_keys))):
        with suppress(MissingKeyColumnError):
            tables = _read_tables(source, keys, settings, is_workbook)
            break
    else:
        # This raises the error that proposes a setting.
        tables = [read_table(source, settings=settings)]
    if is_workbook and sheet_count > len(tables):
        log.add_note(
            f"Worksheets without identifiers, which are not read: {sheet_count - len(tables)}."
        )
    return [prepare_table(table, dictionary) for table in tables]


def _count_worksheets(source: Source) -> int:
    data = source.read_bytes(MAX_TABLE_BYTES)
    return len(open_worksheets(source, data)) if data.startswith(b"PK") else 0


def _read_tables(
    source: Source, keys: list[str], settings: TableSettings, is_workbook: bool
) -> list[Table]:
    if not is_workbook:
        return [read_table(source, keys, settings=settings)]
    sheets = read_sheets(source, source.read_bytes(MAX_TABLE_BYTES), keys, [TYPE_HEADER])
    tables = [Table(source, cells, settings) for cells in sheets]
    return [table for table in tables if len(table)] or tables[:1]


class _SessionTable(Table):
    """The rows of several sessions files. `origins` has each row's table and row number."""

    origins: list[tuple[Table, int]]

    def describe_cell(self, name: str, row: int) -> str:
        """Return the file, position and text of the cell in column `name` and row number `row`."""
        table, source_row = self.origins[row]
        return table.describe_cell(name, source_row)


def _read_session_files(paths: list[Path], settings: TableSettings) -> Table:
    """Concatenate the sessions files at `paths`, whose directories name the participants."""
    tables = [read_table(path, ["session_id"]) for path in paths]
    rows = pd.DataFrame(
        [
            dict(zip(columns, cells, strict=True)) | {"participant_id": path.parent.name}
            for path, table in zip(paths, tables, strict=True)
            for columns in [table.get_unique_columns()]
            for cells in zip(*(table.read_text(name).tolist() for name in columns), strict=True)
        ],
        dtype="str",
    )
    rows = rows.reindex(columns=rows.columns.union(["participant_id"], sort=False)).fillna("")
    body = pa.table({name: pa.array(cells.tolist(), pa.string()) for name, cells in rows.items()})
    names = list(rows.columns)
    cells = Cells(names, names.index("participant_id"), body, np.arange(len(rows)))
    merged = _SessionTable(
        Source(paths[0].parents[1] / "sub-*/sub-*_sessions.tsv"), cells, settings
    )
    merged.origins = [(table, row) for table in tables for row in table.index]
    return merged


def split_by_visit(part: VisitTable) -> list[VisitTable]:
    """Split a table with one row per participant and headers such as moca_bl and moca_m12."""
    table = part.table
    if table.find_column("visit") or table.find_column("month") or table.keys.duplicated().any():
        return [part]
    matches = {
        column: match
        for column in table.get_unique_columns()
        if column != table.key and not table.settings.is_ignored(column)
        if (match := next(filter(None, (form.fullmatch(column) for form in _VISIT_HEADERS)), None))
    }
    visits = {column: match["visit"].casefold() for column, match in matches.items()}
    names = pd.Series(
        {
            column: table.settings.identify_column(match["stem"])
            for column, match in matches.items()
        },
        dtype="str",
    )
    # A repeated standard score shows that the tokens are visits, unlike those of walk_6m, walk_10m.
    repeated_names = names[names.duplicated(keep=False)].dropna()
    definitions = get_column_definitions()
    if not any({"score", "maximum"} & definitions[name].keys() for name in repeated_names):
        return [part]
    known_visits = {visits[column] for column in names.dropna().index}
    visits = {column: visit for column, visit in visits.items() if visit in known_visits}

    def select_visit(visit: str) -> VisitTable:
        columns = [
            (matches[column]["stem"] if column in visits else column)
            if column == table.key or visits.get(column, "") == visit
            else ""
            for column in table.columns
        ]
        exclusions = {
            name: part.exclusions[column]
            for column, name in zip(table.columns, columns, strict=True)
            if column in part.exclusions
        }
        return replace(
            part, table=table.rename_columns(columns), exclusions=exclusions, visit=visit
        )

    return [select_visit(visit) for visit in dict.fromkeys(["", *visits.values()])]
