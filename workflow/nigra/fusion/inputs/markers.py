"""Markers: measures that are tested against the biotypes and axes, but not fused."""

import pandas as pd

from nigra.fusion.inputs.loader import read_feature_table
from nigra.tables.columns.unused import UnusedColumn
from nigra.tables.table import Table


def read_markers(
    table: Table | None, patient_ids: pd.Index, scan_markers: pd.DataFrame
) -> tuple[pd.DataFrame, list[UnusedColumn]]:
    """Return the markers that vary in `patient_ids`, and the unused columns of `table`.

    `table` is fusion.markers, and takes precedence over `scan_markers`, which is indexed by
    participant. The result has (view, feature) columns, with the view "markers".
    """
    values = pd.DataFrame(index=patient_ids, columns=pd.Index([], dtype="str"))
    unused: list[UnusedColumn] = []
    if table is not None:
        values, unused = read_feature_table(table, patient_ids, "fusion.markers")
        unused += [
            UnusedColumn(table="fusion.markers", column=column, reason="constant in the patients")
            for column in values.columns[values.reindex(patient_ids).nunique() < 2]
        ]
    scan_markers = scan_markers.drop(columns=values.columns, errors="ignore")
    values = values.reindex(patient_ids).join(scan_markers)
    values = values.loc[:, values.nunique() > 1]
    return pd.concat({"markers": values}, axis="columns", names=["view", "feature"]), unused
