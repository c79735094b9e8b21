"""Nested cross-validation by participant, and the paper's cross-validation by scan."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.datscan.inputs.cross_fitting import FOLD_COUNT
from nigra.datscan.regression.regressors import (
    RegressorConfig,
    list_regressor_configs,
    predict_fold,
)
from nigra.stats.model_selection import assign_group_folds, iterate_folds

MIN_TESTED_PARTICIPANTS = 10
_INNER_FOLD_COUNT = 3


@dataclass(frozen=True)
class RegressionDataset:
    """One outcome's scans, in the feature spaces that one half of the participants defines.

    Attributes
    ----------
    features : arrays of shape (n_scans, n_features) by feature set. A *family* is the sets whose
        names share a prefix, such as latents3 and latents8.
    target : the outcome, of shape (n_scans,).
    groups : the index of each scan's participant, from 0.
    fold_ids : each scan's test fold; -1 in the half that trained the autoencoder.
    seed : seed of the inner folds, of k-means and of the bootstrap.
    """

    features: dict[str, FloatArray]
    target: FloatArray
    groups: IntArray
    fold_ids: IntArray
    seed: int

    def select_scans(self, mask: BoolArray) -> RegressionDataset:
        """Return the scans in `mask`, with `groups` renumbered."""
        groups = np.unique(self.groups[mask], return_inverse=True)[1]
        features = {name: values[mask] for name, values in self.features.items()}
        return RegressionDataset(
            features, self.target[mask], groups, self.fold_ids[mask], self.seed
        )

    def list_configs(self, family: str) -> list[RegressorConfig]:
        """Return the candidate regressors for the feature sets of `family`."""
        return list_regressor_configs([name for name in self.features if name.startswith(family)])

    def predict_out_of_fold(
        self, configs: Sequence[RegressorConfig], fold_ids: IntArray
    ) -> FloatArray:
        """Return the cross-validated predictions of `configs`, of shape (n_configs, n_scans).

        Scans with negative `fold_ids` are always in the training set, and their entries are NaN.
        """
        predictions = np.full((len(configs), len(fold_ids)), np.nan)
        for _, is_test in iterate_folds(fold_ids):
            predictions[:, is_test] = self._predict_fold(configs, is_test)
        return predictions

    def select_config(self, configs: Sequence[RegressorConfig]) -> RegressorConfig:
        """Return the one of `configs` with the lowest squared error in folds by participant."""
        rng = np.random.default_rng(self.seed)
        fold_ids = assign_group_folds(self.groups, _INNER_FOLD_COUNT, rng)
        errors = self.predict_out_of_fold(configs, fold_ids) - self.target
        return configs[int((errors**2).sum(axis=1).argmin())]

    def predict_nested(self, configs: Sequence[RegressorConfig]) -> FloatArray:
        """Return out-of-fold predictions (n_scans,), selecting among `configs` within each fold."""
        predictions = np.full(len(self.target), np.nan)
        for is_training, is_test in iterate_folds(self.fold_ids):
            config = self.select_scans(is_training).select_config(configs)
            (predictions[is_test],) = self._predict_fold([config], is_test)
        return predictions

    def _predict_fold(
        self, configs: Sequence[RegressorConfig], is_test: BoolArray
    ) -> list[FloatArray]:
        return [*predict_fold(configs, self.features, self.target, self.groups, is_test, self.seed)]


def is_testable(halves: Sequence[RegressionDataset]) -> bool:
    """Whether the datasets `halves` have enough participants and folds, and a varying outcome."""
    fold_count = sum(len(set(half.fold_ids) - {-1}) for half in halves)
    return (
        len(set(halves[0].groups)) >= MIN_TESTED_PARTICIPANTS
        and fold_count > 2
        and bool(np.ptp(halves[0].target))
    )


def predict_cross_fitted(
    halves: Sequence[RegressionDataset], family: str, ridge_only: bool = False
) -> FloatArray:
    """Return each scan's nested prediction from `family`, in the space fitted without its half.

    `halves` has one dataset for each half. `ridge_only` removes the tree models from the search.
    """
    predictions = []
    for half in halves:
        configs = half.list_configs(family)
        if ridge_only:
            configs = [config for config in configs if config.learner == "ridge"]
        predictions.append(half.predict_nested(configs))
    return np.nansum(predictions, axis=0)


def evaluate_configs(halves: Sequence[RegressionDataset]) -> list[dict[str, Any]]:
    """Return each candidate on the latent variables, with its errors in the folds of `halves`."""
    configs = halves[0].list_configs("latents")
    predictions = np.nansum(
        [half.predict_out_of_fold(configs, half.fold_ids) for half in halves], 0
    )
    rows = zip(configs, predictions, strict=True)
    return [asdict(config) | measure_errors(halves[0].target, row) for config, row in rows]


def evaluate_paper_protocol(dataset: RegressionDataset) -> list[dict[str, Any]]:
    """As `evaluate_configs`, for the paper's tree models in ten folds of the scans of `dataset`.

    A participant's scans fall in different folds, which leaks their outcome.
    """
    rng = np.random.default_rng(dataset.seed)
    fold_ids = assign_group_folds(np.arange(len(dataset.target)), FOLD_COUNT, rng)
    rows = evaluate_configs([replace(dataset, fold_ids=fold_ids)])
    return [row for row in rows if row["learner"] != "ridge"]


def measure_errors(target: FloatArray, predictions: FloatArray) -> dict[str, float]:
    """Return the R², MAE and RMSE of `predictions`; the last two are in the units of `target`."""
    mean_squared_error = np.mean((predictions - target) ** 2)
    return {
        "r2": 1 - mean_squared_error / target.var(),
        "mae": abs(predictions - target).mean(),
        "rmse": np.sqrt(mean_squared_error),
    }
