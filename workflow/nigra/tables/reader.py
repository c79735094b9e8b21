"""Read a user's table from a file, whose format is detected from its content."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nigra.exceptions import InputError
from nigra.tables.formats.cells import Cells
from nigra.tables.formats.delimited import read_delimited
from nigra.tables.formats.header import MissingKeyColumnError, find_header
from nigra.tables.formats.statistical import detect_statistical_format, read_statistical_file
from nigra.tables.formats.workbook import read_workbook
from nigra.tables.parsing.text import normalize_whitespace, remove_unprintable
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings
from nigra.tables.source import MAX_TABLE_BYTES, Source, check_size
from nigra.tables.table import Table


def read_table(
    source: Source | Path | str,
    keys: Sequence[str] | None = None,
    sheet_pattern: str = "",
    settings: TableSettings = DEFAULT_SETTINGS,
) -> Table:
    """Read a CSV, TSV, xlsx, parquet, SPSS, Stata or SAS table. Cells stay text until requested.

    Parameters
    ----------
    source : a file, or a member of a zip file.
    keys : the accepted names of the identifier column; by default, those of a participant's. The
        header is the row that contains one, and rows above it are skipped. With an empty list, the
        first column is the key.
    sheet_pattern : selects among a workbook's worksheets, as in `read_workbook`.
    settings : the meanings of the columns and codes.

    Returns
    -------
    The table, with rows numbered as a spreadsheet program shows them.
    """
    if not isinstance(source, Source):
        source = Source(Path(source))
    if keys is None:
        return _read_participant_table(source, sheet_pattern, settings)
    try:
        return Table(source, _read_cells(source, keys, sheet_pattern), settings)
    except MemoryError:
        raise InputError(
            f"{source} does not fit in this job's memory. Raise it with --set-resources "
            "RULE:mem_mb=N, or keep only the rows and columns that you need."
        ) from None


def _read_participant_table(source: Source, sheet_pattern: str, settings: TableSettings) -> Table:
    """Generic names such as `id` also occur in titles and other sheets, so they are tried last."""
    specific_keys, all_keys = settings.get_participant_key_lists()
    with suppress(MissingKeyColumnError):
        return read_table(source, specific_keys, sheet_pattern, settings)
    try:
        return read_table(source, all_keys, sheet_pattern, settings)
    except MissingKeyColumnError as error:
        if error.header_cells:
            headers = [
                *settings.get_mapped_columns("participant"),
                normalize_whitespace(error.header_cells[0])[:60],
            ]
            template = settings.format_yaml("columns", {"participant": headers})
            error.args = (
                f"{error} Or name it in the configuration file, for example:{template}".rstrip(),
            )
        raise


def _read_cells(source: Source, keys: Sequence[str], sheet_pattern: str) -> Cells:
    data = source.read_bytes(MAX_TABLE_BYTES)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{source} is an old or password-protected workbook. Save it as xlsx.")
    # The format is detected by signature, since file extensions are often wrong.
    if file_format := detect_statistical_format(data):
        return read_statistical_file(source, data, keys, file_format)
    readers: dict[bytes, Callable[..., Cells]] = {
        b"PAR1": _read_parquet,
        b"PK\x03\x04": partial(read_workbook, sheet_pattern=sheet_pattern),
    }
    return readers.get(data[:4], read_delimited)(source, data, keys)


def _read_parquet(source: Source, data: bytes, keys: Sequence[str]) -> Cells:
    try:
        metadata = pq.read_metadata(pa.BufferReader(data))
        row_groups = (metadata.row_group(number) for number in range(metadata.num_row_groups))
        check_size(source, sum(group.total_byte_size for group in row_groups))
        check_size(source, 8 * metadata.num_rows * metadata.num_columns)
        # The metadata understates dictionary-encoded text, so measure it before decoding.
        column_indices = list(range(metadata.num_columns))
        table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=column_indices).read()
        check_size(
            source,
            sum(
                _compute_decoded_size(chunk) for column in table.columns for chunk in column.chunks
            ),
        )
        columns = {
            str(i): column.cast(pa.string()).fill_null("") for i, column in enumerate(table.columns)
        }
    except MemoryError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{source} cannot be read as a parquet table without nested columns "
            f"({remove_unprintable(str(error))}). Write it again."
        ) from error
    header = find_header([table.column_names], keys)
    if header is None:
        raise MissingKeyColumnError(source, keys, [table.column_names])
    return Cells(
        table.column_names, header.key_position, pa.table(columns), np.arange(len(table)) + 1
    )


def _compute_decoded_size(cells: pa.Array) -> int:
    """Return the bytes of text in dictionary-encoded `cells` once decoded; 0 for other types."""
    if not pa.types.is_dictionary(cells.type):
        return 0
    lengths = pc.binary_length(cells.dictionary.cast(pa.string()))
    return pc.sum(lengths.take(cells.indices)).as_py() or 0
