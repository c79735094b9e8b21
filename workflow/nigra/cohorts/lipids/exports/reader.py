"""Detect the format of a lipid export from its content, and read it."""

from pathlib import Path

from nigra.cohorts.lipids.exports.biocrates import read_biocrates
from nigra.cohorts.lipids.exports.long_table import read_long_table
from nigra.cohorts.lipids.exports.metabolon import read_metabolon
from nigra.cohorts.lipids.exports.msdial import read_msdial
from nigra.cohorts.lipids.exports.mwtab import read_mwtab, read_mwtab_json
from nigra.cohorts.lipids.exports.mztab import read_mztab
from nigra.cohorts.lipids.exports.raw_export import RawExport, ReadOptions
from nigra.cohorts.lipids.exports.suffixed_columns import read_lipidsearch, read_pivoted_skyline
from nigra.cohorts.lipids.exports.worksheets import open_export
from nigra.exceptions import InputError
from nigra.tables.source import MAX_TABLE_BYTES, Source

# From the most specific signature to the least.
_READERS = [
    read_mztab,
    read_mwtab,
    read_msdial,
    read_lipidsearch,
    read_biocrates,
    read_pivoted_skyline,
    read_long_table,
    read_metabolon,
]


def read_export(path: Path | str, options: ReadOptions) -> RawExport | None:
    """Return the export at `path`, or None if the file is a plain table or PPMI's long table."""
    source = Source(Path(path))
    try:
        data = source.read_bytes(MAX_TABLE_BYTES)
        worksheets = open_export(source, data)
    except InputError:
        # No format was recognized, and the reader of plain tables raises the same error.
        return None
    if export := read_mwtab_json(source, data):
        return export
    return next(filter(None, (read(worksheets, options) for read in _READERS)), None)
