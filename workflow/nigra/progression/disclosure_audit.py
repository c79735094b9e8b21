"""Reduction of a progression model to a shareable form, and its cross-validated disclosure audit.

The weights of a ridge regression on all items are linear combinations of the training rows, and
enough of them span those rows. The shareable predictor adds no vector to the NMF loadings.
"""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from nigra.array_types import BoolArray
from nigra.core.categories import SUBTYPES
from nigra.exceptions import InsufficientDataError
from nigra.progression.model import ProgressionModel, compute_targets, fit_model
from nigra.progression.prediction.cross_validation import assign_folds
from nigra.progression.prediction.fold_count import FOLD_COUNT
from nigra.progression.prediction.ridge_predictor import RidgePredictor
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.trajectory_prediction import predict_early_proba
from nigra.stats.disclosure import (
    AUDIT_SEED,
    MIN_GROUP_SIZE,
    Recovery,
    measure_recovery,
    summarize_recoveries,
)
from nigra.stats.metrics import compute_held_out_auc
from nigra.stats.models.factor_model import fit_factor_model_in_span
from nigra.stats.models.ridge import fit_ridge

_SCORE_TOLERANCE = 0.5
# The tolerance of a prescaled item, as a fraction of its range: half a point of a 0-4 rating.
_CONTINUOUS_TOLERANCE = 0.125


def reduce_model(model: ProgressionModel, dataset: LongitudinalDataset) -> ProgressionModel:
    """Return `model` with a predictor that takes only each visit's three NMF projections.

    `dataset` is the dataset that `model` was fitted on.
    """
    patients, scaler = dataset.select_participants(dataset.is_patient), model.subtype_model.scaler
    imputed, loadings = scaler.transform_and_impute(patients.interpolated), model.embedding.loadings
    factors = fit_factor_model_in_span(
        imputed.reshape(len(imputed), -1), loadings.reshape(len(loadings), -1).T
    )
    predictor, scaled = RidgePredictor(factors, []), scaler.transform(patients.values)
    basis = np.linalg.svd(loadings.mean(axis=1).T, full_matrices=False)[0]
    targets = compute_targets(imputed, model.subtype_model, model.embedding)
    for visit_count in range(1, len(model.months) + 1):
        projection = np.kron(np.eye(visit_count), basis)
        ridge = fit_ridge(predictor.impute_features(scaled[:, :visit_count]) @ projection, targets)
        predictor.ridges.append(replace(ridge, weights=projection @ ridge.weights))
    return replace(model, predictor=predictor)


def attempt_recovery(
    model: ProgressionModel, dataset: LongitudinalDataset, is_member: BoolArray
) -> list[Recovery]:
    """Run membership inference and reconstruction of baseline items from the vectors in `model`.

    Parameters
    ----------
    model : the model to audit.
    dataset : training patients and held-out patients.
    is_member : mask of shape (n_participants,), true for the training patients.

    Returns
    -------
    The results for the ridge weights, for the loadings, and for both together.
    """
    scaler, factors = model.subtype_model.scaler, model.predictor.factors
    item_count = len(scaler.item_indices)
    weights = np.hstack([ridge.weights[:item_count] for ridge in model.predictor.ridges])
    loadings = [space.loadings[:, 0].T for space in (model.embedding, model.subtype_model.plane)]
    rows = (
        model.predictor.impute_features(scaler.transform(dataset.values[:, :1]))
        - factors.mean[:item_count]
    )
    tolerances = np.minimum(_SCORE_TOLERANCE / (scaler.high - scaler.low), _SCORE_TOLERANCE)
    tolerances = np.where(model.is_prescaled, _CONTINUOUS_TOLERANCE, tolerances)
    baseline_loadings = np.hstack([*loadings, factors.loadings[:item_count]])
    return [
        measure_recovery(vectors, rows, is_member, tolerances)
        for vectors in (weights, baseline_loadings, np.hstack([weights, baseline_loadings]))
    ]


def audit_model(
    model: ProgressionModel, dataset: LongitudinalDataset, anchors: Mapping[str, str]
) -> dict[str, Any]:
    """Cross-validate the disclosure risk and the accuracy of `reduce_model`.

    Parameters
    ----------
    model : the full model, fitted on `dataset`.
    dataset : the training dataset.
    anchors : the anchor items that `model` was fitted with, by axis.

    Returns
    -------
    The audit record. Its `problem` says why the model must not be shared, or is None.
    """
    labels = model.subtype_model.predict(dataset.interpolated[dataset.is_patient])
    if np.bincount(labels, minlength=len(SUBTYPES)).min() < MIN_GROUP_SIZE:
        return {"problem": f"a subtype has fewer than {MIN_GROUP_SIZE} patients"}
    fold_ids, patients = (
        assign_folds(dataset, labels, AUDIT_SEED, 1)[0],
        dataset.select_participants(dataset.is_patient),
    )
    probabilities, recoveries = np.zeros((2, len(labels), len(SUBTYPES))), []
    for fold in range(FOLD_COUNT):
        training, is_tested = (
            dataset.select_participants(fold_ids != fold),
            fold_ids[dataset.is_patient] == fold,
        )
        try:
            full_model = fit_model(training, anchors, model.simulated)
        except InsufficientDataError:
            return {"problem": "too few items vary within the audit folds"}
        reduced_model = reduce_model(full_model, training)
        baseline = patients.values[is_tested, :1]
        probabilities[:, is_tested] = [
            predict_early_proba(variant, baseline) for variant in (full_model, reduced_model)
        ]
        recoveries.append(attempt_recovery(reduced_model, patients, ~is_tested))
    auc, reduced_auc = (
        compute_held_out_auc(labels, values, fold_ids[dataset.is_patient]).estimate_macro()
        for values in probabilities
    )
    recovery = summarize_recoveries(recoveries)
    problem = recovery.describe_problem()
    if auc and reduced_auc and reduced_auc["value"] < auc["low"]:
        problem = (
            f"the reduced model's AUC ({reduced_auc['value']:.2f}) is below the lower confidence "
            f"limit of the full model's ({auc['low']:.2f})"
        )
    return {"problem": problem, **asdict(recovery), "auc": auc, "shareable_auc": reduced_auc}
