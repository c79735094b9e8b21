"""Read tables with one row per sample and species, such as Skyline's reports."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from nigra.array_types import IntArray
from nigra.cohorts.lipids.exports.raw_export import (
    RawExport,
    ReadOptions,
    get_format_patterns,
    select_quantity,
)
from nigra.cohorts.lipids.exports.worksheets import Worksheet, find_column
from nigra.exceptions import InputError
from nigra.tables.columns.vocabulary import get_score_names, normalize_label
from nigra.tables.parsing.lipid_names import STANDARD_REASON, is_lipid, select_lipids
from nigra.tables.parsing.text import normalize_name
from nigra.tables.reader import read_table
from nigra.tables.table import CellConverter, Table

_MAX_CELL_COUNT = 50_000_000
_SAMPLE_FIELDS = ("participant", "group", "sex", "age")
_MAX_CONFLICT_FRACTION = 0.3


class _Columns(NamedTuple):
    species: str
    sample: str


def read_long_table(worksheets: list[Worksheet], options: ReadOptions) -> RawExport | None:
    """Return the long table in `worksheets`, or None if they have another layout.

    A column that is constant within each sample annotates the samples. Repeated rows of a sample
    and species are transitions in Skyline's reports, and otherwise replicates.
    """
    for worksheet in worksheets:
        if columns := _find_columns(worksheet, options):
            break
    else:
        return None
    sheet_pattern = f"^{re.escape(normalize_name(worksheet.name))}$"
    # The codes in the settings are applied later, to the table of samples and to each species.
    table = read_table(worksheet.source, [columns.species], sheet_pattern)
    table = table.select_rows(table.keys.notna())
    if not select_lipids(table.keys.cat.categories, options.class_overrides):
        return None
    samples = table.read_text(columns.sample)
    # In a table with a column for each sample, an identifier such as ID is distinct in each row.
    if len(table) > 1 and not samples.duplicated().any() and table.keys.nunique() > 1:
        return None
    if samples.isna().any():
        raise table.build_cell_error(
            columns.sample, samples.index[samples.isna()][0], "is empty. Add the sample's name"
        )
    patterns, skyline = get_format_patterns("long"), get_format_patterns("skyline")
    header = pd.Series(table.get_unique_columns())
    is_skyline = find_column(pd.Series([columns.species]), skyline["name"]) is not None and bool(
        re.fullmatch(skyline["sample"], normalize_name(columns.sample))
    )
    quantity = select_quantity(
        [name for name in header if name not in columns],
        _get_quantity_patterns(options),
        lambda name: int((table.read_numbers(name, strict=False) > 0).sum()),
        options.quantity,
        worksheet,
    )
    other_columns = [name for name in header if name not in (*columns, quantity)]
    measurement_columns = [
        name
        for name in other_columns
        if re.fullmatch(patterns["measurement"], normalize_name(name))
    ]
    codes = {name: _encode_column(table, name) for name in columns} | {
        name: _encode_column(table, name, normalize_label)
        for name in other_columns
        if name not in measurement_columns
    }

    def find_columns(pattern: str) -> list[str]:
        return [name for name in other_columns if re.fullmatch(pattern, normalize_name(name))]

    feature_keys = [columns.species, *find_columns(patterns["feature_keys"])]
    visit_keys = [
        name
        for name in other_columns
        if options.settings.identify_column(name) in ("visit", "month", "date")
    ]
    record_keys = [columns.sample, *visit_keys, *find_columns(patterns["record_keys"])]
    features = _combine_codes([codes[name] for name in feature_keys])
    records = _combine_codes([codes[name] for name in record_keys])
    occurrences = pd.Series(features).groupby([features, records]).cumcount().to_numpy()
    if is_skyline:
        features = _combine_codes([features, occurrences])
    else:
        records = _combine_codes([records, occurrences])
    feature_rows, record_rows = (np.unique(c, return_index=True)[1] for c in (features, records))
    if len(feature_rows) * len(record_rows) > _MAX_CELL_COUNT:
        raise InputError(
            f"{worksheet} has {len(feature_rows):,} features in {len(record_rows):,} injections, "
            f"which exceeds {_MAX_CELL_COUNT:,} values. Keep only the rows that you need."
        )

    def read_cells(name: str | None, rows: IntArray) -> list[str]:
        if name is None:
            return [""] * len(rows)
        return table.read_labels(name).iloc[rows].astype("str").fillna("").tolist()

    field_columns = [
        name
        for name in other_columns
        if name not in (*feature_keys, *measurement_columns)
        and _is_sample_field(table, name, codes[name], records, options)
    ]
    adduct_column = next(iter(find_columns(patterns["adduct"])), None)
    label_column = next(iter(find_columns(skyline["isotope_label"])), None)
    _check_units(table, find_columns("units?"), options)
    row_indices = np.full((len(feature_rows), len(record_rows)), -1)
    row_indices[features, records] = np.arange(len(table))
    # The index -1 selects the appended empty cell.
    values = np.append(table.read_text(quantity).fillna("").to_numpy(object), "")
    is_standard = np.char.lower(read_cells(label_column, feature_rows)) == "heavy"
    fields = {name: _read_first_values(table, name, records) for name in field_columns}
    if options.settings.identify_column(columns.sample) == "participant":
        fields[columns.sample] = read_cells(columns.sample, record_rows)
    used_columns = {*field_columns, adduct_column, label_column}
    return RawExport(
        "Skyline" if is_skyline else "long table",
        quantity,
        pd.DataFrame(
            {
                "name": read_cells(columns.species, feature_rows),
                "adduct": read_cells(adduct_column, feature_rows),
                "reason": np.where(is_standard, STANDARD_REASON, ""),
            }
        ),
        read_cells(columns.sample, record_rows),
        pd.DataFrame(fields, range(len(record_rows)), dtype=object),
        values[row_indices],
        lambda feature, record: (
            f"{worksheet}, column {quantity}, row {table.index[row_indices[feature, record]]}"
        ),
        {
            name: "describes the species or the measurement"
            for name in other_columns
            if name not in used_columns
        },
        may_have_codes=not is_skyline,
    )


def _get_quantity_patterns(options: ReadOptions) -> list[str]:
    mapped_names = map(normalize_name, options.settings.get_mapped_columns("value"))
    return [*mapped_names, *get_format_patterns("long")["quantities"]]


def _find_columns(worksheet: Worksheet, options: ReadOptions) -> _Columns | None:
    """Return the headers of the species and samples, if `worksheet` is a long table."""
    patterns, settings = get_format_patterns("long"), options.settings
    quantity_pattern = "|".join(
        [*_get_quantity_patterns(options), normalize_name(options.quantity or "value")]
    )
    sample_patterns = [
        *map(normalize_name, filter(None, [options.sample_column])),
        *map(normalize_name, settings.get_key_names("sample")),
        *patterns["sample"],
        *map(normalize_name, settings.get_participant_key_lists()[1]),
    ]
    species_patterns = [
        *map(normalize_name, settings.get_mapped_columns("species")),
        *get_format_patterns("skyline")["name"],
        *map(normalize_name, settings.get_key_names("species")),
        *patterns["species"],
    ]
    row = worksheet.find_header_row(
        quantity_pattern, "|".join(sample_patterns), "|".join(species_patterns)
    )
    if row is None or any(is_lipid(name, options.class_overrides) for name in worksheet.head[row]):
        return None
    header = pd.Series(worksheet.head[row]).map(lambda name: " ".join(name.split()))
    rows = [cells for cells in worksheet.head[row + 1 :] if len(cells) >= len(header) - 1]
    # The first rows may all belong to one analyte that is not a lipid.
    species_column = max(
        (c for pattern in species_patterns if (c := find_column(header, pattern)) is not None),
        key=lambda column: any(
            is_lipid(name, options.class_overrides)
            for name in {"".join(cells[column : column + 1]).strip() for cells in rows}
        ),
    )
    sample_column = find_column(header.drop(species_column), sample_patterns)
    if sample_column is None:
        return None
    return _Columns(header[species_column], header[sample_column])


def _encode_column(table: Table, name: str, convert: CellConverter | None = None) -> IntArray:
    """Return an integer for each distinct cell of `name` after `convert`; -1 for an empty one."""
    return table.read_labels(name, convert).cat.codes.to_numpy(np.int64)


def _combine_codes(columns: list[IntArray]) -> IntArray:
    """Number the distinct rows of `columns` in order of appearance."""
    combined = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        combined = pd.factorize(combined * (codes.max(initial=0) + 2) + codes + 1)[0]
    return combined


def _is_sample_field(
    table: Table, name: str, codes: IntArray, records: IntArray, options: ReadOptions
) -> bool:
    """Whether the `codes` of the column `name` are constant or empty in each of `records`.

    Raises InputError if not, and the column is one that must describe the sample.
    """
    is_filled = codes >= 0
    first_codes = pd.Series(codes).where(is_filled).groupby(records).transform("first")
    conflicts = table.index[is_filled & (first_codes != codes).to_numpy()]
    meaning = options.settings.identify_column(name)
    # A column named Group may hold the lipid classes.
    is_rare = len(conflicts) < _MAX_CONFLICT_FRACTION * len(table)
    if len(conflicts) and meaning in (*_SAMPLE_FIELDS, *get_score_names()) and is_rare:
        problem = "differs from this sample's earlier rows. Correct one of them"
        raise table.build_cell_error(name, conflicts[0], problem)
    return not len(conflicts)


def _read_first_values(table: Table, name: str, records: IntArray) -> list[str]:
    return table.read_labels(name).groupby(records).first().astype("str").fillna("").tolist()


def _check_units(table: Table, unit_columns: list[str], options: ReadOptions) -> None:
    """Raise if a species has several units, which would be averaged as replicates."""
    for column in unit_columns:
        units = table.read_labels(column, str.casefold)
        counts = units.groupby(table.keys, observed=True).nunique()
        for name in counts.index[counts > 1]:
            if is_lipid(name, options.class_overrides):
                names = ", ".join(sorted(units[table.keys == name].dropna().unique()))
                raise InputError(
                    f"{table.source}, column {column}: {name} has the units {names}. Keep the "
                    "rows of one unit."
                )
