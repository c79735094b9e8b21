"""Turn the injections of an export into samples: identify QCs, replicates and participants."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from nigra.array_types import IntArray
from nigra.cohorts.lipids.exports.raw_export import RawExport, ReadOptions, matches_export_pattern
from nigra.cohorts.lipids.layouts import EXPORT_LAYOUT, SampleTable, read_samples_in_rows
from nigra.exceptions import InputError
from nigra.tables.columns.vocabulary import normalize_label
from nigra.tables.formats.cells import Cells
from nigra.tables.parsing.lipid_names import QUALITY_CONTROL_REASON, matches_pattern
from nigra.tables.parsing.numbers import is_missing
from nigra.tables.parsing.text import normalize_name
from nigra.tables.settings import TableSettings
from nigra.tables.source import Source
from nigra.tables.table import Table

_KEY = "(sample)"
_EXPORTED_NAME = "Sample name in the export"


@dataclass(frozen=True)
class ExportSamples:
    """The samples of an export.

    Attributes
    ----------
    table : their names and annotations, indexed from 0.
    reasons : why each is excluded; NaN if it is not.
    sample_indices : for each record of the export, the index of its sample.
    """

    table: SampleTable
    reasons: pd.Series
    sample_indices: IntArray


class _AnnotationTable(Table):
    """Errors name the sample, because an export does not keep its annotations in one table."""

    def _describe_position(self, name: str, row: int) -> str:
        return f"sample {self.keys[row]}, field {name}"

    def _drop_rows_without_data(self) -> None:
        """Keep every row, even if a sample is named like a summary row."""


def build_export_samples(
    export: RawExport, source: Source, options: ReadOptions, clinical_ids: Collection[str]
) -> ExportSamples:
    """Group the records of `export`, from the file `source`, into samples.

    Records with one name are replicates, unless an annotation that is not technical differs; then
    they are samples of one participant. `clinical_ids` are the identifiers in lipids.samples.
    """
    fields = export.fields.loc[:, ~export.fields.columns.map(normalize_name).duplicated()]
    fields = fields.loc[:, ~fields.map(is_missing).all() & (fields.columns != "")]
    names = pd.Series(export.sample_names, dtype=object)
    is_quality_control = _find_quality_controls(names, fields)
    if name_field := _select_name_field(names, fields, options, clinical_ids):
        aliases = fields[name_field].mask(fields[name_field].map(is_missing), names)
        names, fields = aliases, fields.assign(**{_EXPORTED_NAME: names})
    is_unnamed = names.eq("") & ~is_quality_control
    if (has_values := np.flatnonzero(is_unnamed & (export.cells != "").any(axis=0))).size:
        feature = int((export.cells[:, has_values[0]] != "").argmax())
        raise InputError(
            f"{export.describe_position(feature, int(has_values[0]))} belongs to a sample without "
            "a name. Add the name, or remove the sample."
        )
    names = names.replace("", "(unnamed)")

    clinical_fields = [
        name
        for name in fields
        if name != _EXPORTED_NAME
        and not matches_export_pattern("technical_field", name)
        and not options.settings.is_ignored(name)
    ]
    # A replicate may leave empty what another row of its sample states.
    stated = (
        fields[clinical_fields].map(normalize_label).mask(fields[clinical_fields].map(is_missing))
    )
    is_consistent = stated.groupby(names).transform("nunique").le(1).all(axis="columns")
    keys = [names, is_quality_control, *(stated[name].mask(is_consistent) for name in stated)]
    sample_indices = names.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    fields = fields.mask(fields == "").groupby(sample_indices).first().fillna("")
    names = names.groupby(sample_indices).first()
    is_quality_control = is_quality_control.groupby(sample_indices).first()
    # A study sample keeps its name if a QC shares it.
    numbers = is_quality_control.groupby(names).cumsum().astype(str)
    names = names.mask(is_quality_control & names.duplicated(keep=False), names + " QC " + numbers)

    fields = _complete_participants(fields, names, options.settings)
    columns = {
        str(position): pa.array(values, pa.string())
        for position, values in enumerate([names, *(fields[name] for name in fields)])
    }
    cells = Cells([_KEY, *fields.columns], 0, pa.table(columns), np.arange(len(names)))
    table = _AnnotationTable(source, cells, options.settings)
    reasons = pd.Series(None, table.index, "str")
    return ExportSamples(
        read_samples_in_rows(table, _KEY, EXPORT_LAYOUT),
        reasons.mask(is_quality_control.to_numpy(), QUALITY_CONTROL_REASON),
        sample_indices,
    )


def _find_quality_controls(names: pd.Series, fields: pd.DataFrame) -> pd.Series:
    """Return whether each record is a blank, a QC, a pool or a standard."""
    is_excluded = names.map(
        lambda name: (
            matches_pattern("not_a_sample", name) or matches_export_pattern("excluded_name", name)
        )
    ).astype(bool)
    for name, values in fields.items():
        is_type = matches_export_pattern("type_field", str(name))
        pattern = "excluded_type" if is_type else "excluded_label"
        is_marked = values.isin([v for v in values.unique() if matches_export_pattern(pattern, v)])
        # A label that every record has, such as "Pool 1" or "Pool 2", names a batch.
        if is_type or not is_marked.all():
            is_excluded |= is_marked
    return is_excluded


def _select_name_field(
    names: pd.Series, fields: pd.DataFrame, options: ReadOptions, clinical_ids: Collection[str]
) -> str | None:
    """Return the field that names the samples instead of `names`, if any.

    That is lipids.sample_column, or else the identifier that matches more of the `clinical_ids`.
    """
    for name in fields.columns:
        if options.sample_column and normalize_name(name) == normalize_name(options.sample_column):
            return name
    known_ids = {identifier.casefold() for identifier in clinical_ids}
    candidates: dict[str | None, pd.Series] = {None: names}
    for name in fields.columns:
        if (
            matches_export_pattern("alias_field", name)
            or matches_export_pattern("participant_field", name)
            or options.settings.identify_column(name) == "participant"
        ):
            candidates[name] = fields[name]
    return max(candidates, key=lambda n: len(known_ids.intersection(candidates[n].str.casefold())))


def _complete_participants(
    fields: pd.DataFrame, names: pd.Series, settings: TableSettings
) -> pd.DataFrame:
    """Give a vendor's participant field the standard name, and fill its gaps from `names`."""
    columns = settings.find_columns(fields.columns, "participant")
    if not columns:
        columns = [name for name in fields if matches_export_pattern("participant_field", name)][:1]
        fields = fields.rename(columns=dict.fromkeys(columns, "participant"))
        columns = ["participant"] * len(columns)
    return fields.assign(
        **{name: fields[name].mask(fields[name].map(is_missing), names) for name in columns}
    )
