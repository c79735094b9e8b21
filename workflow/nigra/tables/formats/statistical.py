"""SPSS, Stata and SAS files, read through pyreadstat."""

import io
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from nigra.exceptions import InputError
from nigra.tables.formats.cells import Cells, format_cell
from nigra.tables.formats.header import MissingKeyColumnError, find_header
from nigra.tables.parsing.text import remove_unprintable
from nigra.tables.source import Source, check_size

# File signatures, by the suffix of pyreadstat's reader function.
_SIGNATURES = {
    "sav": rb"\$FL[23]",
    "por": rb"(?s).{0,80}SPSS PORT FILE",
    "dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}


def detect_statistical_format(data: bytes) -> str | None:
    """Return the format whose signature starts `data`, or None."""
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, data)), None)


def read_statistical_file(
    source: Source, data: bytes, keys: Sequence[str], file_format: str
) -> Cells:
    """Return the cells and value labels of `data`, the bytes of `source`, in `file_format`.

    One of `keys` must name a column. User-defined missing values become empty cells.
    """
    # Imported here because most jobs read no such file.
    import pyreadstat

    read_file = getattr(pyreadstat, f"read_{file_format}")
    try:
        _, metadata = read_file(io.BytesIO(data), metadataonly=True)
        check_size(source, 8 * (metadata.number_rows or 0) * metadata.number_columns)
        frame, metadata = read_file(io.BytesIO(data))
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        raise InputError(
            f"{source} cannot be read as an SPSS, Stata or SAS file "
            f"({remove_unprintable(str(error))}). Save it again, or export it as CSV."
        ) from error
    names = list(frame.columns)
    if (header := find_header([names], keys)) is None:
        raise MissingKeyColumnError(source, keys, [names])
    columns = {
        str(position): _format_column(frame[name], metadata.readstat_variable_types[name])
        for position, name in enumerate(names)
    }
    value_labels = {
        names.index(name): {format_cell(value): label for value, label in labels.items()}
        for name, labels in metadata.variable_value_labels.items()
    }
    rows = np.arange(len(frame)) + 1
    return Cells(names, header.key_position, pa.table(columns), rows, value_labels)


def _format_column(column: pd.Series, storage_type: str) -> pa.Array:
    indices, distinct_values = pd.factorize(column)
    if storage_type == "float" and pd.api.types.is_float_dtype(distinct_values):
        # Stata's single-precision 99.9 arrives as 99.9000015.
        distinct_values = distinct_values.to_numpy(np.float32).astype(str).astype(float)
    cells = np.array([*map(format_cell, distinct_values), ""], object)
    return pa.array(cells[indices], pa.string())
