"""Read an in-memory DataFrame as a user's table, with the same validation as a file."""

from collections.abc import Iterable, Sequence
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_float_dtype, is_integer_dtype, is_scalar

from nigra.exceptions import InputError
from nigra.tables.formats.cells import Cells, format_cell
from nigra.tables.formats.header import find_header
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings
from nigra.tables.source import Source
from nigra.tables.table import Table

_MAX_EXACT_INTEGER = 2.0**53
_BATCH_CELL_COUNT = 1 << 18


def read_frame(
    frame: pd.DataFrame,
    name: str,
    settings: TableSettings = DEFAULT_SETTINGS,
    keys: Sequence[str] | None = None,
) -> Table:
    """Convert `frame` to the `Table` that `read_table` returns for a file with the same cells.

    Parameters
    ----------
    frame : the data, which is not modified. Each named level of its index counts as a column.
    name : the argument's name, such as "visits". It replaces the file name in errors and settings.
    settings : the meanings of the columns and codes.
    keys : the accepted names of the identifier column, as in `read_table`.

    Returns
    -------
    A table whose row numbers are positions from 0, as in `frame.iloc`. Numbers round-trip exactly.
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{name} must be a pandas DataFrame, but is a {type(frame).__name__}.")
    if frame.columns.nlevels > 1:
        raise InputError(f"{name} has a MultiIndex as its columns. Flatten it to one level.")
    columns = _list_columns(frame)
    headers = _format_headers(columns)
    key_position = _find_key_position(headers, name, settings, keys)
    body = pa.table(_format_columns(columns), list(map(str, range(len(columns)))))
    cells = Cells(headers, key_position, body, np.arange(len(frame)))
    table = Table(Source(Path(name)), cells, settings)
    # Decimal commas in text cells must not turn the float 1.125 into 1125.
    if table.decimal_mark == "," and any(map(_has_fractional_numbers, columns)):
        table.decimal_mark = None
    return table


def restore_identifier_dtype[T: pd.Series | pd.DataFrame](
    result: T, inputs: Iterable[object], settings: TableSettings
) -> T:
    """Return `result` with integer participants if all the DataFrames among `inputs` have them.

    Identifiers are strings internally, and would not align with the caller's integers. `result`
    has them in the column `participant`, or else in its index. `settings` are as in `read_frame`.
    """
    frames = list(inputs)
    if not frames or not all(_has_integer_identifiers(frame, settings) for frame in frames):
        return result
    if isinstance(result, pd.DataFrame) and "participant" in result:
        return result.astype({"participant": np.int64})
    return result.set_axis(result.index.astype(np.int64))


def _has_integer_identifiers(frame: object, settings: TableSettings) -> bool:
    if not isinstance(frame, pd.DataFrame):
        return False
    columns = _list_columns(frame)
    position = _find_key_position(_format_headers(columns), "The table", settings, None)
    return is_integer_dtype(columns[position])


def _format_headers(columns: list[pd.Series]) -> list[str]:
    return ["" if column.name is None else format_cell(column.name) for column in columns]


def _list_columns(frame: pd.DataFrame) -> list[pd.Series]:
    """Return the named index levels that no column duplicates, then the columns."""
    columns = [column for _, column in frame.items()]
    levels = (
        frame.index.get_level_values(number).to_series()
        for number, level_name in enumerate(frame.index.names)
        if level_name is not None
    )
    return [
        level
        for level in levels
        if not any(c.name == level.name and c.array.equals(level.array) for c in columns)
    ] + columns


def _find_key_position(
    headers: list[str], name: str, settings: TableSettings, keys: Sequence[str] | None
) -> int:
    key_lists = settings.get_participant_key_lists() if keys is None else [keys]
    for key_names in key_lists:
        if header := find_header([headers], key_names):
            return header.key_position
    expected = next(iter(key_lists[0]), "participant")
    raise InputError(
        f"{name} has no column or index level named {expected} (its first columns are "
        f"{headers[:6]}). Give that name to the column or index that holds the identifiers."
    )


def _format_columns(columns: list[pd.Series]) -> list[pa.Array]:
    """As `_format_column` of each. Float64 columns are converted in batches, for wide frames."""
    float_indices = [index for index, column in enumerate(columns) if column.dtype == np.float64]
    formatted, row_count = {}, len(columns[0])
    for batch in batched(float_indices, 1 + _BATCH_CELL_COUNT // max(row_count, 1), strict=False):
        cells = _format_floats(np.concatenate([columns[index].to_numpy() for index in batch]))
        for number, index in enumerate(batch):
            # The copy gives the column its own buffer.
            formatted[index] = pa.concat_arrays([cells.slice(number * row_count, row_count)])
    return [
        formatted[index] if index in formatted else _format_column(column)
        for index, column in enumerate(columns)
    ]


def _format_column(column: pd.Series) -> pa.Array:
    """Convert `column` to text cells. A missing value of any type becomes an empty cell."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if is_float_dtype(column):
        dtype = np.float32 if column.dtype.itemsize == 4 else np.float64
        return _format_floats(column.to_numpy(dtype, na_value=np.nan))
    if is_integer_dtype(column) or isinstance(column.dtype, pd.StringDtype):
        return pa.array(column).cast(pa.string()).fill_null("")
    cells = ("" if is_scalar(value) and pd.isna(value) else format_cell(value) for value in column)
    return pa.array(cells, pa.string())


def _format_floats(values: np.ndarray) -> pa.Array:
    """Write the shortest exact decimals. Integers, which may be identifiers, have no exponent."""
    is_integer = (values == np.trunc(values)) & (abs(values) <= _MAX_EXACT_INTEGER)
    integers = pa.array(np.where(is_integer, values, 0).astype(np.int64)).cast(pa.string())
    decimals = pa.array(values, from_pandas=True).cast(pa.string())
    return pc.if_else(is_integer, integers, decimals).fill_null("")


def _has_fractional_numbers(column: pd.Series) -> bool:
    return any(not isinstance(value, str) and "." in format_cell(value) for value in column)
