"""Read Excel workbooks (xlsx)."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from nigra.exceptions import InputError
from nigra.tables.formats.cells import Cells, format_cell
from nigra.tables.formats.header import MAX_HEADER_ROW, Header, MissingKeyColumnError, find_header
from nigra.tables.parsing.text import normalize_name, remove_unprintable
from nigra.tables.source import Source, check_size

_MAX_CELLS = 50_000_000
# For a sheet with less than a byte of XML a cell. A filled cell takes about thirty.
_MAX_SPARSE_CELLS = 2_000_000
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
_FILLED_CELL = re.compile(rb'[<:]c r="([A-Z]{1,3})(\d{1,9})"[^<>/]*><(?!/)')


def read_workbook(
    source: Source, data: bytes, keys: Sequence[str], sheet_pattern: str = ""
) -> Cells:
    """Return the cells of the worksheet that has one of `keys`, in `data`, the bytes of `source`.

    Several such worksheets are an error, unless `sheet_pattern` is given. Then the largest whose
    normalized name matches that regular expression is read, or else the largest of all.
    """
    sheets = read_sheets(source, data, keys)
    if sheet_pattern:
        sheets = [
            max(
                sheets,
                key=lambda cells: (
                    bool(re.search(sheet_pattern, normalize_name(cells.sheet))),
                    sum(map(bool, cells.names)) * (len(cells.rows) + 1),
                ),
            )
        ]
    if len(sheets) > 1:
        raise InputError(
            f"{source} has a {keys[0]} column on several sheets "
            f"({', '.join(cells.sheet for cells in sheets)}). "
            "Save the required sheet as a separate file."
        )
    return replace(sheets[0], sheet="")


def read_sheets(
    source: Source, data: bytes, keys: Sequence[str], excluded_keys: Sequence[str] = ()
) -> list[Cells]:
    """Return each worksheet in `data` that has one of `keys` and none of `excluded_keys`."""
    candidates, searched_rows = {}, []
    for name, worksheet in open_worksheets(source, data).items():
        rows = read_worksheet_rows(worksheet)
        if excluded_keys and find_header(rows[:MAX_HEADER_ROW], excluded_keys):
            continue
        searched_rows += rows[:MAX_HEADER_ROW]
        if header := find_header(rows[:MAX_HEADER_ROW], keys):
            _fill_merged_cells(rows, worksheet, header.row + 1)
            candidates[name] = header, rows
    # A data dictionary has the key too, in a column that lists another sheet's header.
    headers = {name: set(rows[header.row]) - {""} for name, (header, rows) in candidates.items()}
    for name, (header, rows) in list(candidates.items()):
        key_values = {row[header.key_position] for row in rows}
        if any(len(key_values & names) > 1 for other, names in headers.items() if other != name):
            del candidates[name]
    if not candidates:
        raise MissingKeyColumnError(source, keys, searched_rows)
    return [_build_cells(name, header, rows) for name, (header, rows) in candidates.items()]


def _fill_merged_cells(rows: list[list[str]], worksheet: CalamineSheet, first_row: int) -> None:
    """Copy each cell from `first_row` on that is merged across rows into all of those rows."""
    for (top, left), (bottom, right) in worksheet.merged_cell_ranges:
        if left == right and first_row <= top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _build_cells(sheet: str, header: Header, rows: list[list[str]]) -> Cells:
    names, body = rows[header.row], rows[header.row + 1 :]
    columns = {str(i): pa.array([row[i] for row in body], pa.string()) for i in range(len(names))}
    row_numbers = np.arange(len(body)) + header.row + 2
    return Cells(names, header.key_position, pa.table(columns), row_numbers, sheet=sheet)


def open_worksheets(source: Source, data: bytes) -> dict[str, CalamineSheet]:
    """Return the worksheets in `data`, the bytes of `source`, by name."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(source, sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                if member.filename.startswith("xl/worksheets/"):
                    _check_extent(source, archive, member)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        worksheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=True)
            for name in workbook.sheet_names
        }
    except (zipfile.BadZipFile, zlib.error, CalamineError) as error:
        raise InputError(
            f"{source} cannot be read as a workbook ({remove_unprintable(str(error))}). Save it "
            "again as xlsx or CSV."
        ) from error
    for worksheet in worksheets.values():
        _check_cell_count(source, (worksheet.total_height + 1) * (worksheet.total_width + 1))
    return worksheets


def read_worksheet_rows(worksheet: CalamineSheet, row_count: int | None = None) -> list[list[str]]:
    """Return the first `row_count` rows of `worksheet` as text; by default, all of them."""
    rows = worksheet.to_python(skip_empty_area=False, nrows=row_count)
    return [list(map(format_cell, row)) for row in rows]


def _check_extent(source: Source, archive: zipfile.ZipFile, worksheet: zipfile.ZipInfo) -> None:
    """Reject a huge used range: Calamine allocates all of it, and aborts the process on failure."""
    with archive.open(worksheet) as file:
        declared_area = _compute_area(_LAST_CELL.findall(xml_prefix := file.read(4096)))
        _check_cell_count(source, min(declared_area, worksheet.file_size))
        if declared_area > (max_area := max(worksheet.file_size, _MAX_SPARSE_CELLS)):
            # Formatted empty cells extend the declared range, but Calamine does not allocate them.
            filled_cells = _FILLED_CELL.findall(xml_prefix + file.read(worksheet.file_size))
            if _compute_area(filled_cells) > max_area:
                column, row = (part.decode() for part in _get_last_cell(filled_cells))
                raise InputError(
                    f"{source} has a nearly empty sheet that extends to column {column} and row "
                    f"{row}. Delete the stray cells there, or save the table as CSV."
                )


def _check_cell_count(source: Source, cell_count: int) -> None:
    if cell_count > _MAX_CELLS:
        raise InputError(f"{source} has a sheet of over {_MAX_CELLS:,} cells. Save it as CSV.")


def _get_last_cell(cells: list[tuple[bytes, bytes]]) -> tuple[bytes, ...]:
    """Return the last column and row of (letters, digits) `cells`. A longer name sorts later."""
    return tuple(
        max(coordinates, key=lambda n: (len(n), n)) for coordinates in zip(*cells, strict=True)
    )


def _compute_area(cells: list[tuple[bytes, bytes]]) -> int:
    column, row = _get_last_cell(cells) or (b"", b"0")
    return int(row) * sum((code - 64) * 26**exponent for exponent, code in enumerate(column[::-1]))
