"""Full-rank design matrices."""

import numpy as np
import pandas as pd


def drop_collinear_columns(design: pd.DataFrame) -> pd.DataFrame:
    """Return `design` without the columns that are linear combinations of earlier columns."""
    independent_names: list[str] = []
    for column in design.columns:
        columns = design[[*independent_names, column]].to_numpy(float)
        norms = np.linalg.norm(columns, axis=0)
        if norms.all() and np.linalg.matrix_rank(columns / norms, 1e-7) > len(independent_names):
            independent_names.append(column)
    return design[independent_names]
