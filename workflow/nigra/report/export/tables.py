"""Encode a table of the report as CSV."""

import csv
import io
import math
from collections.abc import Sequence

from nigra.report.context import Table
from nigra.report.filters import MISSING_VALUE, NumericText

_FORMULA_PREFIXES = ("=", "+", "-", "@")


def encode_table(table: Table, is_simulated: bool) -> bytes:
    """Return `table` as UTF-8 CSV with a byte order mark, which Excel needs.

    A NumericText cell gives its unrounded number, and a further column for each of its other
    numbers, such as `<heading>: low`. `is_simulated` adds the column `simulated`.
    """
    headings: list[str] = []
    columns: list[Sequence[object]] = []
    for heading, cells in zip(table.headings, zip(*table.rows, strict=False), strict=False):
        numbers = [cell.numbers if isinstance(cell, NumericText) else {} for cell in cells]
        headings.append(heading or "Item")
        columns.append([row.get("value", cell) for row, cell in zip(numbers, cells, strict=True)])
        for name in dict.fromkeys(name for row in numbers for name in row if name != "value"):
            headings.append(f"{heading}: {name}")
            columns.append([row.get(name) for row in numbers])
    if is_simulated:
        headings.append("simulated")
        columns.append([True] * len(table.rows))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows(map(_format_cell, row) for row in [headings, *zip(*columns, strict=True)])
    return text.getvalue().encode("utf-8-sig")


def _format_cell(cell: object) -> str:
    """Return `cell` as text. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(cell, str):
        text = "" if cell == MISSING_VALUE else cell.replace("\N{NO-BREAK SPACE}", " ")
        return f"'{text}" if text.lstrip().startswith(_FORMULA_PREFIXES) else text
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:z.6g}"
    return "" if cell is None else str(cell)
