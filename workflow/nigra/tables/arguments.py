"""Validation of estimator arguments that have one row for each scan or sample.

In every function, `name` is the argument's name in error messages.
"""

from collections import Counter
from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigra.exceptions import InputError
from nigra.tables.formats.cells import format_cell


def align_rows(table: pd.DataFrame, name: str, rows: pd.Index | int) -> pd.DataFrame:
    """Return `table` with string column names, and with the index `rows`.

    If `rows` is an index, `table` is matched by label and must have each label once. If it is a
    row count, `table` is matched by position. A named Series counts as a table of one column.
    """
    if isinstance(table, pd.Series) and table.name is not None:
        table = table.to_frame()
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"{name} must be a pandas DataFrame, but is a {type(table).__name__}.")
    table = table.set_axis(table.columns.map(str), axis="columns")
    if len(duplicates := table.columns[table.columns.duplicated()]):
        raise InputError(f"{name} has several columns named {duplicates[0]}. Keep one.")
    if isinstance(rows, int):
        _check_row_count(len(table), name, rows)
        return table.reset_index(drop=True)
    if len(duplicates := table.index[table.index.duplicated()]):
        raise InputError(f"The index of {name} has {duplicates[0]} several times. Keep one row.")
    if len(missing_labels := rows[~rows.isin(table.index)]):
        raise InputError(
            f"The index of {name} lacks {len(missing_labels)} of the {len(rows)} samples, such as "
            f"{missing_labels[:3].tolist()}. Add their rows, with NaN for missing values."
        )
    return table.reindex(rows)


def check_row_order(**arguments: object) -> None:
    """Raise InputError if two pandas `arguments` have the same index labels in different orders.

    They are matched by position, which would contradict their labels.
    """
    indexes = {
        name: value.index
        for name, value in arguments.items()
        if isinstance(value, pd.Series | pd.DataFrame)
    }
    for (name, index), (other_name, other_index) in combinations(indexes.items(), 2):
        if not index.equals(other_index) and Counter(index) == Counter(other_index):
            raise InputError(
                f"{name} and {other_name} have the same index labels in different orders, but rows "
                "are matched by position. Put both in the order of the scans."
            )


def convert_numbers(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return `table` as floats. Raises InputError unless each cell is missing or finite."""
    if not len(table.columns):
        raise InputError(f"{name} has no columns.")
    columns = {}
    for column, cells in table.items():
        values = pd.to_numeric(cells.astype(object), errors="coerce").astype(float)
        if len(invalid := cells[cells.notna() & ~np.isfinite(values)]):
            raise InputError(
                f"{name} has {invalid.tolist()[0]!r} in row {invalid.index[0]} of {column}, which "
                "is not a finite number. Use NaN for a missing value."
            )
        columns[column] = values
    return pd.DataFrame(columns)


def convert_labels(
    labels: pd.Series, name: str, translate: Callable[[str], str | None], examples: str
) -> pd.Series:
    """Return `labels` after `translate`; missing values stay missing.

    Raises InputError, which suggests `examples`, for a label that `translate` maps to None.
    """
    translations = {label: translate(str(label)) for label in labels.dropna().unique()}
    if invalid := [str(label) for label, translation in translations.items() if not translation]:
        raise InputError(
            f"{name} has the unrecognized labels {invalid[:5]}. Use labels such as {examples}."
        )
    return labels.astype(object).map(translations).astype("str")


def read_identifiers(identifiers: ArrayLike, name: str, row_count: int) -> pd.Series:
    """Return the `row_count` `identifiers` as strings. Raises InputError if one is missing."""
    values = np.asarray(identifiers, object)
    if values.ndim != 1:
        raise InputError(f"{name} must be one-dimensional, but has the shape {values.shape}.")
    _check_row_count(len(values), name, row_count)
    texts = pd.Series(
        ["" if pd.isna(value) else format_cell(value) for value in values], dtype="str"
    )
    texts = texts.str.strip()
    if len(positions := np.flatnonzero(texts == "")):
        raise InputError(f"{name} has no identifier at the positions {positions[:5].tolist()}.")
    return texts


def _check_row_count(actual_count: int, name: str, expected_count: int) -> None:
    if actual_count != expected_count:
        raise InputError(
            f"{name} has {actual_count} rows, but there are {expected_count} scans or samples."
        )
