"""Cross-validated prediction of the subtype from the first visits, by ridge regression."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.core.categories import SUBTYPES
from nigra.core.progress import track_progress
from nigra.progression.model_description import build_probability_columns
from nigra.progression.prediction.classification_metrics import (
    compute_calibration,
    compute_roc_curves,
    summarize_auc,
)
from nigra.progression.prediction.cross_validation import (
    REPEAT_COUNT,
    Fold,
    assign_folds,
    iterate_fitted_folds,
)
from nigra.progression.prediction.fold_count import FOLD_COUNT
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.subtyping.subtype_model import SubtypeModel
from nigra.stats.metrics import AucResult, compute_held_out_auc
from nigra.stats.power import compute_detectable_auc_gain

_TOP_ITEM_COUNTS = [1, 2, 5, 10, 20, 40, 80]


def cross_validate_ridge(
    dataset: LongitudinalDataset,
    subtype_model: SubtypeModel,
    seed: int,
    repeat_count: int = REPEAT_COUNT,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Cross-validate the prediction of the subtype from each number of early visits.

    Parameters
    ----------
    dataset : the patients and controls.
    subtype_model : the model of the entire `dataset`. It only supplies the labels to score against.
    seed : the seed of the folds, the permutation baseline and the power calculation.
    repeat_count : the number of repeats of the cross-validation.

    Returns
    -------
    Out-of-fold probabilities by patient and month, and the content of prediction.json.
    """
    labels = subtype_model.predict(dataset.interpolated[dataset.is_patient])
    fold_ids = assign_folds(dataset, labels, seed, repeat_count)
    fitted_folds = track_progress(
        iterate_fitted_folds(dataset, fold_ids), FOLD_COUNT * repeat_count, "folds"
    )
    return _score_folds(dataset, labels, fold_ids, fitted_folds, seed)


def list_top_item_counts(item_count: int) -> list[int]:
    """Return the sizes of the top-ranked item subsets to evaluate, up to `item_count`."""
    return [count for count in _TOP_ITEM_COUNTS if count < item_count] + [item_count]


def compare_with_severity(
    labels: IntArray,
    probabilities: FloatArray,
    severity_probabilities: FloatArray,
    fold_ids: IntArray | None,
    seed: int,
) -> dict[str, Any]:
    """Compare a predictor with one that uses baseline severity alone.

    Parameters
    ----------
    labels : subtype indices of shape (n_patients,).
    probabilities, severity_probabilities : the two predictors' held-out probabilities, of shape
        ([n_repeats,] n_patients, n_subtypes).
    fold_ids : fold indices of shape ([n_repeats,] n_patients), or None for an external test set.
    seed : the seed of the power calculation.

    Returns
    -------
    The AUC of severity alone, the gain over it, and the smallest detectable gain.
    """
    severity_auc = compute_held_out_auc(labels, severity_probabilities, fold_ids)
    return {
        "severity_only": severity_auc.estimate_macro(),
        "gain_over_severity": compute_held_out_auc(labels, probabilities, fold_ids).estimate_gain(
            severity_auc
        ),
        "detectable_gain": compute_detectable_auc_gain(
            labels, severity_probabilities, probabilities, fold_ids, seed
        ),
    }


def _score_folds(
    dataset: LongitudinalDataset,
    labels: IntArray,
    fold_ids: IntArray,
    fitted_folds: Iterable[tuple[int, BoolArray, Fold]],
    seed: int,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Predict the held-out patients of all `fitted_folds`, and score them against `labels`."""
    fold_ids, months = fold_ids[:, dataset.is_patient], dataset.months[:-1].tolist()
    probabilities: dict[Any, FloatArray] = defaultdict(
        lambda: np.zeros((*fold_ids.shape, len(SUBTYPES)))
    )
    fold_labels, importance = np.zeros_like(fold_ids), np.zeros(len(dataset.items))
    rng, counts = np.random.default_rng(seed), list_top_item_counts(len(dataset.items))
    for repeat, is_held_out, fold in fitted_folds:
        fold_probabilities: dict[Any, FloatArray] = {
            last_month: fold.predict_proba(visit_count)
            for visit_count, last_month in enumerate(months, 1)
        }
        train_features, test_features = fold.build_features(1)
        fold_probabilities["severity"] = fold.predict_proba_from_severity()
        fold_probabilities["shuffled"] = fold.predict_proba_from_features(
            rng.permutation(train_features), rng.permutation(test_features)
        )
        # A linear model's SHAP value is its weight times the distance from the mean.
        weights, mean = fold.predictor.ridges[0].weights.mean(axis=1), train_features.mean(axis=0)
        ranked = (-abs((train_features - mean) * weights).mean(axis=0)).argsort()
        for count in counts:
            top_items = ranked[:count]
            fold_probabilities["top", count] = fold.predict_proba_from_features(
                train_features[:, top_items], test_features[:, top_items]
            )
        importance[fold.subtype_model.scaler.item_indices] += abs(
            (test_features - mean) * weights
        ).sum(axis=0)
        fold_labels[repeat, is_held_out] = fold.subtype_model.predict(fold.held_out.interpolated)
        for name, values in fold_probabilities.items():
            probabilities[name][repeat, is_held_out] = values

    def compute_auc(name: Any) -> AucResult:
        return compute_held_out_auc(labels, probabilities[name], fold_ids)

    averaged = {month: probabilities[month].mean(axis=0) for month in months}
    patient_ids = dataset.participant_ids[dataset.is_patient]
    table = pd.concat(
        pd.DataFrame(
            {"participant": patient_ids, "month": month, **build_probability_columns(values)}
        )
        for month, values in averaged.items()
    )
    return table, {
        "by_month": [
            {
                "month": month,
                **summarize_auc(compute_auc(month)),
                "roc": compute_roc_curves(labels, values),
            }
            for month, values in averaged.items()
        ],
        **compare_with_severity(
            labels, probabilities[0], probabilities["severity"], fold_ids, seed
        ),
        "shuffled": compute_auc("shuffled").estimate_macro(),
        "against_each_folds_labels": compute_held_out_auc(
            fold_labels, probabilities[0], fold_ids
        ).estimate_macro(),
        "calibration": compute_calibration(labels, averaged[0]),
        "top_items": [
            {"items": count, "auc": compute_auc(("top", count)).estimate_macro()}
            for count in counts
        ],
        "shap": dict(zip(dataset.items.tolist(), importance / fold_ids.size, strict=True)),
    }
