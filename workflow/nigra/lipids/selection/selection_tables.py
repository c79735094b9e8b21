"""Tables of one feature selection: votes, importances and the directions of the associations."""

import numpy as np
import pandas as pd

from nigra.array_types import IntArray
from nigra.lipids.inputs.dataset import LipidDataset
from nigra.lipids.selection.linear_selectors import standardize_columns
from nigra.lipids.selection.selector import VOTING_METHODS, LipidSelector
from nigra.stats.group_tests import adjust_p_values


def build_vote_table(dataset: LipidDataset, selector: LipidSelector) -> pd.DataFrame:
    """Return the first stage of `selector`, with a row for each class or covariate of `dataset`."""
    columns, voter = selector.voting_columns, selector.voter
    votes = {method: voter.select_columns(method) for method in VOTING_METHODS}
    r, p = voter.correlations
    table = dataset.describe_variables().iloc[columns].reset_index(drop=True)
    return table.assign(
        **votes,
        votes=np.sum(list(votes.values()), axis=0),
        direction=_compute_directions(selector, columns),
        importance=voter.importance,
        r=r,
        p=p,
        q=adjust_p_values(pd.Series(p)),
    )


def build_importance_table(dataset: LipidDataset, selector: LipidSelector) -> pd.DataFrame:
    """Return the variables of `dataset` that `selector` retained, by decreasing importance."""
    columns, fit = selector.selected_columns, selector.selected_fit
    table = dataset.describe_variables().iloc[columns].reset_index(names="variable")
    importance = fit.importance if fit else np.empty(0)
    table = table.assign(importance=importance, direction=_compute_directions(selector, columns))
    return table.sort_values("importance", ascending=False, kind="stable")


def _compute_directions(selector: LipidSelector, columns: IntArray) -> IntArray:
    """Return the signs of standardized ridge coefficients, which are stable under collinearity."""
    features, outcome = (
        standardize_columns(selector.variables[:, columns]),
        selector.dataset.outcome,
    )
    penalty = len(features) * np.eye(len(columns))
    coefficients = np.linalg.solve(
        features.T @ features + penalty, (outcome - outcome.mean()) @ features
    )
    return np.sign(coefficients).astype(np.int64)
