"""Select one assay method per analyte, since the scales of different methods differ."""

import pandas as pd

# The columns of the assays table that identify a method.
ASSAY_METHOD_COLUMNS = ["specimen", "test", "project", "units"]


def format_method_names(rows: pd.DataFrame, method_columns: list[str]) -> pd.Series:
    """Return each of the `rows`' values in `method_columns`, joined by " | "."""
    parts = [rows[name].astype("str").fillna("") for name in method_columns]
    return parts[0].str.cat(parts[1:], sep=" | ") if parts[1:] else parts[0]


def select_best_covered_method(
    rows: pd.DataFrame, method_columns: list[str], case_ids: pd.Index
) -> pd.DataFrame:
    """Return the `rows` of the method that measured the most participants among `case_ids`.

    A method is a combination of values in `method_columns`. Methods are never pooled.
    """
    if rows.empty:
        return rows
    method_indices = rows.groupby(method_columns, dropna=False).ngroup()
    coverage = (
        rows["participant"]
        .where(rows["participant"].isin(case_ids))
        .groupby(method_indices)
        .nunique()
    )
    return rows[method_indices == coverage.idxmax()]
