"""Summarize a file that may be a lipid table, for the commands that inspect a user's inputs."""

from dataclasses import dataclass, replace
from pathlib import Path

from nigra.cohorts.lipids.exports.raw_export import ReadOptions
from nigra.cohorts.lipids.exports.reader import read_export
from nigra.cohorts.lipids.measurements import read_measurements
from nigra.exceptions import InputError
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings

# A clinical table may have a few lipids, such as cholesterol.
_MIN_PLAIN_SPECIES_COUNT = 3
_LONG_TABLE = "long table"


@dataclass(frozen=True)
class LipidExportSummary:
    """What a lipid table holds. The first three counts are after the exclusions.

    `numeric_fields` and `text_fields` are its sample annotations, which may serve as outcomes and
    covariates.
    """

    format_name: str
    sample_count: int
    species_count: int
    class_count: int
    excluded_sample_count: int
    excluded_species_count: int
    sample_names: list[str]
    numeric_fields: list[str]
    text_fields: list[str]


def inspect_lipid_export(
    path: Path | str, table_settings: TableSettings = DEFAULT_SETTINGS
) -> LipidExportSummary | None:
    """Return a summary of the file at `path` under `table_settings`; None if it has no lipids.

    Raises InputError if the file has the signature of an instrument's format but cannot be read.
    """
    options = ReadOptions(settings=table_settings)
    export = read_export(path, options)
    is_plain = export is None or export.format_name == _LONG_TABLE
    try:
        measurements = read_measurements(path, export, options)
        is_included = measurements.reasons.isna()
        status = measurements.read_species(is_included, [], False)[1]
    except InputError:
        if is_plain:
            return None
        raise
    species = status[status["reason"].isna()]
    if is_plain and len(species) < min(
        _MIN_PLAIN_SPECIES_COUNT, len(measurements.table.text.columns)
    ):
        return None
    table = measurements.table
    table = replace(table, text=table.text[is_included], numbers=table.numbers[is_included])
    fields = [name for name in table.text if name not in status.index and table.text[name].count()]
    is_numeric = 2 * table.numbers[fields].count() >= table.text[fields].count()
    return LipidExportSummary(
        format_name=measurements.format_name,
        sample_count=int(is_included.sum()),
        species_count=len(species),
        class_count=species["lipid_class"].nunique(),
        excluded_sample_count=int((~is_included).sum()),
        excluded_species_count=len(status) - len(species),
        sample_names=table.ids[is_included].tolist(),
        numeric_fields=is_numeric.index[is_numeric].tolist(),
        text_fields=is_numeric.index[~is_numeric].tolist(),
    )
