"""The paper's stacked classifier: a random forest, LightGBM and XGBoost, tuned in inner folds.

It needs far fewer fits than a grid search followed by stacking. One fit evaluates every forest
depth, or every number of boosting rounds, and the out-of-fold predictions of the best
hyperparameters are reused to train the meta-learner, a logistic regression.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import lightgbm
import numpy as np
import xgboost
from sklearn.linear_model import LogisticRegression

from nigra.array_types import FloatArray, IntArray
from nigra.stats.metrics import compute_held_out_auc
from nigra.stats.model_selection import assign_stratified_folds
from nigra.stats.models.forest import bin_features, fit_forest

INNER_FOLD_COUNT = 5
FOREST_TREE_COUNT, FOREST_DEPTHS = 200, (3, 6, 12)
BOOSTING_DEPTHS, BOOSTING_ROUNDS = (1, 3), (25, 50, 100)
LEARNING_RATE, FEATURE_FRACTION, MIN_LEAF_SIZE = 0.1, 0.3, 5
# Few scores have more levels, and on continuous features the default of 256 dominates the runtime.
MAX_BINS = 32
# The forest is compiled for each number of targets. Empty classes change no split.
_MIN_TARGET_COUNT = 4


@dataclass(frozen=True)
class ClassificationDataset:
    """Training data of a classifier.

    Attributes
    ----------
    features : array of shape (n_samples, n_features), without NaN.
    labels : class indices in range(class_count), of shape (n_samples,).
    class_count : the number of classes, including any without samples.
    seed : the seed of the inner folds and of the learners.
    """

    features: FloatArray
    labels: IntArray
    class_count: int
    seed: int

    def select_rows(self, indexer: np.ndarray) -> ClassificationDataset:
        """Return the samples selected by `indexer`, a mask or an array of indices."""
        return ClassificationDataset(
            self.features[indexer], self.labels[indexer], self.class_count, self.seed
        )


# Fits on a dataset, and returns test probabilities of shape (n_candidates, n_test, n_classes).
Learner = Callable[[ClassificationDataset, FloatArray, Sequence[int], Sequence[int]], FloatArray]


def fit_predict_stack(
    training: ClassificationDataset, test_features: FloatArray
) -> tuple[FloatArray, tuple[int, int]]:
    """Tune and fit the stack on `training`, and apply it to `test_features` (n_test, n_features).

    Returns probabilities of shape (n_test, class_count), and XGBoost's selected depth and number of
    rounds.
    """
    fold_ids = assign_stratified_folds(
        training.labels, INNER_FOLD_COUNT, np.random.default_rng(training.seed)
    )
    grids: list[tuple[Learner, Sequence[int], Sequence[int]]] = [
        (_fit_predict_forest, FOREST_DEPTHS, [FOREST_TREE_COUNT]),
        (_fit_predict_lightgbm, BOOSTING_DEPTHS, BOOSTING_ROUNDS),
        (fit_predict_xgboost, BOOSTING_DEPTHS, BOOSTING_ROUNDS),
    ]
    meta_train, meta_test = [], []
    for learner, depths, sizes in grids:
        candidates = list(product(depths, sizes))
        out_of_fold = np.empty((len(candidates), len(fold_ids), training.class_count))
        for fold_index in range(INNER_FOLD_COUNT):
            is_held_out = fold_ids == fold_index
            inner_training = training.select_rows(~is_held_out)
            out_of_fold[:, is_held_out] = learner(
                inner_training, training.features[is_held_out], depths, sizes
            )
        aucs = [
            np.nansum(compute_held_out_auc(training.labels, predictions, fold_ids).by_class)
            for predictions in out_of_fold
        ]
        depth, size = candidates[best_index := int(np.argmax(aucs))]
        meta_train.append(out_of_fold[best_index])
        meta_test.append(learner(training, test_features, [depth], [size])[0])
    probabilities, present_classes = (
        np.zeros((len(test_features), training.class_count)),
        np.unique(training.labels),
    )
    probabilities[:, present_classes] = 1
    if len(present_classes) > 1:
        meta_learner = LogisticRegression(max_iter=1000).fit(np.hstack(meta_train), training.labels)
        probabilities[:, present_classes] = meta_learner.predict_proba(np.hstack(meta_test))
    return probabilities, (depth, size)


def fit_predict_xgboost(
    training: ClassificationDataset,
    test_features: FloatArray,
    depths: Sequence[int],
    round_counts: Sequence[int],
) -> FloatArray:
    """Fit XGBoost on `training`, and apply it to `test_features` (n_test, n_features).

    Returns probabilities of shape (n_candidates, n_test, class_count), for the Cartesian product of
    `depths` and `round_counts`.
    """
    train_matrix, test_matrix = (
        _build_dmatrix(training.features, training.labels),
        _build_dmatrix(test_features),
    )
    boosters = (
        _train_xgboost(training, train_matrix, depth, max(round_counts)) for depth in depths
    )
    return np.array(
        [
            booster.predict(test_matrix, iteration_range=(0, count))
            for booster in boosters
            for count in round_counts
        ]
    )


def compute_tree_shap(
    training: ClassificationDataset, rows: FloatArray, depth: int, round_count: int
) -> FloatArray:
    """Return exact SHAP values of shape (len(rows), class_count, n_features) for `rows`.

    They are those of XGBoost fitted on `training`, with `round_count` rounds of trees of `depth`.
    """
    booster = _train_xgboost(
        training, _build_dmatrix(training.features, training.labels), depth, round_count
    )
    return booster.predict(_build_dmatrix(rows), pred_contribs=True)[..., :-1]


def _build_dmatrix(features: FloatArray, labels: IntArray | None = None) -> xgboost.DMatrix:
    return xgboost.DMatrix(features, labels, nthread=1)


def _train_xgboost(
    training: ClassificationDataset, train_matrix: xgboost.DMatrix, depth: int, round_count: int
) -> xgboost.Booster:
    settings = {
        "objective": "multi:softprob",
        "num_class": training.class_count,
        "max_depth": depth,
        "learning_rate": LEARNING_RATE,
        "colsample_bytree": FEATURE_FRACTION,
        "max_bin": MAX_BINS,
        "seed": training.seed,
        "nthread": 1,
    }
    # xgboost.train would add a fifth to the time, in callbacks and in serializing the model.
    booster = xgboost.Booster(settings, [train_matrix])
    for round_index in range(round_count):
        booster.update(train_matrix, round_index)
    return booster


def _fit_predict_lightgbm(
    training: ClassificationDataset,
    test_features: FloatArray,
    depths: Sequence[int],
    round_counts: Sequence[int],
) -> FloatArray:
    settings = {
        "objective": "multiclass",
        "num_class": training.class_count,
        "learning_rate": LEARNING_RATE,
        "feature_fraction": FEATURE_FRACTION,
        "min_data_in_leaf": MIN_LEAF_SIZE,
        "max_bin": MAX_BINS,
        "feature_pre_filter": False,
        "seed": training.seed % 2**31,
        "num_threads": 1,
        "force_col_wise": True,
        "deterministic": True,
        "verbosity": -1,
    }
    train_set = lightgbm.Dataset(training.features, training.labels, params=settings)
    boosters = (
        # Otherwise each model is written out as text and parsed again.
        lightgbm.train(
            settings | {"max_depth": depth},
            train_set,
            max(round_counts),
            keep_training_booster=True,
        )
        for depth in depths
    )
    return np.array(
        [
            booster.predict(test_features, num_iteration=count)
            for booster in boosters
            for count in round_counts
        ]
    )


def _fit_predict_forest(
    training: ClassificationDataset,
    test_features: FloatArray,
    depths: Sequence[int],
    tree_counts: Sequence[int],
) -> FloatArray:
    targets = np.eye(max(training.class_count, _MIN_TARGET_COUNT))[training.labels]
    max_features = int(np.sqrt(test_features.shape[1]))
    fit = fit_forest(
        bin_features(training.features),
        targets,
        tree_counts[0],
        max_features,
        training.seed,
        max_depth=max(depths),
    )
    probabilities = np.array([fit.forest.predict(test_features, depth) for depth in depths])
    return probabilities[..., : training.class_count]
