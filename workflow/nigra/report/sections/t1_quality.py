"""The morphometry section's table of image quality."""

from collections.abc import Mapping

import pandas as pd

from nigra.report.context import MIN_CELL_SIZE, Row, Table
from nigra.report.filters import format_number

_MEASURE_TITLES = {
    "resolution_mm": "Resolution, mm",
    "sharpness": "Sharpness",
    "noise": "Noise",
    "ringing": "Ringing",
}


def build_quality_table(scans: pd.DataFrame, limits: Mapping[str, float]) -> Table:
    """Return each scanner's median measures in the feature table `scans`, and their `limits`.

    A scanner or a median of under `MIN_CELL_SIZE` participants is not shown.
    """
    headings, rows = ["Scanner", "Scans", *_MEASURE_TITLES.values()], list[Row]()
    if limits and len(scans):
        scanners = scans["scanner"].fillna("Unknown")
        is_rare = scans.groupby(scanners)["participant"].transform("nunique") < MIN_CELL_SIZE
        for name, group in scans.groupby(scanners.mask(is_rare, "Pooled")):
            is_shown = group["participant"].nunique() >= MIN_CELL_SIZE
            medians = group[list(_MEASURE_TITLES)].median()
            rows.append(
                [name, len(group), *(format_number(x) if is_shown else "" for x in medians)]
            )
        rows.append(["Limit", "", *(format_number(limits[name]) for name in _MEASURE_TITLES)])
    return Table(headings, rows, range(1, len(headings)))
