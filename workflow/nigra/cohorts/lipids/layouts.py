"""Read lipid and clinical tables, in wide, transposed or long layout, as one row per sample."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from nigra.exceptions import InputError
from nigra.resources import load_yaml
from nigra.tables.columns.vocabulary import is_possible_group_column
from nigra.tables.formats.header import MissingKeyColumnError
from nigra.tables.parsing.lipid_names import is_lipid, matches_pattern, select_lipids
from nigra.tables.parsing.text import normalize_name
from nigra.tables.reader import read_table
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings
from nigra.tables.table import Table

LONG_COLUMNS = ["TESTNAME", "TESTVALUE", "TYPE", "UNITS", "RUNDATE"]
EXPORT_LAYOUT = "export"
_MAX_CELL_COUNT = 50_000_000


@dataclass(frozen=True)
class SampleTable:
    """A lipid or clinical table with one row per record and one column per field.

    Attributes
    ----------
    source : the name of the table in messages.
    layout : the layout in which the file was read.
    ids : each record's identifier.
    text, numbers : the cells, of shape (n_records, n_fields), as text and as floats.
    describe_cell : given a row label and a field, returns the cell's position in the file.
    table : the same rows, with at least the fields that may hold groups; None for data.ppmi.
    """

    source: str
    layout: str
    ids: pd.Series
    text: pd.DataFrame
    numbers: pd.DataFrame
    describe_cell: Callable[[int, str], str]
    table: Table | None = None

    @property
    def settings(self) -> TableSettings:
        """The table settings with which the file was read."""
        return DEFAULT_SETTINGS if self.table is None else self.table.settings

    def build_cell_error(self, row: int, name: str, problem: str) -> InputError:
        """Return an error that states `problem` about the field `name` in `row`."""
        return InputError(f"{self.describe_cell(row, name)} {problem}.")

    def find_field(self, name: str) -> str | None:
        """Return the field that means the standard column `name`, or None."""
        return next(iter(self.settings.find_columns(self.text.columns, name)), None)

    def match_field(self, names: Sequence[str | None]) -> str | None:
        """Return the field that matches the earliest of `names` when normalized, or None."""
        fields_by_name = {normalize_name(name): name for name in self.text.columns[::-1]}
        return next(
            (
                fields_by_name[normalize_name(name)]
                for name in names
                if name and normalize_name(name) in fields_by_name
            ),
            None,
        )


def read_lipid_table(
    path: Path | str,
    sample_column: str | None,
    class_overrides: Mapping[str, str],
    settings: TableSettings,
) -> SampleTable:
    """Read a lipid table: long, or with species along the axis that has more lipid names.

    Parameters
    ----------
    path : the file in lipids.table.
    sample_column : the header of the sample identifiers, or None to detect it.
    class_overrides : the user's lipid class by casefolded species name.
    settings : the table settings under `data`.

    Returns
    -------
    The table with one row per record.
    """
    keys = [sample_column, "TESTNAME", *settings.get_key_names("species", "sample")]
    keys += settings.get_mapped_columns("participant")
    table = _read_raw_table(path, keys, load_yaml("lipids.yaml")["lipid_sheet"], settings)
    if table.has_column("TESTNAME") and table.has_column("TESTVALUE"):
        return _read_long_layout(table, class_overrides)
    header_lipid_count = sum(is_lipid(name, class_overrides) for name in table.columns)
    candidates = [
        table.key,
        *(
            column
            for column in table.columns[:5]
            if column and not matches_pattern("not_a_sample", column)
        ),
    ]
    lipid_counts_by_column = {
        column: sum(is_lipid(cell, class_overrides) for cell in table.read_text(column).dropna())
        for column in candidates
    }
    if max(header_lipid_count, *lipid_counts_by_column.values()) == 0:
        raise InputError(
            f"{table.source} has no lipid names in its header ({', '.join(table.columns[:4])} ...) "
            f"or first columns ({', '.join(table.read_identifiers().dropna()[:3])} ...). Name "
            "species like PC(36:4) or PC 36:4, or list their classes in lipids.classes."
        )
    if header_lipid_count >= max(lipid_counts_by_column.values()):
        return read_samples_in_rows(table, sample_column, "one row a sample")
    return _read_samples_in_columns(
        table, max(lipid_counts_by_column, key=lipid_counts_by_column.__getitem__)
    )


def read_clinical_table(
    path: Path | str, sample_column: str | None, settings: TableSettings
) -> SampleTable:
    """Read the clinical table at `path`, which has one row per sample, under `settings`.

    `sample_column` is the header of the sample identifiers, or None to detect it.
    """
    keys = _get_sample_keys(sample_column, settings)
    table = _read_raw_table(path, keys, load_yaml("lipids.yaml")["sample_sheet"], settings)
    if sample_column and not table.has_column(sample_column):
        raise InputError(
            f"{table.source} has no column {sample_column}, which lipids.sample_column names. Its "
            f"first columns are {', '.join(table.columns[:6])}."
        )
    return read_samples_in_rows(table, sample_column, "clinical")


def _get_sample_keys(sample_column: str | None, settings: TableSettings) -> list[str | None]:
    return [
        sample_column,
        *settings.get_key_names("sample"),
        *settings.get_key_names("participant"),
    ]


def _read_raw_table(
    path: Path | str, keys: Sequence[str | None], worksheet_pattern: str, settings: TableSettings
) -> Table:
    try:
        table = read_table(path, [key for key in keys if key], worksheet_pattern, settings)
    except MissingKeyColumnError:
        table = read_table(path, [], worksheet_pattern, settings)
    if not len(table) or len(table) * len(table.columns) > _MAX_CELL_COUNT:
        raise InputError(
            f"{table.source} has {len(table):,} rows and {len(table.columns):,} columns. It needs "
            f"at least one row, and at most {_MAX_CELL_COUNT:,} cells."
        )
    return table


def _read_cells(table: Table, key: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    names = [
        name
        for name in table.columns
        if name and name != key and not table.settings.is_ignored(name)
    ]
    repeated_qcs = {
        header
        for header, count in Counter(names).items()
        if count > 1 and matches_pattern("not_a_sample", header)
    }
    names = [name for name in names if name not in repeated_qcs]
    _check_unique_names(pd.Series(names), table, "columns")
    text = {name: table.read_text(name) for name in names}
    numbers = {name: table.read_numbers(name, strict=False) for name in names}
    # Repeated QC columns remain as empty columns, so that they are listed as excluded.
    names += sorted(repeated_qcs)
    return (
        pd.DataFrame(text, table.index, dtype="str").reindex(columns=names).astype("str"),
        pd.DataFrame(numbers, table.index, dtype=float).reindex(columns=names),
    )


def read_samples_in_rows(table: Table, sample_column: str | None, layout: str) -> SampleTable:
    """Return `table`, which has one row per sample, keyed by `sample_column` or a detected one."""
    key_names = [*_get_sample_keys(sample_column, table.settings), table.key]
    key = next(
        column
        for name in key_names
        if name
        for column in table.columns
        if normalize_name(column) == normalize_name(name)
    )
    table = table.with_key(key)
    ids = table.read_identifiers()
    if len(unnamed_rows := ids.index[ids.isna()]):
        raise table.build_cell_error(
            key,
            unnamed_rows[0],
            "is empty in a row that has data. Add the sample's name, or remove the row if it "
            "holds units or notes",
        )
    is_repeated_qc = ids.duplicated(keep=False) & ids.map(
        lambda name: matches_pattern("not_a_sample", name)
    )
    ids = ids.mask(is_repeated_qc, ids + " " + (ids.groupby(ids).cumcount() + 1).astype("str"))
    text, numbers = _read_cells(table, key)

    def describe_cell(row: int, name: str) -> str:
        return table.describe_cell(name, row)

    return SampleTable(
        str(table.source), layout, ids.rename(key), text, numbers, describe_cell, table
    )


def _read_samples_in_columns(table: Table, key: str) -> SampleTable:
    table = table.with_key(key)
    table = table.select_rows(table.read_text(key).notna())
    names = table.read_text(key)
    _check_unique_names(names, table, "rows")
    text, numbers = (cells.set_axis(names.to_list()).T for cells in _read_cells(table, key))
    ids, rows = pd.Series(text.index, name="sample"), dict(zip(names, names.index, strict=True))

    def describe_cell(record: int, name: str) -> str:
        return table.describe_cell(ids[record], rows[name])

    text, numbers = (part.reset_index(drop=True) for part in (text, numbers))
    # Only metadata and text rows are transposed: a table may have 100,000 numeric rows.
    settings = table.settings
    is_text = (2 * numbers.count() < text.count()).to_numpy()
    is_metadata = names.map(
        lambda name: (
            bool(settings.identify_column(name))
            or settings.has_column_codes(name)
            or settings.is_ignored(name)
            or is_possible_group_column(name, 2)
        )
    ).astype(bool)
    fields = table.select_rows(is_metadata | is_text).transpose(key, ids.tolist())
    for name in names[is_metadata]:
        text[name], numbers[name] = fields.read_text(name), fields.read_numbers(name, strict=False)
    ignored = list(filter(settings.is_ignored, names))
    text, numbers = text.drop(columns=ignored), numbers.drop(columns=ignored)
    return SampleTable(
        str(table.source), "one column a sample", ids, text, numbers, describe_cell, fields
    )


def _read_long_layout(table: Table, class_overrides: Mapping[str, str]) -> SampleTable:
    """Read PPMI's long layout, without its non-lipid analytes and unnamed features."""
    tests = table.read_labels("TESTNAME")
    table = table.select_rows(tests.isin(select_lipids(tests.cat.categories, class_overrides)))
    units = table.read_text("UNITS", normalize_name)
    for preferred_unit in map(normalize_name, load_yaml("lipids.yaml")["long_units"]):
        table = (
            table.select_rows(units.loc[table.index] == preferred_unit)
            if (units == preferred_unit).any()
            else table
        )
    specimen_units = (
        table.read_text("TYPE", str.casefold).fillna("")
        + " in "
        + table.read_text("UNITS").fillna("")
    ).unique()
    if len(specimen_units) != 1:
        raise InputError(
            f"{table.source} must hold named lipids of one specimen in one unit, and has "
            f"{', '.join(sorted(specimen_units)) or 'none'}. Use the file whose TESTNAME values "
            "are like PC(36:4), and keep the rows of one TYPE and UNITS."
        )
    participant_column, visit_column = table.find_column("participant"), table.find_column("visit")
    if not participant_column:
        raise InputError(f"{table.source} has no participant column. Name it in data.columns.")
    table = table.with_key(participant_column)
    rows = pd.DataFrame(
        {
            "id": table.read_text(participant_column, lambda cell: cell.removesuffix(".0")),
            "visit": table.read_text(visit_column).fillna(""),
            "species": table.read_text("TESTNAME"),
            "text": table.read_text("TESTVALUE"),
            "number": table.read_numbers("TESTVALUE", strict=False),
            "run": table.read_dates("RUNDATE", strict=False),
        }
    ).reset_index()
    # The latest run of a sample takes precedence.
    rows = rows.sort_values(["run", "row"], na_position="first").dropna(subset="id")
    rows = rows.drop_duplicates(["id", "visit", "species"], keep="last")
    text, numbers, row_numbers = (
        rows.pivot(index=["id", "visit"], columns="species", values=name).rename_axis(columns=None)
        for name in ("text", "number", "row")
    )
    # Each sample is indexed by its first row in the file.
    first_rows = pd.Index(row_numbers.min(axis="columns").astype(int).to_numpy())
    ids = text.index.to_frame().set_axis(first_rows)
    text = text.set_axis(first_rows).assign(visit=ids["visit"].where(ids["visit"] != ""))

    def describe_cell(record: int, name: str) -> str:
        return table.describe_cell("TESTVALUE", int(row_numbers[name].set_axis(first_rows)[record]))

    numbers = numbers.set_axis(first_rows).assign(visit=float("nan"))
    return SampleTable(
        str(table.source),
        "long",
        ids["id"].rename("participant"),
        text,
        numbers,
        describe_cell,
        table,
    )


def _check_unique_names(names: pd.Series, table: Table, axis_name: str) -> None:
    if len(duplicates := names[names.duplicated()].unique()):
        raise InputError(
            f"{table.source} repeats the names of {len(duplicates)} {axis_name}: "
            f"{', '.join(duplicates[:10])}. Keep one of each, or rename them."
        )
