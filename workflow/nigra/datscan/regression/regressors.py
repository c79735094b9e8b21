"""The regressors: ridge, and the paper's decision tree and XGBoost with optional k-means."""

import json
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import xgboost
from cattrs import override
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.stats.disclosure import MIN_GROUP_SIZE, compute_row_weights
from nigra.stats.models.ridge import fit_ridge

# Boosting rounds and XGBoost parameters. One round without shrinkage is a regression tree, so both
# learners have the same storage format and SHAP values.
_TREE_LEARNERS: dict[str, tuple[int, dict[str, Any]]] = {
    "tree": (1, {"eta": 1, "lambda": 0, "tree_method": "exact"}),
    "xgboost": (40, {"eta": 0.1, "max_bin": 32}),
}
# The weights of a participant's scans sum to 1, so a leaf has at least `MIN_GROUP_SIZE` of them.
_COMMON_TREE_PARAMETERS = {"max_depth": 3, "min_child_weight": MIN_GROUP_SIZE, "nthread": 1}


class _UnnamedMatrix(xgboost.DMatrix):
    """Skips the native lookups of feature names, which cost as much as a boosting round."""

    feature_names = feature_types = None


class _UnnamedBooster(xgboost.Booster):
    """As `_UnnamedMatrix`, for the booster."""

    feature_names = feature_types = None


@dataclass(frozen=True)
class RegressorConfig:
    """One candidate of the hyperparameter search. The field names are keys in details.json.

    Attributes
    ----------
    inputs : the name of a feature set, such as latents8.
    learner : tree, xgboost or ridge.
    kmeans : whether the distances to k-means centers are appended to the features.
    """

    inputs: str
    learner: str
    kmeans: bool = False


@dataclass(frozen=True)
class FeatureTransformer:
    """Standardization and mean imputation, followed by the distances to k-means centers.

    `mean` and `scale` have the shape (n_features,), and `centers` (n_centers, n_features).
    """

    mean: FloatArray
    scale: Annotated[FloatArray, override(rename="spread")]
    centers: Annotated[FloatArray, override(rename="centres")]

    def transform(self, features: FloatArray) -> FloatArray:
        """Map `features` (n_scans, n_features) to (n_scans, n_features + n_centers)."""
        scaled = np.where(np.isfinite(features), (features - self.mean) / self.scale, 0)
        return np.hstack([scaled, cdist(scaled, self.centers)]) if len(self.centers) else scaled


@dataclass(frozen=True)
class Regressor:
    """A fitted regressor as serializable data.

    `weights` holds ridge's intercept and coefficients, or `trees` holds XGBoost's JSON model; the
    other is empty.
    """

    config: Annotated[RegressorConfig, override(rename="recipe")]
    transformer: Annotated[FeatureTransformer, override(rename="scaling")]
    weights: FloatArray
    trees: str

    @cached_property
    def booster(self) -> xgboost.Booster:
        """The deserialized `trees`."""
        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.trees.encode()))

    def predict(self, features: FloatArray) -> FloatArray:
        """Return a prediction for each row of `features` (n_scans, n_features)."""
        learner = self.booster if self.trees else self.weights
        return _apply_learner(learner, self.transformer.transform(features))


def list_regressor_configs(feature_set_names: Sequence[str]) -> list[RegressorConfig]:
    """Return all candidates for `feature_set_names`. Ridge comes first, so it wins ties."""
    return [RegressorConfig(name, "ridge") for name in feature_set_names] + [
        RegressorConfig(name, learner, uses_kmeans)
        for name in feature_set_names
        for uses_kmeans in [False, True]
        for learner in _TREE_LEARNERS
    ]


def fit_regressor(
    config: RegressorConfig, features: FloatArray, target: FloatArray, groups: IntArray, seed: int
) -> Regressor:
    """Fit `config` to predict `target` (n_scans,) from `features` (n_scans, n_features).

    `groups` is the index of each scan's participant, and `seed` initializes k-means.
    """
    transformer = _fit_transformer(features, groups, config.kmeans, seed)
    inputs = transformer.transform(features)
    learner = _fit_learner(config.learner, inputs, target, compute_row_weights(groups))
    if isinstance(learner, np.ndarray):
        return Regressor(config, transformer, learner, "")
    trees = json.dumps(json.loads(learner.save_raw("json")))
    return Regressor(config, transformer, np.empty(0), trees)


def predict_fold(
    configs: Sequence[RegressorConfig],
    features: Mapping[str, FloatArray],
    target: FloatArray,
    groups: IntArray,
    is_test: BoolArray,
    seed: int,
) -> Iterator[FloatArray]:
    """Yield the predictions of each of `configs` for the scans in `is_test`.

    Preprocessing and learner are fitted on the other scans. `features` holds the feature sets by
    name; `target`, `groups` and `seed` are as in `fit_regressor`.
    """
    transformed: dict[tuple[str, bool], FloatArray] = {}
    is_training = ~is_test
    weights = compute_row_weights(groups[is_training])
    for config in configs:
        if (key := (config.inputs, config.kmeans)) not in transformed:
            values = features[config.inputs]
            transformer = _fit_transformer(
                values[is_training], groups[is_training], config.kmeans, seed
            )
            transformed[key] = transformer.transform(values)
        inputs = transformed[key]
        learner = _fit_learner(config.learner, inputs[is_training], target[is_training], weights)
        yield _apply_learner(learner, inputs[is_test])


def _fit_transformer(
    features: FloatArray, groups: IntArray, uses_kmeans: bool, seed: int
) -> FeatureTransformer:
    is_observed = np.isfinite(features)
    counts = is_observed.sum(axis=0).clip(1)
    mean = np.where(is_observed, features, 0).sum(axis=0) / counts
    squares = np.where(is_observed, features - mean, 0) ** 2
    standard_deviation = np.sqrt(squares.sum(axis=0) / counts)
    # A huge scale maps a constant feature to 0. It is finite because JSON has no infinity.
    scale = np.where(standard_deviation > 1e-12, standard_deviation, 1e300)
    transformer = FeatureTransformer(mean, scale, np.empty((0, features.shape[1])))
    if not uses_kmeans:
        return transformer
    cluster_count = min(len(features), max(8, int(8 * math.log(features.shape[1]))))
    kmeans = KMeans(cluster_count, init="random", n_init=1, random_state=seed % 2**32)
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        kmeans.fit(transformer.transform(features))
    memberships = np.unique(np.column_stack([kmeans.labels_, groups]), axis=0)
    is_large = np.bincount(memberships[:, 0], minlength=cluster_count) >= MIN_GROUP_SIZE
    return replace(transformer, centers=kmeans.cluster_centers_[is_large])


def _fit_learner(
    learner_name: str, inputs: FloatArray, target: FloatArray, weights: FloatArray
) -> FloatArray | xgboost.Booster:
    if learner_name == "ridge":
        ridge = fit_ridge(inputs, target[:, None])
        return np.append(ridge.intercept, ridge.weights)
    round_count, parameters = _TREE_LEARNERS[learner_name]
    data = _UnnamedMatrix(inputs, target, weight=weights, nthread=1)
    parameters = _COMMON_TREE_PARAMETERS | parameters | {"base_score": target.mean()}
    booster = _UnnamedBooster(parameters, [data])
    for round_index in range(round_count):
        booster.update(data, round_index)
    return booster


def _apply_learner(learner: FloatArray | xgboost.Booster, inputs: FloatArray) -> FloatArray:
    if isinstance(learner, np.ndarray):
        return learner[0] + inputs @ learner[1:]
    return learner.inplace_predict(inputs).astype(float)
