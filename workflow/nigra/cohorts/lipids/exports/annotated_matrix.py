"""The layout of MS-DIAL and of Metabolon's older workbooks: a matrix annotated on two sides.

Features are in rows, with their annotations to the left. Samples are in columns, with their
annotations above the header, and the labels of those in the last column before the samples.
"""

import re
from dataclasses import dataclass

import pandas as pd

from nigra.cohorts.lipids.exports.worksheets import Worksheet, clean_cells
from nigra.tables.parsing.text import normalize_name


@dataclass(frozen=True)
class AnnotatedMatrix:
    """The parts of a worksheet. Columns are labeled by position, and rows by number.

    Attributes
    ----------
    header, body : the header, and the rows with data below it.
    sample_columns : the columns of values.
    fields : the sample annotations, with one row for each of `sample_columns`.
    label_column : the column of their labels; None without such annotations.
    """

    header: pd.Series
    body: pd.DataFrame
    sample_columns: pd.Index
    fields: pd.DataFrame
    label_column: int | None

    def read_column(self, column: int | None) -> pd.Series:
        """Return the feature annotation in `column`, which is empty text if that is None."""
        if column is None:
            return pd.Series("", self.body.index, dtype=object)
        return clean_cells(self.body[column])

    def list_annotation_columns(self, *used_columns: int | None) -> dict[str, str]:
        """Return the entries of `RawExport.unused_columns` for the other feature annotations."""
        names = self.header.drop([*self.sample_columns, *used_columns], errors="ignore")
        return dict.fromkeys(names[names != ""], "describes the species")


def read_annotated_matrix(
    worksheet: Worksheet, header_row: int, annotation_pattern: str
) -> AnnotatedMatrix:
    """Split `worksheet`, whose header is at the index `header_row`.

    `annotation_pattern` matches the normalized headers of the known feature annotations.
    """
    grid = worksheet.read_grid(header_row)
    header = clean_cells(grid.iloc[header_row])
    is_annotation = header.map(
        lambda name: bool(re.fullmatch(annotation_pattern, normalize_name(name)))
    )
    upper_rows = []
    for _, raw_cells in grid.iloc[:header_row].iterrows():
        cells = clean_cells(raw_cells)
        # A title may stand in the empty corner, to the left of the label.
        filled = cells[(cells != "") & (cells.index > 0)]
        if len(filled) > 1:
            upper_rows.append((filled.index[0], cells))
    label_columns = [column for column, _ in upper_rows]
    label_column = max(label_columns, key=label_columns.count, default=None)
    fields = pd.DataFrame(
        {
            cells[label_column]: cells
            for _, cells in upper_rows
            if label_column is not None and cells[label_column]
        },
        header.index,
        dtype=object,
    )
    if label_column is None:
        is_sample = header.ne("") & ~is_annotation & (header.index > is_annotation.idxmax())
    else:
        # A column that was added afterwards, such as one of remarks, has no annotations.
        has_annotations = fields.ne("").any(axis="columns")
        is_sample = has_annotations & (header.index > label_column)
    body = grid.iloc[header_row + 1 :]
    # Empty rows, and notes below the table, have at most one cell.
    body = body[(body.to_numpy() != "").sum(axis=1) > 1]
    return AnnotatedMatrix(header, body, header.index[is_sample], fields[is_sample], label_column)
