"""The cohort's feature tables that fusion reads."""

from collections.abc import Mapping, Sequence

import pandas as pd

FEATURE_TABLE_NAMES = ["participants", "scores", "items", "assays", "dat", "freesurfer"]


def read_feature_tables(
    files: Mapping[str, str | None], cohorts: Sequence[str]
) -> dict[str, pd.DataFrame]:
    """Return the rows of `cohorts` in each of `files`, parquet paths by table name or None."""
    filters = [("cohort", "in", cohorts)]
    return {name: pd.read_parquet(path, filters=filters) for name, path in files.items() if path}
