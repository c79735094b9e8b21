"""The cells of an export as rows of text, for layouts that are not one table under a header."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import islice

import pandas as pd

from nigra.exceptions import InputError
from nigra.tables.formats.delimited import decode_text
from nigra.tables.formats.workbook import open_worksheets, read_worksheet_rows
from nigra.tables.parsing.text import normalize_name, normalize_whitespace
from nigra.tables.source import Source

type Rows = list[list[str]]

_SEPARATORS = "\t,;|"
# The format is detected from this much of a file. Lines that start with # are not counted, since
# LipidSearch writes one for each sample above its header.
_HEAD_ROW_COUNT, _HEAD_BYTES = 200, 1 << 21
_MAX_WORKSHEET_HEAD_ROW_COUNT = 5000
_MAX_HEADER_LENGTH = 80
_LINE_BREAK = re.compile(r"\r\n?|\n")
# MS-DIAL writes a whole spectrum into one cell.
csv.field_size_limit(1 << 27)


@dataclass(frozen=True)
class Worksheet:
    """A worksheet of the workbook `source`, or a text file under one candidate separator.

    Attributes
    ----------
    name : the worksheet's name; empty for a text file.
    head : the first rows.
    read_rows : returns all rows. If its argument is true, no cell continues over a line break.
    """

    source: Source
    name: str
    head: Rows
    read_rows: Callable[[bool], Rows]

    def __str__(self) -> str:
        return f"{self.source}, sheet {self.name}" if self.name else str(self.source)

    @cached_property
    def _normalized_head(self) -> list[str]:
        """Each row of `head` as its normalized cells, each on a separate line."""
        normalize = cache(normalize_name)
        return [
            "\n".join(
                normalize(cell)
                for cell in row
                if len(cell) < _MAX_HEADER_LENGTH and not cell[:1].isdigit()
            )
            for row in self.head
        ]

    def find_header_row(self, *patterns: str) -> int | None:
        """Return the index of the first row in which each of `patterns` matches a whole cell.

        The patterns apply to normalized names, without case, spaces and punctuation.
        """
        expressions = [re.compile(f"^(?:{pattern})$", re.MULTILINE) for pattern in patterns]
        matches = (
            index
            for index, names in enumerate(self._normalized_head)
            if all(expression.search(names) for expression in expressions)
        )
        return next(matches, None)

    def read_grid(self, header_row: int) -> pd.DataFrame:
        """Return all cells, as wide as the row at index `header_row`, indexed by row number.

        Raises InputError if a row with data below the header has another number of cells.
        """
        rows = self.read_rows(False)
        width = max(len(trim_row(row)) for row in rows[: header_row + 1])
        for number, row in enumerate(rows[header_row + 1 :], header_row + 2):
            is_ragged = len(row) < width or any(map(str.strip, row[width:]))
            if is_ragged and not self.name and len(trim_row(row)) > 1:
                raise InputError(
                    f"{self}, row {number}: the header has {width} cells and this row has "
                    f"{len(row)}. If the file is truncated, export it again; otherwise quote the "
                    "cells that contain the separator."
                )
        return build_grid(enumerate(rows, 1), width)


def open_export(source: Source, data: bytes) -> list[Worksheet]:
    """Return the worksheets in `data`, the bytes of `source`; for text, one for each separator."""
    if data.startswith(b"PK\x03\x04"):
        worksheets = []
        for name, worksheet in open_worksheets(source, data).items():
            head = read_worksheet_rows(worksheet, _HEAD_ROW_COUNT)
            if head and head[-1][0].startswith("#"):
                head = _take_head(read_worksheet_rows(worksheet, _MAX_WORKSHEET_HEAD_ROW_COUNT))
            read_rows = partial(lambda sheet, _: read_worksheet_rows(sheet), worksheet)
            worksheets.append(Worksheet(source, name, head, read_rows))
        return worksheets
    head_text = decode_text(data[:_HEAD_BYTES])[0]
    return [
        Worksheet(
            source,
            "",
            _take_head(_parse_csv(head_text, separator)),
            partial(_read_text_rows, data, separator),
        )
        for separator in _SEPARATORS
        if separator in head_text
    ]


def build_grid(numbered_rows: Iterable[tuple[int, Sequence[str]]], width: int) -> pd.DataFrame:
    """Return the rows as a frame of `width` columns, indexed by their numbers."""
    rows = {number: [*row[:width], *[""] * (width - len(row))] for number, row in numbered_rows}
    return pd.DataFrame(list(rows.values()), list(rows), range(width), dtype=object)


def trim_row(row: Sequence[str]) -> Sequence[str]:
    """Return `row` without its trailing empty cells."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return row[:end]


def clean_cells(cells: pd.Series) -> pd.Series:
    """Return `cells` with each run of whitespace as one space, and none at either end."""
    return cells.map(lambda cell: " ".join(normalize_whitespace(cell).split())).astype(object)


def find_column(header: pd.Series, patterns: str | Sequence[str]) -> int | None:
    """Return the label of the cell of `header` whose normalized name matches the first pattern."""
    names = {label: normalize_name(name) for label, name in header.items()}
    matches = (
        label
        for pattern in ([patterns] if isinstance(patterns, str) else patterns)
        for label, name in names.items()
        if re.fullmatch(pattern, name)
    )
    return next(matches, None)


def _take_head(rows: Iterable[list[str]]) -> Rows:
    head: Rows = []
    remaining_count = _HEAD_ROW_COUNT
    for row in islice(rows, _MAX_WORKSHEET_HEAD_ROW_COUNT):
        head.append(row)
        remaining_count -= not (row and row[0].startswith("#"))
        if not remaining_count:
            break
    return head


def _split_lines(text: str, separator: str) -> Iterator[list[str]]:
    for line in _LINE_BREAK.split(text):
        if '"' in line:
            yield next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        else:
            yield line.split(separator)


def _parse_csv(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _read_text_rows(data: bytes, separator: str, is_line_based: bool) -> Rows:
    text = decode_text(data)[0].rstrip("\0\x1a")
    return list((_split_lines if is_line_based else _parse_csv)(text, separator))
