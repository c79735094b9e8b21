"""Pairwise associations between the results of two analyses, by partial canonical correlation."""

from collections.abc import Mapping
from itertools import combinations, product
from typing import TypedDict

import numpy as np
import pandas as pd
from scipy.stats import f

from nigra.array_types import FloatArray
from nigra.core.categories import SUBTYPES
from nigra.cross_analysis.participant_results import ParticipantResults
from nigra.stats.added_value.encoding import standardize_columns
from nigra.stats.group_tests import adjust_p_values
from nigra.stats.models.pca import compute_principal_components

MIN_ASSOCIATION_PATIENTS = 20
_MIN_PATIENTS_PER_COLUMN = 4
_OUTPUT_COLUMNS = ["first", "second", "people", "shared", "r", "p"]


class Association(TypedDict):
    """The shared variance, the partial correlation (NaN unless both are scalar) and the p-value."""

    shared: float
    r: float
    p: float


def compute_shared_variance(
    first: FloatArray, second: FloatArray, covariates: FloatArray
) -> Association | None:
    """Return the mean squared canonical correlation of `first` and `second`, corrected for chance.

    Before that correction it is r² for two numbers, eta² for a number and a grouping, and
    Cramér's V² for two groupings. The p-value is from the F approximation to Pillai's trace.

    Parameters
    ----------
    first, second : arrays of shape (n_patients, n_columns), without NaN.
    covariates : array of shape (n_patients, n_covariates), regressed out of both.

    Returns
    -------
    The association, or None if a set is constant or there are under four patients a column.
    """
    design = np.column_stack([np.ones(len(first)), covariates])
    degrees_of_freedom = len(design) - np.linalg.matrix_rank(design)
    residuals = [values - design @ np.linalg.lstsq(design, values)[0] for values in (first, second)]
    first_basis, second_basis = (compute_principal_components(values)[0] for values in residuals)
    min_rank, max_rank = sorted([first_basis.shape[1], second_basis.shape[1]])
    if not min_rank or len(design) < _MIN_PATIENTS_PER_COLUMN * (min_rank + max_rank):
        return None
    trace = ((first_basis.T @ second_basis) ** 2).sum()
    null_trace = min_rank * max_rank / degrees_of_freedom
    f_statistic = (degrees_of_freedom - max_rank) / max_rank * trace / max(min_rank - trace, 1e-12)
    is_scalar_pair = first.shape[1] == second.shape[1] == 1
    return {
        "shared": max(0, (trace - null_trace) / (min_rank - null_trace)),
        "r": np.corrcoef(residuals[0].T, residuals[1].T)[0, 1] if is_scalar_pair else np.nan,
        "p": f.sf(f_statistic, min_rank * max_rank, min_rank * (degrees_of_freedom - max_rank)),
    }


def compute_associations(
    patients: pd.DataFrame, results: Mapping[str, ParticipantResults]
) -> pd.DataFrame:
    """Return a row for each pair of measures from two of `results`, adjusted for age and sex.

    `patients` has one row per patient, with `age`, `sex` and the columns of all `results`. The
    column `q` holds the p-values after false discovery rate correction.
    """
    rows = []
    for first_results, second_results in combinations(results.values(), 2):
        for (first, first_columns), (second, second_columns) in product(
            first_results.measures.items(), second_results.measures.items()
        ):
            complete = patients.dropna(subset=first_columns + second_columns)
            if len(complete) < MIN_ASSOCIATION_PATIENTS:
                continue
            association = compute_shared_variance(
                standardize_columns(complete[first_columns]),
                standardize_columns(complete[second_columns]),
                standardize_columns(complete[["age", "sex"]]),
            )
            if association:
                rows.append(
                    {"first": first, "second": second, "people": len(complete), **association}
                )
    table = pd.DataFrame(rows, columns=_OUTPUT_COLUMNS).astype({"p": float})
    return table.assign(q=adjust_p_values(table["p"]))


def count_biotypes_by_subtype(patients: pd.DataFrame) -> list[list[int]]:
    """Return a row for each biotype: its label, and its slow, moderate and fast `patients`."""
    if not {"biotype", "subtype"} <= set(patients):
        return []
    counts = pd.crosstab(patients["biotype"], patients["subtype"])
    counts = counts.reindex(columns=SUBTYPES, fill_value=0)
    return counts.reset_index().astype(int).to_numpy().tolist()
