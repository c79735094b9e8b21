"""One interface to the samples and species of a lipid file, whether a plain table or an export."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from nigra.cohorts.lipids.export_samples import build_export_samples
from nigra.cohorts.lipids.export_species import build_export_species, move_clinical_features
from nigra.cohorts.lipids.exports.raw_export import RawExport, ReadOptions
from nigra.cohorts.lipids.layouts import SampleTable, read_lipid_table
from nigra.exceptions import InputError
from nigra.tables.columns.concentrations import validate_concentrations
from nigra.tables.parsing.lipid_names import (
    QUALITY_CONTROL_REASON,
    classify_species,
    is_annotation,
    matches_pattern,
    select_lipids,
)
from nigra.tables.parsing.numbers import is_missing
from nigra.tables.source import Source

ANNOTATION_REASON = "an annotation"
_UNMEASURED_REASON = "no lipid values"


@dataclass(frozen=True)
class LipidMeasurements:
    """The content of lipids.table.

    Attributes
    ----------
    format_name, quantity : the detected format, and for an export, what was read from it.
    table : one row per sample.
    species_fields : the fields of `table` that are lipids. An export keeps its species apart.
    reasons : why each sample is excluded; NaN if it is not.
    replicate_counts : the number of injections that each sample averages.
    read_species : given which samples are included, further fields that may be species, and
        lipids.split_dihydro, returns their concentrations and the status of each species.
    unused_columns : the reason for which each other column of an export is not read.
    """

    format_name: str
    quantity: str | None
    table: SampleTable
    species_fields: list[str]
    reasons: pd.Series
    replicate_counts: pd.Series
    read_species: Callable[[pd.Series, list[str], bool], tuple[pd.DataFrame, pd.DataFrame]]
    unused_columns: Mapping[str, str] = field(default_factory=dict)


def read_measurements(
    path: Path | str,
    export: RawExport | None,
    options: ReadOptions,
    clinical_ids: Collection[str] = (),
) -> LipidMeasurements:
    """Return the content of `export`, or if that is None, of the plain table at `path`.

    `clinical_ids` are the identifiers in lipids.samples, which select among an export's names.
    """
    if export is None:
        return _read_plain_table(path, options)
    source = Source(Path(path))
    if not export.cells.size:
        raise InputError(
            f"{source} is a {export.format_name} export with {len(export.sample_names)} samples "
            f"and {len(export.features)} features. Export it again, with the value of each sample."
        )
    export = move_clinical_features(export, options.settings)
    samples = build_export_samples(export, source, options, clinical_ids)
    indices = samples.sample_indices
    has_values = np.bincount(indices, (export.cells != "").any(axis=0)) > 0
    return LipidMeasurements(
        export.format_name,
        export.quantity,
        samples.table,
        [],
        samples.reasons.mask(samples.reasons.isna() & ~has_values, _UNMEASURED_REASON),
        pd.Series(np.bincount(indices), samples.reasons.index),
        lambda is_included, _, split_dihydro: build_export_species(
            export, samples, is_included, source, options, split_dihydro
        ),
        export.unused_columns,
    )


def _read_plain_table(path: Path | str, options: ReadOptions) -> LipidMeasurements:
    table = read_lipid_table(path, options.sample_column, options.class_overrides, options.settings)
    species = select_lipids(table.text.columns, options.class_overrides)
    is_measured = table.numbers[species].notna().any(axis="columns")
    reasons = pd.Series(None, table.ids.index, "str")
    reasons = reasons.mask(table.ids.map(is_annotation), ANNOTATION_REASON)
    reasons = reasons.mask(~is_measured, _UNMEASURED_REASON)
    is_quality_control = table.ids.map(lambda name: matches_pattern("not_a_sample", name))

    def read_species(
        is_included: pd.Series, other_fields: list[str], split_dihydro: bool
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        concentrations = _read_concentrations(table, is_included, species)
        levels = concentrations.median().reindex([*species, *other_fields]).fillna(0)
        status = classify_species(levels, options.class_overrides, split_dihydro)
        return concentrations, status.assign(peaks=1)

    return LipidMeasurements(
        "PPMI long table" if table.layout == "long" else "table",
        None,
        table,
        species,
        reasons.mask(is_quality_control, QUALITY_CONTROL_REASON),
        pd.Series(1, table.ids.index),
        read_species,
    )


def _read_concentrations(
    sample_table: SampleTable, is_included: pd.Series, species: list[str]
) -> pd.DataFrame:
    """Return positive values, with NaN for those below detection: zero, empty or marked."""
    text, values = (
        sample_table.text.loc[is_included, species],
        sample_table.numbers.loc[is_included, species],
    )
    rows, columns = np.nonzero((values.isna() & text.notna()).to_numpy())
    cells = pd.Series(text.to_numpy()[rows, columns]).drop_duplicates()
    for index, cell in cells.items():
        if not (is_missing(cell) or matches_pattern("below_detection", cell)):
            raise sample_table.build_cell_error(
                text.index[rows[index]],
                species[columns[index]],
                "is neither a number nor a below-detection marker such as <LOD. Correct it, or "
                "empty the cell",
            )
    return validate_concentrations(
        values,
        sample_table.source,
        sample_table.settings,
        lambda name, row: sample_table.describe_cell(row, name),
    )
