"""Nested cross-validation of the stack: by month, by feature panel, and by the paper's protocol."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray, IntArray
from nigra.core.categories import SUBTYPES
from nigra.progression.prediction.classification_metrics import compute_roc_curves, summarize_auc
from nigra.progression.prediction.cross_validation import (
    Fold,
    add_control_class,
    assign_folds,
    build_fold,
)
from nigra.progression.prediction.feature_panels import preprocess_panel
from nigra.progression.prediction.stacking import (
    ClassificationDataset,
    compute_tree_shap,
    fit_predict_stack,
    fit_predict_xgboost,
)
from nigra.progression.prediction.validation import list_top_item_counts
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.preprocessing.scaling import MIN_CONTROLS
from nigra.progression.subtyping.subtype_model import SubtypeModel
from nigra.stats.metrics import compute_held_out_auc

_MAX_PAPER_VISITS = 2


def assign_outer_folds(
    dataset: LongitudinalDataset, subtype_model: SubtypeModel, seed: int
) -> IntArray:
    """Return each participant's outer fold: the first repeat of ridge's cross-validation.

    The folds of `dataset` are stratified by the labels of `subtype_model`, and drawn with `seed`.
    """
    return assign_folds(
        dataset, subtype_model.predict(dataset.interpolated[dataset.is_patient]), seed, 1
    )[0]


def build_training_set(fold: Fold, features: FloatArray, seed: int) -> ClassificationDataset:
    """Label the training `features` with the mixture of `fold`. `seed` is the classifier's."""
    return ClassificationDataset(
        features, fold.subtype_model.mixture.predict(fold.targets), len(SUBTYPES), seed
    )


def predict_stack_from_baseline(fold: Fold, seed: int) -> FloatArray:
    """Return the subtype probabilities of the held-out patients of `fold`, with this `seed`."""
    train_features, test_features = fold.build_features(1)
    return fit_predict_stack(build_training_set(fold, train_features, seed), test_features)[0]


def evaluate_stack_fold(
    dataset: LongitudinalDataset,
    subtype_model: SubtypeModel,
    panels: Mapping[str, pd.DataFrame],
    fold_index: int,
    seed: int,
) -> Iterator[tuple[str, FloatArray]]:
    """Tune, fit and apply the stack in one outer fold.

    Parameters
    ----------
    dataset : the patients and controls.
    subtype_model : the subtype model of the entire `dataset`.
    panels : the result of `select_panels`.
    fold_index : the outer fold to hold out.
    seed : the random seed.

    Yields
    ------
    A key and an array with one row per held-out participant: probabilities or SHAP values.
    """
    is_held_out = assign_outer_folds(dataset, subtype_model, seed) == fold_index
    fold = build_fold(dataset, is_held_out)
    for visit_count in range(1, len(dataset.months)):
        train_features, test_features = fold.build_features(visit_count)
        training = build_training_set(fold, train_features, seed)
        probabilities, hyperparameters = fit_predict_stack(training, test_features)
        yield f"visits {visit_count}", probabilities
        if visit_count == 1:
            yield from _explain_predictions(
                training,
                test_features,
                hyperparameters,
                fold.subtype_model.scaler.item_indices,
                dataset,
            )
    for panel_index, panel in enumerate(panels.values()):
        train_features, test_features = preprocess_panel(panel, is_held_out[dataset.is_patient])
        training = build_training_set(fold, train_features, seed)
        probabilities, hyperparameters = fit_predict_stack(training, test_features)
        yield f"panel {panel_index}", probabilities
        if panel_index == 0:
            yield "panel shap", abs(compute_tree_shap(training, test_features, *hyperparameters))
    if (~dataset.is_patient).sum() >= MIN_CONTROLS:
        # The paper scales, interpolates and labels all participants before splitting.
        imputed = subtype_model.scaler.transform_and_impute(dataset.interpolated)
        classes = add_control_class(
            dataset, subtype_model.predict(dataset.interpolated[dataset.is_patient])
        )
        for visit_count in range(1, min(_MAX_PAPER_VISITS + 1, len(dataset.months))):
            features = imputed[:, :visit_count].reshape(len(imputed), -1)
            training = ClassificationDataset(
                features, classes, len(SUBTYPES) + 1, seed
            ).select_rows(~is_held_out)
            yield f"paper {visit_count}", fit_predict_stack(training, features[is_held_out])[0]


