"""Read the exports of Biocrates' MetIDQ and WebIDQ, which have one row per injection."""

import re
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.cohorts.lipids.exports.raw_export import (
    NOT_A_LIPID_REASON,
    RawExport,
    ReadOptions,
    build_position_describer,
    get_format_patterns,
    list_other_quantities,
    parse_numbers,
    select_quantity,
)
from nigra.cohorts.lipids.exports.worksheets import Worksheet, clean_cells, find_column
from nigra.tables.parsing.lipid_names import select_lipids

_STATUS_SUFFIX = re.compile(r"(?i)[ ._]status$")
_BLOCK_TITLE = re.compile(r"(?i)#?(?:Met|Web)IDQ\S*\s*([^\[]*?)\s*(\[.*|\b(No|Target) ?Normali.*)?")
_BAR_CODE = re.compile(r"\d+[/-]\d+")
_DEFAULT_QUANTITY = "Concentration"


def read_biocrates(worksheets: list[Worksheet], options: ReadOptions) -> RawExport | None:
    """Return the export in `worksheets`, or None if they have another format.

    Rows under the header give each analyte's class and limits. Further blocks, each under a title,
    repeat the samples with intensities or other quantities.
    """
    patterns = get_format_patterns("biocrates")
    candidates = [
        (worksheet, row)
        for worksheet in worksheets
        if (row := worksheet.find_header_row(*patterns["header"])) is not None
    ]
    if not candidates:
        return None
    # The other worksheets hold single classes, or statuses.
    worksheet, header_row = max(
        candidates,
        key=lambda entry: (
            "status" not in entry[0].name.casefold(),
            len(select_lipids(entry[0].head[entry[1]], options.class_overrides)),
        ),
    )
    grid = worksheet.read_grid(header_row)
    header = clean_cells(grid.iloc[header_row])
    name_column = find_column(header, patterns["sample_name"])
    type_column = find_column(header, "sampletype")
    lipid_columns = header.index[header.isin(select_lipids(header, options.class_overrides))]
    lipid_columns = lipid_columns[~header[lipid_columns].str.contains(_STATUS_SUFFIX)]
    body = grid.iloc[header_row + 1 :]
    annotations = _read_annotation_rows(body, name_column, lipid_columns)
    records, quantity, quantities = _select_block(
        grid, header_row, name_column, options.quantity, worksheet
    )
    records = records[~records.index.isin(annotations.pop("row"))]

    status_columns = {
        _STATUS_SUFFIX.sub("", name): column
        for column, name in header.items()
        if _STATUS_SUFFIX.search(name)
    }
    classes = annotations.loc["Class"] if "Class" in annotations.index else header.map(lambda _: "")
    # Without a class or a status, a column is an analyte only if it lies among the lipids.
    is_analyte = (classes.ne("") & classes.ne("Class")) | header.index.isin(lipid_columns)
    if not is_analyte.any():
        return None
    if not classes.ne("").any():
        is_analyte |= (header.index > lipid_columns[0]) & (header.index < lipid_columns[-1])
    is_analyte |= header.isin(status_columns) & (header.index > header.index[is_analyte][0])
    is_status = header.index.isin(
        [status_columns[name] for name in header[is_analyte] if name in status_columns]
    )
    is_analyte &= ~is_status & header.ne("")
    names, analytes = header[is_analyte], header.index[is_analyte]
    field_names = header[~is_analyte & ~is_status & header.ne("")].drop(name_column)
    fields = records[field_names.index].apply(clean_cells).set_axis(field_names, axis="columns")

    is_undetected = np.zeros((len(names), len(records)), bool)
    has_status = names.isin(status_columns).to_numpy()
    statuses = records[names[has_status].map(status_columns)].to_numpy().T
    undetected_statuses = [
        status
        for status in pd.unique(statuses.ravel())
        if re.fullmatch(patterns["undetected_status"], " ".join(status.split()), re.IGNORECASE)
    ]
    is_undetected[has_status] = pd.DataFrame(statuses).isin(undetected_statuses)
    plate_column = find_column(header, "platebarcode")
    plates = records[plate_column] if plate_column is not None else records[0].map(lambda _: "")
    limits = _read_detection_limits(annotations[analytes], plates, worksheet)
    limits[has_status | ("concentration" not in quantity.casefold())] = np.nan

    sample_names = clean_cells(records[name_column])
    if type_column is not None:
        types = clean_cells(records[type_column])
        sample_names = sample_names.mask(sample_names.eq("") & types.ne("Sample"), types)
    describe_position = build_position_describer(worksheet, records.index, names.tolist())
    other_worksheets = [other.name for other in worksheets if other.name]
    return RawExport(
        "Biocrates",
        quantity,
        _describe_analytes(names, classes[is_analyte]),
        sample_names.tolist(),
        fields.reset_index(drop=True),
        records[analytes].to_numpy().T,
        lambda feature, record: describe_position(record, feature),
        list_other_quantities(quantities, quantity)
        | list_other_quantities(other_worksheets, worksheet.name),
        is_undetected,
        limits,
    )


