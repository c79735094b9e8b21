"""The format-independent representation of a file's cells."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


@dataclass(frozen=True)
class Cells:
    """A table as text: the headers `names`, and one string column of `body` for each.

    `key_position` is the index of the identifier column, and `rows` holds the row numbers.
    `value_labels` maps a column's position to the label of each of its coded values.
    `sheet` is the name of the worksheet, if several are read from one workbook.
    """

    names: list[str]
    key_position: int
    body: pa.Table
    rows: NDArray[np.int64]
    value_labels: dict[int, dict[str, str]] = field(default_factory=dict)
    sheet: str = ""


def format_cell(value: object) -> str:
    """Convert a typed `value` to text. Binary formats store 7 as 7.0, which becomes "7" again."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