def score_stack(
    dataset: LongitudinalDataset,
    subtype_model: SubtypeModel,
    panels: Mapping[str, pd.DataFrame],
    results: Sequence[Mapping[str, FloatArray]],
    seed: int,
) -> dict[str, Any]:
    """Return the content of stack.json.

    `results` has the output of `evaluate_stack_fold` for each outer fold, in order. `dataset`,
    `subtype_model`, `panels` and `seed` are those that it was called with.
    """
    labels = subtype_model.predict(dataset.interpolated[dataset.is_patient])
    fold_ids = assign_outer_folds(dataset, subtype_model, seed)

    def gather_rows(name: str, row_fold_ids: IntArray = fold_ids[dataset.is_patient]) -> FloatArray:
        rows = np.concatenate([result[name] for result in results])
        return rows[row_fold_ids.argsort(kind="stable").argsort()]

    def score_predictions(name: str) -> dict[str, Any]:
        auc = compute_held_out_auc(labels, gather_rows(name), fold_ids[dataset.is_patient])
        return summarize_auc(auc) | {"roc": compute_roc_curves(labels, gather_rows(name))}

    def score_four_classes(visit_count: int) -> dict[str, Any]:
        probabilities = gather_rows(f"paper {visit_count}", fold_ids)[:, : len(SUBTYPES)]
        return summarize_auc(
            compute_held_out_auc(add_control_class(dataset, labels), probabilities, fold_ids)
        )

    def average_shap(name: str, feature_names: Any) -> dict[str, list[float]]:
        return dict(zip(feature_names, gather_rows(name).mean(axis=0).T.tolist(), strict=True))

    months = list(enumerate(dataset.months[:-1].tolist(), 1))
    first_panel = next(iter(panels.values()), None)
    return {
        "by_month": [
            {"month": month, **score_predictions(f"visits {number}")} for number, month in months
        ],
        "four_classes": [
            {"month": month, **score_four_classes(number)}
            for number, month in months
            if f"paper {number}" in results[0]
        ],
        "panels": [
            {"panel": name, **score_predictions(f"panel {number}")}
            for number, name in enumerate(panels)
        ],
        "top_items": [
            {"items": number, "auc": score_predictions(f"top {number}")["auc"]}
            for number in list_top_item_counts(len(dataset.items))
        ],
        "shap": average_shap("shap", dataset.items.tolist()),
        "panel_shap": {}
        if first_panel is None
        else average_shap("panel shap", first_panel.columns.get_level_values(1)),
    }


def _explain_predictions(
    training: ClassificationDataset,
    test_features: FloatArray,
    hyperparameters: tuple[int, int],
    item_indices: IntArray,
    dataset: LongitudinalDataset,
) -> Iterator[tuple[str, FloatArray]]:
    """Yield held-out SHAP values, and XGBoost's predictions from the top training-set items."""
    shap_values = abs(
        compute_tree_shap(training, np.vstack([test_features, training.features]), *hyperparameters)
    )
    shap_by_item = np.zeros((len(test_features), training.class_count, len(dataset.items)))
    shap_by_item[..., item_indices] = shap_values[: len(test_features)]
    yield "shap", shap_by_item
    ranked = (-shap_values[len(test_features) :].mean(axis=(0, 1))).argsort()
    depth, round_count = hyperparameters
    for count in list_top_item_counts(len(dataset.items)):
        top_items = ranked[:count]
        reduced = replace(training, features=training.features[:, top_items])
        predictions = fit_predict_xgboost(
            reduced, test_features[:, top_items], [depth], [round_count]
        )
        yield f"top {count}", predictions[0]