def _select_block(
    grid: pd.DataFrame, header_row: int, name_column: Any, requested: str | None, source: object
) -> tuple[pd.DataFrame, str, list[str]]:
    """Return the rows of the block that is read, its quantity, and the quantities of all blocks.

    `requested` is the config key lipids.quantity.
    """
    patterns = get_format_patterns("biocrates")
    is_filled = grid.to_numpy() != ""
    first_columns = pd.Series(is_filled.argmax(axis=1), grid.index)
    first_cells = pd.Series(grid.to_numpy()[np.arange(len(grid)), first_columns], grid.index)
    titles = first_cells.map(
        lambda cell: (match := _BLOCK_TITLE.fullmatch(cell.strip())) and match[1]
    )
    is_labeled = first_cells.str.fullmatch(patterns["row_label"]) & grid[name_column].eq("")
    # Any other label stands in the same column as the known ones.
    label_columns = first_columns[is_labeled & (first_columns > name_column)]
    is_annotation = is_labeled | first_columns.isin(label_columns)
    is_record = (grid.index > header_row + 1) & is_filled[:, 1:].any(axis=1) & titles.isna()
    # A block may repeat the header and the analytes' annotations.
    is_record &= ~is_annotation & grid[name_column].ne(grid[name_column].iloc[header_row])
    blocks = titles.where(titles != "").ffill().fillna(_DEFAULT_QUANTITY)[is_record]
    quantities = blocks.unique().tolist() or [_DEFAULT_QUANTITY]
    quantity = select_quantity(quantities, patterns["quantities"], lambda _: 1, requested, source)
    return grid.loc[blocks.index[blocks == quantity]], quantity, quantities


def _read_annotation_rows(
    rows: pd.DataFrame, name_column: Any, lipid_columns: pd.Index
) -> pd.DataFrame:
    """Return the `rows` above the first sample that annotate the analytes, indexed by label."""
    annotations: list[pd.Series] = []
    for number, raw_cells in rows.iterrows():
        cells = clean_cells(raw_cells)
        filled = cells[cells != ""]
        if filled.empty:
            continue
        is_labeled = re.fullmatch(get_format_patterns("biocrates")["row_label"], filled.iloc[0])
        # WebIDQ may omit the label of the classes.
        is_class_row = not annotations and filled.index[0] > 1 and len(lipid_columns) > 0
        if is_class_row:
            is_class_row = cells[lipid_columns].str.fullmatch(r"[^\W\d]\D{4,}").all()
        if not (is_labeled or is_class_row):
            if filled.index[0] <= name_column:
                break
            continue
        label = "Class" if is_class_row else filled.iloc[0]
        annotations.append(pd.Series({**cells, "row": number}, name=label, dtype=object))
    table = pd.DataFrame(annotations, columns=[*rows.columns, "row"], dtype=object)
    return table[(table.index != "Class") | ~table.index.duplicated()]


def _read_detection_limits(
    annotations: pd.DataFrame, plates: pd.Series, worksheet: Worksheet
) -> FloatArray:
    """Return the LOD of each analyte in each record: its plate's, or else the lowest listed."""
    rows = annotations.loc[[str(label).startswith("LOD") for label in annotations.index], :]
    values = parse_numbers(rows.to_numpy(), worksheet.source)
    limits = np.full((annotations.shape[1], len(plates)), np.nan)
    plate_codes = [_find_bar_codes(plate) for plate in plates]
    for label, row_limits in zip(rows.index, values, strict=True):
        is_on_plate = np.array(
            [bool(codes & _find_bar_codes(label)) for codes in plate_codes], bool
        )
        limits[:, is_on_plate] = np.fmin(limits[:, is_on_plate], row_limits[:, None])
    lowest_limits = np.fmin.reduce(values, axis=0, initial=np.nan)
    return np.where(np.isnan(limits), lowest_limits[:, None], limits)


def _find_bar_codes(text: str) -> set[str]:
    return {code.replace("/", "-") for code in _BAR_CODE.findall(text)}


def _describe_analytes(names: pd.Series, classes: pd.Series) -> pd.DataFrame:
    """Return `RawExport.features`, given the analytes' `names` and Biocrates' `classes`."""
    patterns = get_format_patterns("biocrates")
    lipid_classes = classes.str.casefold().map(patterns["lipid_classes"]).fillna("")
    is_lipid = names.isin(select_lipids(names, {})) | lipid_classes.ne("")
    is_derived = classes.str.contains(patterns["derived_class"], case=False)
    is_derived |= names.str.contains(patterns["derived_name"], case=False)
    reasons = np.select(
        [is_derived.to_numpy(bool), (~is_lipid & classes.ne("")).to_numpy(bool)],
        ["a sum or ratio of other analytes", NOT_A_LIPID_REASON],
        "",
    )
    return pd.DataFrame({"name": names, "lipid_class": lipid_classes, "reason": reasons})
