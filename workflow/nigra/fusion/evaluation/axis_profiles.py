"""Loadings of the axes, and cross-validated prediction from them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t

from nigra.array_types import FloatArray, IntArray
from nigra.fusion.embedding.procrustes import compute_correlations
from nigra.stats.group_tests import adjust_p_values
from nigra.stats.model_selection import assign_stratified_folds, iterate_folds
from nigra.stats.models.pca import compute_principal_components
from nigra.stats.regression_metrics import bootstrap_r2

_AXIS_COUNT = 5
_FOLD_COUNT, _REPEAT_COUNT = 5, 10
_MIN_PARTICIPANTS = 25


def compute_axis_loadings(
    components: pd.DataFrame, features: pd.DataFrame, is_clustered: bool
) -> pd.DataFrame:
    """Return r, p and the FDR-adjusted q for each of `features` and the first five `components`.

    `features` has (view, feature) columns. `is_clustered` marks features that produced the axes.
    """
    axes = components.iloc[:, :_AXIS_COUNT]
    r = pd.DataFrame(
        compute_correlations(axes.to_numpy(), features.to_numpy()), axes.columns, features.columns
    )
    rows = r.rename_axis("axis").unstack().rename("r").reset_index()
    degrees_of_freedom = features.count().to_numpy().repeat(axes.shape[1]) - 2
    t_statistic = abs(rows["r"]) * np.sqrt(
        degrees_of_freedom.clip(0) / np.maximum(1 - rows["r"] ** 2, 1e-300)
    )
    rows["p"] = 2 * t.sf(t_statistic, degrees_of_freedom)
    return rows.assign(q=adjust_p_values(rows["p"]), clustered=is_clustered)


def compare_with_pca(components: pd.DataFrame, features: pd.DataFrame) -> dict[str, Any]:
    """Compare `components` with the principal components of the concatenated `features`.

    Returns the absolute correlations, and each view's fraction of every principal component.
    """
    values = features.fillna(0).to_numpy()
    scores = compute_principal_components(values - values.mean(axis=0))[0][:, :_AXIS_COUNT]
    weights = pd.DataFrame((values.T @ scores) ** 2, features.columns).groupby("view").sum()
    return {
        "r": abs(
            compute_correlations(components.iloc[:, :_AXIS_COUNT].to_numpy(), scores)
        ).tolist(),
        "views": (weights / weights.sum()).T.to_dict("list"),
    }


def predict_out_of_fold(
    axes: FloatArray, outcome: FloatArray, seed: int
) -> tuple[FloatArray, IntArray]:
    """Predict `outcome` from the first five `axes` by repeated five-fold cross-validation.

    Returns the linear regression's predictions and the fold numbers, which are drawn from `seed`.
    Both have shape (n_repeats, n_participants).
    """
    rng = np.random.default_rng(seed)
    design = np.column_stack([np.ones(len(axes)), axes[:, :_AXIS_COUNT]])
    strata = (outcome > np.median(outcome)).astype(int)
    fold_ids = np.array(
        [assign_stratified_folds(strata, _FOLD_COUNT, rng) for _ in range(_REPEAT_COUNT)]
    )
    predictions = np.empty(fold_ids.shape)
    for repeat in range(_REPEAT_COUNT):
        for is_train, is_test in iterate_folds(fold_ids[repeat]):
            coefficients = np.linalg.lstsq(design[is_train], outcome[is_train])[0]
            predictions[repeat, is_test] = design[is_test] @ coefficients
    return predictions, fold_ids


def predict_scores(
    components: pd.DataFrame, scores: pd.DataFrame, seed: int
) -> Sequence[dict[str, Any]]:
    """Return the cross-validated r and R² of each column of `scores` from `components`.

    The components must have been computed without those scores, or they would leak. `seed` is that
    of the folds and the bootstrap.
    """
    datasets = [
        (name, components.join(values.rename("y")).dropna()) for name, values in scores.items()
    ]
    return [
        {
            "score": name,
            **_evaluate_prediction(rows.drop(columns="y").to_numpy(), rows["y"].to_numpy(), seed),
        }
        for name, rows in datasets
        if len(rows) >= _MIN_PARTICIPANTS
    ]


def _evaluate_prediction(axes: FloatArray, outcome: FloatArray, seed: int) -> dict[str, Any]:
    predictions, fold_ids = predict_out_of_fold(axes, outcome, seed)
    training_means = predict_out_of_fold(axes[:, :0], outcome, seed)[0]
    model_errors = ((predictions - outcome) ** 2).mean(axis=0)
    reference_errors = ((training_means - outcome) ** 2).mean(axis=0)
    correlations = [
        compute_correlations(predictions[repeat, is_test, None], outcome[is_test, None]).item()
        for repeat in range(_REPEAT_COUNT)
        for _, is_test in iterate_folds(fold_ids[repeat])
    ]
    r2 = bootstrap_r2(model_errors, reference_errors, np.random.default_rng(seed))
    return {"r": np.mean(correlations), "r_sd": np.std(correlations, ddof=1), "r2": r2}
