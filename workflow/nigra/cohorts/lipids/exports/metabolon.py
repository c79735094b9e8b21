"""Read Metabolon's workbooks: one annotated matrix a sheet, or separate annotation sheets."""

import re

import numpy as np
import pandas as pd

from nigra.cohorts.lipids.exports.annotated_matrix import read_annotated_matrix
from nigra.cohorts.lipids.exports.raw_export import (
    NOT_A_LIPID_REASON,
    RawExport,
    ReadOptions,
    build_position_describer,
    get_format_patterns,
    list_other_quantities,
    select_quantity,
)
from nigra.cohorts.lipids.exports.worksheets import Worksheet, clean_cells, find_column
from nigra.exceptions import InputError

_FORMAT_NAME = "Metabolon"
# R prefixes numeric headers with X.
_ID_PREFIX = re.compile(r"^X(?=\d+$)")


def read_metabolon(worksheets: list[Worksheet], options: ReadOptions) -> RawExport | None:
    """Return the export in `worksheets`, or None if they have another format."""
    patterns = get_format_patterns("metabolon")
    header_rows = {
        index: row
        for index, worksheet in enumerate(worksheets)
        if (row := worksheet.find_header_row(*patterns["header"])) is not None
    }
    if not header_rows:
        return None
    annotated = [(worksheets[index], row) for index, row in header_rows.items()]
    sample_sheets = {
        worksheet.name: (worksheet, row)
        for index, worksheet in enumerate(worksheets)
        if worksheet.name
        and index not in header_rows
        and (row := worksheet.find_header_row("parentsamplename")) is not None
        and row < patterns["max_sample_header_row"]
    }
    if sample_sheets and annotated[0][0].find_header_row("chemid") is not None:
        return _read_separate_sheets(_read_frame(*annotated[0]), sample_sheets, options)
    return _read_matrix_sheet({sheet.name: (sheet, row) for sheet, row in annotated[::-1]}, options)


def _select_sheet(sheets: dict[str, tuple[Worksheet, int]], options: ReadOptions) -> str:
    source = next(iter(sheets.values()))[0].source
    if list(sheets) == [""]:
        return ""
    preferences = get_format_patterns("metabolon")["quantities"]
    return select_quantity(list(sheets), preferences, lambda _: 1, options.quantity, source)


def _read_matrix_sheet(sheets: dict[str, tuple[Worksheet, int]], options: ReadOptions) -> RawExport:
    patterns = get_format_patterns("metabolon")
    quantity = _select_sheet(dict(reversed(sheets.items())), options)
    worksheet, header_row = sheets[quantity]
    matrix = read_annotated_matrix(worksheet, header_row, patterns["annotations"])
    fields, header_cells = matrix.fields, matrix.header[matrix.sample_columns]
    name_field = find_column(pd.Series(fields.columns), patterns["sample_name"])
    sample_names = header_cells if name_field is None else fields.iloc[:, name_field]
    if name_field is not None:
        fields = fields.drop(columns=fields.columns[name_field])
        # One cell, as in "Group HMDB_ID", labels both the header's row and its own column.
        is_group_row = matrix.header[matrix.label_column].casefold().startswith("group")
        if is_group_row and not header_cells.equals(sample_names):
            fields = fields.assign(Group=header_cells)
    features, used_columns = _describe_chemicals(matrix.header, matrix.body)
    return RawExport(
        _FORMAT_NAME,
        quantity or "Abundance",
        features,
        sample_names.tolist(),
        fields.reset_index(drop=True),
        matrix.body[matrix.sample_columns].to_numpy(),
        build_position_describer(worksheet, matrix.body.index, sample_names.tolist()),
        matrix.list_annotation_columns(*used_columns)
        | list_other_quantities(list(sheets), quantity),
    )


