"""Read delimited text files, detecting the separator and the encoding."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from bs4 import UnicodeDammit
from pyarrow import csv as arrow_csv

from nigra.exceptions import InputError
from nigra.tables.formats.cells import Cells
from nigra.tables.formats.header import MAX_HEADER_ROW, Header, MissingKeyColumnError, find_header
from nigra.tables.source import Source

_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_SEPARATORS = ",\t;|"
# Each block adds one chunk to every column, so a wide table needs larger blocks.
_BLOCK_BYTES_PER_COLUMN, _BLOCK_BYTES_RANGE = 1 << 13, (1 << 22, 1 << 30)
# Titles and notes are short, so the search for the header skips most rows of a very wide table.
_MIN_SEARCHED_LINES, _MAX_SEARCHED_LENGTH = 10, 1 << 21
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# Before a separator, the backslash is the last character of a cell and the quote ends it.
_ESCAPED_QUOTE = re.compile(r'\\"(?![,;\t|\r\n]|\Z)')
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_SAMPLE_LENGTH, _MAX_CONTROL_FRACTION = 1 << 16, 0.02
_UNCLOSED_QUOTE = "a quotation mark is never closed"
_REMEDY = (
    "If the file is truncated, download it again; otherwise remove any notes below the table, "
    "and quote the cells that contain the separator."
)


class _Layout(NamedTuple):
    header: Header
    separator: str
    names: list[str]
    lines_above_data: list[str]


def read_delimited(source: Source, data: bytes, keys: Sequence[str]) -> Cells:
    """Return the cells of `data`, the bytes of `source`, below the header with one of `keys`."""
    text, encoding = decode_text(data)
    _reject_binary(source, text)
    layout = _find_layout(source, text, keys)
    preamble, separator = "".join(layout.lines_above_data), layout.separator
    if len(preamble) == len(text):
        data, encoding = f"{preamble}\n\n".encode(), "utf-8"
    elif f"{separator} " in layout.lines_above_data[-1]:
        data, encoding = re.sub(f'(?<=[{separator}]) +"', '"', text).encode(), "utf-8"
    has_backslash_quote = "\\" in text and '\\"' in text
    uses_escapes = has_backslash_quote and bool(_ESCAPED_QUOTE.search(text))
    del text
    # A backslash before a quote may escape it or end the cell: try the more likely one first.
    if has_backslash_quote:
        with suppress(InputError):
            return _parse_rows(source, data, encoding, layout, uses_escapes)
    return _parse_rows(source, data, encoding, layout, has_backslash_quote and not uses_escapes)


def decode_text(data: bytes) -> tuple[str, str]:
    """Return `data` as text, and the name of its encoding."""
    decoded = UnicodeDammit(data, user_encodings=_ENCODINGS)
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def _reject_binary(source: Source, text: str) -> None:
    """Raise before any later message can quote the content. NUL padding at the end is allowed."""
    sample = text[:_SAMPLE_LENGTH].rstrip("\0\r\n")
    if len(_CONTROL_CHARACTER.findall(sample)) > max(1, _MAX_CONTROL_FRACTION * len(sample)):
        raise InputError(
            f"{source} is binary or compressed, in a format that is not supported. Save it as CSV "
            "in UTF-8, xlsx, parquet, or an SPSS, Stata or SAS data file."
        )


def _find_layout(source: Source, text: str, keys: Sequence[str]) -> _Layout:
    """Try each separator, and return the one that gives the best header."""
    lines: list[str] = []
    for line in islice(_LINE.finditer(text), MAX_HEADER_ROW):
        if len(lines) >= _MIN_SEARCHED_LINES and line.start() > _MAX_SEARCHED_LENGTH:
            break
        lines.append(line[0])
    candidates, searched_rows = [], []
    for separator in [
        character for character in _SEPARATORS if any(character in line for line in lines)
    ] or ",":
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows, end_lines = [], []
        with suppress(csv.Error):
            for row in reader:
                rows.append(row)
                end_lines.append(reader.line_num)
        searched_rows += rows
        if header := find_header(rows, keys):
            # Some programs end every data row, but not the header, with a separator.
            names, first_data_row = rows[header.row], [*rows, []][header.row + 1]
            if not any(cell.strip() for cell in first_data_row[len(names) :]):
                names = names + [""] * (len(first_data_row) - len(names))
            candidates.append(_Layout(header, separator, names, lines[: end_lines[header.row]]))
    if not candidates:
        raise MissingKeyColumnError(source, keys, searched_rows)
    return min(candidates)


def _parse_rows(
    source: Source, data: bytes, encoding: str, layout: _Layout, uses_escapes: bool
) -> Cells:
    positions = [str(position) for position in range(len(layout.names))]
    skipped_line_count, first_row = len(layout.lines_above_data), layout.header.row + 2
    ragged_rows: list[arrow_csv.InvalidRow] = []
    blank_row_indices: list[int] = []

    def handle_invalid_row(row: arrow_csv.InvalidRow) -> str:
        if row.text.strip(f' \t\0\x1a"`{layout.separator}'):
            ragged_rows.append(row)
            return "error"
        blank_row_indices.append(row.number - skipped_line_count - 1)
        return "skip"

    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=positions,
                skip_rows=skipped_line_count,
                encoding=encoding,
                use_threads=False,
                block_size=int(
                    np.clip(_BLOCK_BYTES_PER_COLUMN * len(positions), *_BLOCK_BYTES_RANGE)
                ),
            ),
            arrow_csv.ParseOptions(
                delimiter=layout.separator,
                escape_char="\\" if uses_escapes else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=handle_invalid_row,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(positions, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid as error:
        problem = (
            f"row {first_row + ragged_rows[0].number - skipped_line_count - 1}: the header has "
            f"{len(positions)} cells and this row has {ragged_rows[0].actual_columns}"
            if ragged_rows
            else _UNCLOSED_QUOTE
        )
        raise InputError(f"{source}, {problem}. {_REMEDY}") from error
    rows = np.delete(np.arange(len(table) + len(blank_row_indices)), blank_row_indices) + first_row
    # Arrow reads an unclosed quote to the end of the file, which would hide the rows after it.
    last_cell = table.columns[-1][-1].as_py().replace('"', '""') if len(table) else ""
    endings = (f'{start}"{last_cell}'.encode(encoding) for start in layout.separator + "\n")
    if len(table) and any(map(data.endswith, endings)):
        raise InputError(f"{source}, row {rows[-1]}: {_UNCLOSED_QUOTE}. {_REMEDY}")
    return Cells(layout.names, layout.header.key_position, table, rows)
