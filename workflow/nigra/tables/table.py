"""A user's table: text cells that are parsed one column at a time, with cell-level errors."""

import copy
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nigra.exceptions import InputError
from nigra.tables.columns.vocabulary import is_label
from nigra.tables.formats.cells import Cells
from nigra.tables.parsing.codes import build_code_translator
from nigra.tables.parsing.dates import EARLIEST_YEAR, is_day_first, parse_date
from nigra.tables.parsing.identifiers import select_key_converter
from nigra.tables.parsing.number_arrays import infer_decimal_mark, parse_common_numbers
from nigra.tables.parsing.numbers import is_missing, parse_number
from nigra.tables.parsing.text import normalize_name, normalize_whitespace
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings, normalize_code
from nigra.tables.source import Source

_TOTAL_ROWS = {"total", "totals", "grandtotal"}
_SUMMARY_ROWS = {*_TOTAL_ROWS, "sum", "mean", "average", "median"}
_SAMPLE_BLOCK_COUNT, _SAMPLE_BLOCK_ROWS = 5, 200
_BATCH_CELL_COUNT = 1 << 18
_NUMBER_BYTES = b"0123456789+-.,/# "
# What remains of exponents and missing-value markers without those bytes.
_NUMBER_LETTERS = re.compile(rb"(?:e|nan|na|null)*", re.IGNORECASE)

CellConverter = Callable[[str], str | None]


def convert_to_text(labels: pd.Series) -> pd.Series:
    """Convert categorical `labels` to the `str` dtype, much faster than `astype`."""
    return pd.Series(pa.array(labels).cast(pa.large_string()), labels.index, "str")


