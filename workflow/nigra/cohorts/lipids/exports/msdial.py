"""Read the alignment results of MS-DIAL 4 and 5."""

import pandas as pd

from nigra.cohorts.lipids.exports.annotated_matrix import read_annotated_matrix
from nigra.cohorts.lipids.exports.raw_export import (
    RawExport,
    ReadOptions,
    build_position_describer,
    get_format_patterns,
)
from nigra.cohorts.lipids.exports.worksheets import Worksheet, find_column


def read_msdial(worksheets: list[Worksheet], _: ReadOptions) -> RawExport | None:
    """Return the alignment result in `worksheets`, or None if they have another format."""
    patterns = get_format_patterns("msdial")
    for worksheet in worksheets:
        if (header_row := worksheet.find_header_row(*patterns["header"])) is not None:
            break
    else:
        return None
    matrix = read_annotated_matrix(worksheet, header_row, patterns["annotations"])
    names = matrix.header[matrix.sample_columns]
    # The last columns are the average and standard deviation of each class, named after it.
    is_statistic = matrix.fields.isin(patterns["statistics"]).any(axis="columns")
    is_statistic |= matrix.fields.filter(["File type"]).eq("NA").any(axis="columns")
    # A normalized copy of the samples may follow a column of internal standards.
    is_copy = names.isin(patterns["copy_separators"]).cummax()
    columns = names.index[~is_statistic & ~is_copy]
    name_column = find_column(matrix.header, "metabolitename")
    adduct_column = find_column(matrix.header, "adduct.*")
    unused_columns = matrix.list_annotation_columns(name_column, adduct_column)
    if is_statistic.any():
        unused_columns["Average, Stdev"] = "statistics of the samples"
    if is_copy.any():
        unused_columns[f"{names[is_copy].iloc[0]} and later columns"] = "the samples are repeated"
    return RawExport(
        "MS-DIAL",
        "Alignment result",
        pd.DataFrame(
            {"name": matrix.read_column(name_column), "adduct": matrix.read_column(adduct_column)}
        ),
        names[columns].tolist(),
        matrix.fields.loc[columns].reset_index(drop=True),
        matrix.body[columns].to_numpy(),
        build_position_describer(worksheet, matrix.body.index, names[columns].tolist()),
        unused_columns,
    )
