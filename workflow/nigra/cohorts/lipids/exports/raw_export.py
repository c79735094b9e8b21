"""The format-independent content of an export, before any sample or species is excluded."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from nigra.array_types import BoolArray, FloatArray
from nigra.exceptions import InputError
from nigra.resources import load_yaml
from nigra.tables.formats.cells import Cells
from nigra.tables.parsing.text import normalize_name
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings
from nigra.tables.source import Source
from nigra.tables.table import Table

NOT_A_LIPID_REASON = "not a lipid"
# A quantity is preferred only if it has this fraction of the values of the most complete one.
_MIN_COMPLETENESS = 0.9


@dataclass(frozen=True)
class ReadOptions:
    """The config keys lipids.quantity and lipids.sample_column, and the user's other settings.

    `class_overrides` is the lipid class by casefolded species name.
    """

    quantity: str | None = None
    sample_column: str | None = None
    class_overrides: Mapping[str, str] = field(default_factory=dict)
    settings: TableSettings = DEFAULT_SETTINGS


@dataclass(frozen=True)
class RawExport:
    """One quantity of each feature (a peak, transition or analyte) in each record (an injection).

    Attributes
    ----------
    format_name, quantity : the names of the format, and of the columns or worksheet that was read.
    features : the column `name`; optionally `adduct`, the vendor's `lipid_class`, and the `reason`
        for which the vendor's annotation excludes the feature. Absent text is empty.
    sample_names : each record's sample; replicates repeat it.
    fields : the records' annotations as text, indexed from 0.
    cells : the values as text, of shape (n_features, n_records).
    describe_position : given the indices of a feature and a record, returns the cell's position.
    unused_columns : the reason for which each other column or worksheet is not read.
    is_undetected : where the vendor flags a value as below the detection limit or invalid.
    detection_limits : the limit of each cell, or NaN.
    may_have_codes : whether people write the format, and so may use codes such as 999.
    """

    format_name: str
    quantity: str
    features: pd.DataFrame
    sample_names: Sequence[str]
    fields: pd.DataFrame
    cells: NDArray[np.object_]
    describe_position: Callable[[int, int], str]
    unused_columns: Mapping[str, str] = field(default_factory=dict)
    is_undetected: BoolArray | None = None
    detection_limits: FloatArray | None = None
    may_have_codes: bool = False


def get_format_patterns(name: str) -> Any:
    """Return the entry `name` of resources/lipid_exports.yaml."""
    return load_yaml("lipid_exports.yaml")[name]


def matches_export_pattern(pattern_name: str, text: str) -> bool:
    """Return whether all of `text` matches that top-level pattern of lipid_exports.yaml."""
    return bool(re.fullmatch(get_format_patterns(pattern_name), text, re.IGNORECASE))


def parse_numbers(cells: NDArray[np.object_], source: Source) -> FloatArray:
    """Return the text `cells` of `source` as floats, with NaN where a cell is not a number."""
    if not cells.size:
        return np.empty(cells.shape)
    # As one column, all cells share the decimal mark and the table reader's vectorized parser.
    body = pa.table({"0": pa.repeat("key", cells.size), "1": pa.array(cells.ravel(), pa.string())})
    table = Table(source, Cells(["key", "value"], 0, body, np.arange(cells.size)))
    return np.array(table.read_numbers("value", strict=False)).reshape(cells.shape)


def select_quantity(
    quantities: Sequence[str],
    preferences: Sequence[str],
    count_values: Callable[[str], int],
    requested: str | None,
    source: object,
) -> str:
    """Return the one of `quantities` that is read.

    Parameters
    ----------
    quantities : the names of the measures in the file `source`.
    preferences : patterns on their normalized names, the preferred first.
    count_values : returns the number of positive values of a quantity. An optional step that was
        not run, such as calibration, leaves its columns empty or zero.
    requested : the config key lipids.quantity, which overrides the preferences.
    """
    if requested:
        preferences = [re.escape(normalize_name(requested))]
    candidates = [
        quantity
        for pattern in preferences
        for quantity in quantities
        if re.fullmatch(pattern, normalize_name(quantity))
    ]
    if not candidates:
        problem = f"{requested}, which lipids.quantity names" if requested else "known abundances"
        raise InputError(
            f"{source} has no {problem}. Set lipids.quantity to one of: {', '.join(quantities)}."
        )
    if len(candidates) == 1:
        return candidates[0]
    counts = {quantity: count_values(quantity) for quantity in candidates}
    return next(q for q in candidates if counts[q] >= _MIN_COMPLETENESS * max(counts.values()))


def list_other_quantities(quantities: Sequence[str], selected: str) -> dict[str, str]:
    """Return the entries of `RawExport.unused_columns` for the quantities that are not read."""
    return {quantity: f"{selected} is read" for quantity in quantities if quantity != selected}


def build_position_describer(
    source: object, row_numbers: Sequence[int] | pd.Index, headers: Sequence[str]
) -> Callable[[int, int], str]:
    """Return a function of the indices into `row_numbers` and `headers` that describes the cell."""
    return lambda row, column: f"{source}, column {headers[column]}, row {row_numbers[row]}"