def _read_separate_sheets(
    chemicals: tuple[pd.Series, pd.DataFrame],
    sheets: dict[str, tuple[Worksheet, int]],
    options: ReadOptions,
) -> RawExport:
    """Join a data sheet of `sheets` to the `chemicals` by CHEM_ID, and to the samples by name."""
    chemical_header, chemical_rows = chemicals
    features, _ = _describe_chemicals(chemical_header, chemical_rows)
    features.index = pd.Index(clean_cells(chemical_rows[find_column(chemical_header, "chemid")]))
    features = features[~features.index.duplicated()]
    data_sheets = {
        name: (worksheet, row)
        for name, (worksheet, row) in sheets.items()
        if any(_ID_PREFIX.sub("", cell) in features.index for cell in worksheet.head[row] if cell)
    }
    if not data_sheets:
        raise InputError(
            f"{next(iter(sheets.values()))[0].source} has no sheet whose headers are the CHEM_ID "
            "values of its chemical annotation. Use the workbook as Metabolon delivered it."
        )
    quantity = _select_sheet(data_sheets, options)
    worksheet = data_sheets[quantity][0]
    header, body = _read_frame(*data_sheets[quantity])
    sample_names = clean_cells(body[find_column(header, "parentsamplename")])
    identifiers = header.str.replace(_ID_PREFIX, "", regex=True)
    is_chemical = identifiers.isin(features.index) | identifiers.str.isdigit()
    field_tables = [_index_fields(header[~is_chemical], body)]
    field_tables += [
        _index_fields(*_read_frame(*sheet))
        for name, sheet in sheets.items()
        if name not in data_sheets
    ]
    fields = pd.concat([table.reindex(sample_names) for table in field_tables], axis="columns")
    identifiers = identifiers[is_chemical]
    features = features.reindex(identifiers).reset_index(drop=True)
    features["name"] = features["name"].fillna(pd.Series(identifiers.to_numpy()))
    describe_position = build_position_describer(worksheet, body.index, identifiers.tolist())
    return RawExport(
        _FORMAT_NAME,
        quantity,
        features.fillna(""),
        sample_names.tolist(),
        fields.fillna("").reset_index(drop=True),
        body[identifiers.index].to_numpy().T,
        lambda feature, record: describe_position(record, feature),
        list_other_quantities(list(data_sheets), quantity),
    )


def _read_frame(worksheet: Worksheet, header_row: int) -> tuple[pd.Series, pd.DataFrame]:
    """Return the header of `worksheet`, and the rows with data below it."""
    grid = worksheet.read_grid(header_row)
    body = grid.iloc[header_row + 1 :]
    return clean_cells(grid.iloc[header_row]), body[(body.to_numpy() != "").sum(axis=1) > 1]


def _index_fields(header: pd.Series, body: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of `body` that `header` names, indexed by PARENT_SAMPLE_NAME."""
    header = header[header != ""]
    fields = body[header.index].apply(clean_cells)
    fields = fields.set_index(find_column(header, "parentsamplename")).rename(columns=header)
    return fields[~fields.index.duplicated()]


def _describe_chemicals(header: pd.Series, rows: pd.DataFrame) -> tuple[pd.DataFrame, list[int]]:
    """Return `RawExport.features` for the annotation `rows`, and the columns that it uses."""
    patterns = get_format_patterns("metabolon")
    columns = [find_column(header, patterns[key]) for key in ("name", "pathway", "subpathway")]
    names, pathways, subpathways = (
        pd.Series("", rows.index, dtype=object) if column is None else clean_cells(rows[column])
        for column in columns
    )
    is_lipid = pathways.str.contains(patterns["lipid_pathway"], case=False).to_numpy(bool)
    features = {
        "name": names,
        "lipid_class": subpathways.mask(subpathways == "", pathways).where(is_lipid, ""),
        "reason": np.where(~is_lipid & (pathways != ""), NOT_A_LIPID_REASON, ""),
    }
    return pd.DataFrame(features), [column for column in columns if column is not None]