def _index_columns(columns: Sequence[str]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for position, name in enumerate(columns):
        positions.setdefault(normalize_name(name), []).append(position)
    return positions


def _concatenate_columns(body: pa.Table) -> pa.Array:
    chunks = [chunk for column in body.columns for chunk in column.chunks]
    return pa.concat_arrays(chunks or [pa.array([], pa.string())])


def _list_missing_numbers(codes: Mapping[float | str, str]) -> list[float]:
    return [code for code, meaning in codes.items() if not meaning and isinstance(code, float)]


def _find_code(cell: str, labels: Mapping[str, str], codes: Mapping[str, str]) -> str:
    """Return the key of `labels` that `cell` spells differently, or has as its label; else `cell`.

    `codes` has the code of each normalized label.
    """
    normalized = normalize_code(cell)
    if code := next((code for code in labels if normalize_code(code) == normalized), None):
        return code
    is_text = isinstance(normalized, str) and normalize_name(cell)
    return codes.get(normalize_name(cell), cell) if is_text else cell


class Table:
    """The text `cells` of the file `source`, interpreted under `settings`.

    Column names match regardless of case, spacing and punctuation. Each `read_` method returns a
    Series indexed by row number, which is all missing if the table lacks the column. Columns are
    dictionary-encoded, so each distinct cell is parsed once.

    The codes and missing codes of `settings` apply to every column but the key. A value with an
    SPSS or Stata label is read as its label in text, and as its code in numbers.

    Attributes
    ----------
    columns : the column names, in file order.
    headers : the same as the file spells them. They differ only after `rename_columns`.
    sheet : the worksheet's name, if the table is one of several in its workbook.
    key : the header of the identifier column.
    keys : that column, as from `read_labels`.
    index : the row numbers.
    """

    def __init__(
        self, source: Source, cells: Cells, settings: TableSettings = DEFAULT_SETTINGS
    ) -> None:
        self.source = source
        self.settings = replace(settings, file_name=source.name)
        self._value_labels = cells.value_labels
        self._value_codes: Mapping[int, Mapping[str, str]] = {}
        self._item: str | None = None
        self.sheet = cells.sheet
        self.columns = [" ".join(normalize_whitespace(name).split()) for name in cells.names]
        self.columns[cells.key_position] = self.columns[cells.key_position] or "(unnamed)"
        self.key = self.columns[cells.key_position]
        self.headers = list(self.columns)
        self._body = cells.body
        self._encoded: dict[int, tuple[NDArray[np.int32], pa.Array]] = {}
        self._selected_rows: NDArray[np.intp] | slice = slice(None)
        self.index = pd.Index(cells.rows, name="row")
        self._positions = _index_columns(self.columns)
        self.keys = self.read_labels(
            self.key, select_key_converter(self.key, self._encode_column(self.key)[1])
        )
        self._drop_rows_without_data()

    def __len__(self) -> int:
        return len(self.index)

    def has_column(self, name: str) -> bool:
        """Whether the table has a column that matches `name`."""
        return bool(name) and normalize_name(name) in self._positions

    def choose_column(self, *names: str) -> str:
        """Return the first of `names` that the table has, or else `names[0]`."""
        return next(filter(self.has_column, names), names[0])

    def find_column(self, name: str) -> str:
        """Return the header that means the standard column `name`; "" if the table has none."""
        return next(iter(self.settings.find_columns(self._identified_columns, name)), "")

    def get_unique_columns(self) -> list[str]:
        """Return the headers that are neither empty nor repeated."""
        return [name for name, count in Counter(self.columns).items() if name and count == 1]

    def get_levels(self, name: str, max_count: int) -> list[str]:
        """Return the distinct cells of the column `name`; an empty list if over `max_count`."""
        indices = np.flatnonzero(np.bincount(self._encode_column(name)[0]))
        if len(indices) > max_count:
            return []
        return self._decode_column(name, use_labels=True)[1].take(indices).to_pylist()

    def may_have_words(self, name: str) -> bool:
        """Whether a decoded cell of the column `name` may be neither a number nor a marker like NA.

        It only scans the column's bytes, which is far faster than `get_levels`.
        """
        if self.get_value_labels(name) or any(self._get_codes(name).values()):
            return True
        buffers = (chunk.buffers()[2] for chunk in self._body[self._get_position(name)].chunks)
        return not all(
            _NUMBER_LETTERS.fullmatch(bytes(data or b"").translate(None, _NUMBER_BYTES))
            for data in buffers
        )

    def get_value_labels(self, name: str) -> Mapping[str, str]:
        """Return the label of each coded value of the column `name`."""
        return self._value_labels.get(self._get_position(name), {})

    def is_blank(self, position: int) -> bool:
        """Whether the column at `position` has only empty cells."""
        return not pc.any(pc.match_substring_regex(self._body[position], r"\S")).as_py()

    def with_key(self, name: str) -> Table:
        """Return the same table with the column `name` as its key."""
        if name == self.key:
            return self
        table = copy.copy(self)
        table.key = name
        table.keys = table.read_labels(name)
        return table

    def rename_columns(self, columns: Sequence[str]) -> Table:
        """Return the same table with the names `columns`. An empty name hides its column."""
        table = self.with_settings(self.settings)
        table.key = columns[self.columns.index(self.key)]
        table.columns, table._positions = list(columns), _index_columns(columns)
        return table

    def with_settings(self, settings: TableSettings) -> Table:
        """Return the same table, interpreted under `settings`."""
        table = copy.copy(self)
        table.settings = settings
        vars(table).pop("_identified_columns", None)
        return table

    def with_value_labels(self, labels: Mapping[str, Mapping[str, str]]) -> Table:
        """Return the same table with `labels`: by column name, the label of each coded value.

        A cell may hold either the code or its label.
        """
        table = copy.copy(self)
        by_position = {self._get_position(name): dict(entry) for name, entry in labels.items()}
        table._value_labels = self._value_labels | by_position
        table._value_codes = {
            position: {normalize_name(label): code for code, label in entry.items()}
            for position, entry in by_position.items()
        }
        return table

    def with_derived_column(
        self, name: str, source_name: str, derive: Callable[[str], str]
    ) -> Table:
        """Return the table with a further column `name`: `derive` of each cell of `source_name`."""
        cells = self._body.column(self._get_position(source_name))
        distinct_cells = cells.unique()
        derived = pa.array(map(derive, distinct_cells.to_pylist()), pa.string())
        table = self.rename_columns([*self.columns, name])
        table.headers, table._encoded = [*self.headers, name], dict(self._encoded)
        table._body = self._body.append_column(
            str(len(self.columns)), derived.take(pc.index_in(cells, distinct_cells))
        )
        return table

    def mask_cells(self, pattern: str) -> Table:
        """Return the table with empty cells where `pattern` matches, except in the key column."""
        table, key_position = copy.copy(self), self._get_position(self.key)
        columns = self._body.columns
        for position, cells in enumerate(columns):
            distinct_cells = cells.unique()
            matches = distinct_cells.filter(pc.match_substring_regex(distinct_cells, pattern))
            if len(matches) and position != key_position:
                columns[position] = pc.if_else(pc.is_in(cells, matches), "", cells)
        table._body, table._encoded = pa.table(columns, self._body.column_names), {}
        return table

    def select_item(self, row_mask: pd.Series, item: str) -> Table:
        """Return the rows in `row_mask` of a long table, and apply the codes of `item` to them."""
        subset = self.select_rows(row_mask)
        subset._item = item
        return subset

    def transpose(self, header_column: str, records: Sequence[str]) -> Table:
        """Return one row for each of the columns `records`, with `header_column` as the header."""
        body = self._body.take(np.arange(len(self._body))[self._selected_rows])
        # Of columns that share a header, the first is taken.
        cells = [body[self.columns.index(name)].to_pylist() for name in records]
        fields = [list(records), *zip(*cells, strict=True)]
        columns = {str(index): pa.array(field, pa.string()) for index, field in enumerate(fields)}
        names = ["(sample)", *self.read_text(header_column)]
        transposed = _TransposedTable(
            self.source, Cells(names, 0, pa.table(columns), np.arange(len(records))), self.settings
        )
        transposed.source_rows = dict(zip(transposed.columns[1:], self.index, strict=True))
        transposed.decimal_mark = self.decimal_mark
        return transposed

    def select_rows(self, row_mask: pd.Series) -> Table:
        """Return a view of the table with only the rows where `row_mask` is true."""
        subset = copy.copy(self)
        subset._filter_rows(row_mask.to_numpy(bool))
        return subset

    def build_cell_error(self, name: str, row: int, problem: str) -> InputError:
        """Return an error about the cell in column `name` and row number `row`.

        `problem` follows the cell's text in the message, and should end with the remedy.
        """
        return InputError(f"{self.describe_cell(name, row)} {problem}.")

    def describe_cell(self, name: str, row: int) -> str:
        """Return the file, position and text of the cell in column `name` and row number `row`."""
        indices, distinct_cells = self._encode_column(name)
        cell = distinct_cells[indices[self.index.get_loc(row)]].as_py()
        return f"{self.source}, {self._describe_position(name, row)}: {cell[:60]!r}"

    def get_header(self, name: str) -> str:
        """Return the file's spelling of the column `name`."""
        return self.headers[self.columns.index(name)] if name in self.columns else name

    def _describe_position(self, name: str, row: int) -> str:
        sheet = f"sheet {self.sheet}, " if self.sheet else ""
        return f"{sheet}column {self.get_header(name)}, row {row}"

    def read_text(self, name: str, convert: CellConverter | None = None) -> pd.Series:
        """Return the column `name` as stripped text, with `convert` applied to non-empty cells.

        Only empty cells are missing, because a marker such as NA may be a unit.
        """
        indices, values = self._read_distinct_text(name, convert)
        return pd.Series(values.cast(pa.large_string()).take(indices), self.index, "str")

    def read_labels(self, name: str, convert: CellConverter | None = None) -> pd.Series:
        """As `read_text`, but categorical, for long tables with few distinct values."""
        indices, values = self._read_distinct_text(name, convert)
        categories = pd.Categorical(pd.Series(values, dtype="str"))
        labels = pd.Categorical.from_codes(
            categories.codes[indices], dtype=categories.dtype, validate=False
        )
        return pd.Series(labels, self.index, copy=False)

    def read_identifiers(self, unique: bool = False) -> pd.Series:
        """Return the key column as text. With `unique`, an empty or repeated key is an error."""
        identifiers = convert_to_text(self.keys)
        if unique and identifiers.isna().any():
            raise self.build_cell_error(
                self.key,
                identifiers.index[identifiers.isna()][0],
                "is empty in a row that has data. Add the identifier, or remove the row if it "
                "holds units or notes",
            )
        if unique and identifiers.duplicated().any():
            row = identifiers.index[identifiers.duplicated()][0]
            first_row = identifiers.index[identifiers == identifiers[row]][0]
            raise self.build_cell_error(
                self.key, row, f"is also in row {first_row}. Keep one row per participant"
            )
        return identifiers

    def read_codes(
        self, name: str, meanings: Mapping[Any, str | None], strict: bool = True
    ) -> pd.Series:
        """Return the column `name`, translated by `meanings`.

        An unknown code raises InputError if `strict`, and is otherwise missing.
        """
        return self.read_text(name, build_code_translator(meanings, strict))

    def read_categories(
        self, name: str, meanings: Mapping[str, str | None], template: Sequence[str]
    ) -> pd.Series:
        """As `read_codes`, but the error for an unknown code proposes a data.codes setting.

        `template` holds the meanings that it proposes: first for the code 1, then for any other.
        """
        translate = build_code_translator(dict.fromkeys(meanings, "known"))
        unknown = self.read_labels(
            name, lambda c: None if is_missing(c) or translate(c) else c
        ).dropna()
        if len(unknown):
            proposal = {
                cell: template[normalize_code(cell) != 1] for cell in sorted(unknown.unique())
            }
            choices = ", ".join(dict.fromkeys(filter(None, meanings.values())))
            raise InputError(
                f"{self.describe_cell(name, unknown.index[0])} is not a known code. State what "
                f"each code means: one of {choices}, or null for missing. The meanings below are "
                "only a template; correct them, and add them to the configuration file:"
                f"{self.settings.format_yaml('codes', {name: proposal})}".rstrip()
            )
        return self.read_codes(name, meanings)

    def read_numbers(
        self,
        name: str,
        missing_markers: Collection[str] = (),
        strict: bool = True,
        parse_label: Callable[[str], float | None] | None = None,
    ) -> pd.Series:
        """Return the column `name` as floats.

        `missing_markers` are additional upper-case markers of missing values. `parse_label` returns
        the number that other text means, or None. The remaining text raises InputError if `strict`,
        and is otherwise NaN.
        """
        indices, distinct_cells = self._decode_column(name, use_labels=False)
        values = parse_common_numbers(distinct_cells, self.decimal_mark)

        def parse_cell(cell: str) -> float:
            try:
                return parse_number(cell, lambda: self.decimal_mark)
            except ValueError:
                if parse_label and (number := parse_label(cell)) is not None:
                    return number
                if strict and cell.upper() not in missing_markers:
                    raise
                return np.nan

        other_indices = np.flatnonzero(np.isnan(values))
        values[other_indices] = self._convert_cells(name, parse_cell, other_indices, distinct_cells)
        # Missing codes that match only after parsing, such as 9,999.
        if codes := _list_missing_numbers(self._get_codes(name)):
            is_unchanged = pc.equal(distinct_cells, self._encode_column(name)[1])
            values[np.isin(values, codes) & np.asarray(is_unchanged)] = np.nan
        return pd.Series(values[indices], self.index, copy=False)

    def read_number_columns(
        self, names: Sequence[str]
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Read the columns `names` as `read_numbers` does without `strict`, but many at once.

        Returns an array of shape (len(names), n_rows), and a mask of the columns that are known to
        hold only numbers and missing values.
        """
        values, is_numeric = np.empty((len(names), len(self))), np.zeros(len(names), bool)
        indices_by_codes: dict[frozenset[float | str], list[int]] = {}
        for index, name in enumerate(names):
            codes = self._get_codes(name)
            if self.get_value_labels(name) or any(codes.values()) or not len(self):
                values[index] = self.read_numbers(name, strict=False)
            else:
                indices_by_codes.setdefault(frozenset(codes), []).append(index)
        batch_size = 1 + _BATCH_CELL_COUNT // max(len(self._body), 1)
        for missing_codes, indices in indices_by_codes.items():
            for batch in map(list, batched(indices, batch_size, strict=False)):
                positions = [self._get_position(names[index]) for index in batch]
                cells = _concatenate_columns(self._body.select(positions))
                numbers, is_text = (
                    array.reshape(len(batch), -1)[:, self._selected_rows]
                    for array in self._parse_cells(cells, dict.fromkeys(missing_codes, ""))
                )
                values[batch], is_numeric[batch] = numbers, ~is_text.any(axis=1)
        return values, is_numeric

    def read_dates(
        self, name: str, earliest_year: int = EARLIEST_YEAR, strict: bool = True
    ) -> pd.Series:
        """Return the column `name` as dates. Two-digit years are `earliest_year` or later.

        Text that is not a date raises InputError if `strict`, and is otherwise NaT.
        """
        indices, distinct_cells = self._decode_column(name, use_labels=False)
        day_first = is_day_first(distinct_cells.to_pylist())

        def parse_cell(cell: str) -> object:
            try:
                return None if is_missing(cell) else parse_date(cell, day_first, earliest_year)
            except ValueError:
                if strict:
                    raise
                return None

        dates = self._convert_cells(
            name, parse_cell, np.arange(len(distinct_cells)), distinct_cells
        )
        days = np.array(dates, "datetime64[D]")
        return pd.Series(days.astype("datetime64[ms]")[indices], self.index, copy=False)

    def _parse_cells(
        self, cells: pa.Array, missing_codes: Mapping[float | str, str]
    ) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Return `cells` as floats, and the mask of those that are neither numbers nor missing."""
        values = parse_common_numbers(cells, self.decimal_mark)
        is_text = np.isnan(values)
        others = cells.filter(is_text).dictionary_encode()
        other_values = np.full(len(others.dictionary), np.nan)
        is_other_text = np.zeros(len(other_values), bool)
        for index, cell in enumerate(map(normalize_whitespace, others.dictionary.to_pylist())):
            try:
                if not (missing_codes and normalize_code(cell) in missing_codes):
                    other_values[index] = parse_number(cell, lambda: self.decimal_mark)
            except ValueError:
                is_other_text[index] = True
        values[is_text] = other_values[others.indices]
        is_text[is_text] = is_other_text[others.indices]
        values[np.isin(values, _list_missing_numbers(missing_codes))] = np.nan
        return values, is_text

    def _filter_rows(self, row_mask: NDArray[np.bool_]) -> None:
        if not row_mask.all():
            self._selected_rows = np.arange(len(self._body))[self._selected_rows][row_mask]
            self.keys = self.keys[row_mask]
            self.index = self.keys.index

    def _get_position(self, name: str) -> int:
        positions = self._positions[normalize_name(name)]
        matches = [
            position for position in positions if self.columns[position] == name
        ] or positions
        if len(matches) > 1:
            raise InputError(
                f"{self.source} has two columns named {name}, numbers {matches[0] + 1} and "
                f"{matches[1] + 1}. Rename or remove one."
            )
        return matches[0]

    def _encode_column(self, name: str) -> tuple[NDArray[np.int32], pa.Array]:
        """Return each row's index into the distinct cells of the column `name`, and those cells."""
        if not self.has_column(name) or not len(self):
            return np.zeros(len(self), np.int32), pa.array([""])
        if (position := self._get_position(name)) not in self._encoded:
            chunks = self._body.column(position).dictionary_encode().chunks
            indices = np.concatenate([chunk.indices.to_numpy() for chunk in chunks])
            self._encoded[position] = indices, chunks[-1].dictionary
        indices, distinct_cells = self._encoded[position]
        return indices[self._selected_rows], distinct_cells

    def _get_codes(self, name: str) -> dict[float | str, str]:
        if name == self.key:
            return {}
        return self.settings.get_codes(name) | (
            self.settings.get_codes(self._item) if self._item else {}
        )

    def _decode_column(self, name: str, use_labels: bool) -> tuple[NDArray[np.int32], pa.Array]:
        """As `_encode_column`, after applying the settings' codes and the file's value labels."""
        indices, distinct_cells = self._encode_column(name)
        if not self.has_column(name):
            return indices, distinct_cells
        codes, labels = self._get_codes(name), self._value_labels.get(self._get_position(name), {})
        if not (codes or labels):
            return indices, distinct_cells

        value_codes = self._value_codes.get(self._get_position(name), {})

        def decode_cell(cell: str) -> str:
            if value_codes and cell not in labels:
                cell = _find_code(cell, labels, value_codes)
            label = labels.get(cell)
            for spelling in [cell] if label is None else [cell, label]:
                if (
                    meaning := codes.get(normalize_code(normalize_whitespace(spelling)))
                ) is not None:
                    return meaning
            if label and is_label("missing", label):
                return ""
            return label if label and use_labels else cell

        return indices, pa.array(map(decode_cell, distinct_cells.to_pylist()), pa.string())

    def _read_distinct_text(
        self, name: str, convert: CellConverter | None
    ) -> tuple[NDArray[np.int32], pa.Array]:
        indices, distinct_cells = self._decode_column(name, use_labels=True)
        # Printable ASCII without surrounding spaces needs no normalization.
        is_simple = pc.match_substring_regex(distinct_cells, "^[!-~]([ -~]*[!-~])?$")
        needs_conversion = pa.repeat(True, len(distinct_cells)) if convert else pc.invert(is_simple)
        values = self._convert_cells(
            name,
            lambda cell: convert(cell) if cell and convert else cell or None,
            np.flatnonzero(needs_conversion),
            distinct_cells,
        )
        return indices, pc.replace_with_mask(
            distinct_cells, needs_conversion, pa.array(values, pa.string())
        )

    def _convert_cells(
        self,
        name: str,
        convert: Callable[[str], Any],
        cell_indices: NDArray[np.intp],
        distinct_cells: pa.Array,
    ) -> list[Any]:
        """Apply `convert` at `cell_indices`. Errors are ignored in cells of unselected rows."""
        indices, _ = self._encode_column(name)
        values = []
        for cell_index, cell in zip(
            cell_indices, distinct_cells.take(cell_indices).to_pylist(), strict=True
        ):
            try:
                values.append(convert(normalize_whitespace(cell)))
            except ValueError as error:
                if len(rows := self.index[indices == cell_index]):
                    raise self.build_cell_error(name, rows[0], str(error)) from None
                values.append(None)
        return values

    @cached_property
    def _identified_columns(self) -> list[str]:
        return [column for column in self.columns if self.settings.identify_column(column)]

    def _iterate_sampled_cells(self) -> Iterator[pa.Array]:
        """Yield the cells in evenly spaced blocks of rows, for one batch of columns at a time."""
        step = max(len(self._body) // _SAMPLE_BLOCK_COUNT, _SAMPLE_BLOCK_ROWS)
        is_sampled = np.arange(len(self._body)) % step < _SAMPLE_BLOCK_ROWS
        batch_size = 1 + _BATCH_CELL_COUNT // max(int(is_sampled.sum()), 1)
        for positions in batched(range(self._body.num_columns), batch_size, strict=False):
            columns = self._body.select(positions)
            yield _concatenate_columns(columns if is_sampled.all() else columns.filter(is_sampled))

    @cached_property
    def decimal_mark(self) -> str | None:
        """The decimal mark that the table's numbers use, "." or ","; None if undetermined."""
        return infer_decimal_mark(self._iterate_sampled_cells())

    def _drop_rows_without_data(self) -> None:
        """Drop empty rows anywhere, and summary rows such as Total at the end of the table."""
        keys = self.keys
        is_dropped = keys.isna().to_numpy(copy=True)
        if is_dropped.any():
            cells = self._body.filter(is_dropped).columns
            is_blank = [
                pc.match_substring_regex(column, r"^[\s\x00`]*$").to_numpy() for column in cells
            ]
            is_dropped[is_dropped] = np.all(is_blank, axis=0)
        for position in range(len(keys) - 1, -1, -1):
            key, first_cell = normalize_name(str(keys.iloc[position])), self._body[0][position]
            # In a long table, "total" may be the name of an item.
            is_total = (
                normalize_name(first_cell.as_py()) in _TOTAL_ROWS
                and pc.sum(pc.equal(self._body[0], first_cell)).as_py() == 1
            )
            if not (is_dropped[position] or key in _SUMMARY_ROWS or is_total):
                break
            is_dropped[position] = True
        self._filter_rows(~is_dropped)


class _TransposedTable(Table):
    """Errors give the position in the file. `source_rows` has the row number of each column."""

    source_rows: dict[str, int]

    def _describe_position(self, name: str, row: int) -> str:
        record = f"column {self.keys[row]}"
        return f"{record}, row {self.source_rows[name]} ({name})" if name != self.key else record

    def _drop_rows_without_data(self) -> None:
        """Keep every row, since each is a column of the file."""
