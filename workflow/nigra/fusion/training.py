"""The stage of the rule fusion_model: fitting and auditing the saved model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.core.validation.reference import TrainingReference, build_cohort_profile
from nigra.fusion.disclosure_audit import audit_model
from nigra.fusion.model import FusionModel, OutOfSampleProjector, build_targets
from nigra.fusion.preprocessing.view_preprocessor import FittedPreprocessors
from nigra.stats.models.ridge import fit_ridge_with_residuals

# One view's predictions are nearly collinear, so their covariance is regularized.
_SHRINKAGE = 0.02


class ProjectionAccuracy(TypedDict):
    """Leave-one-out accuracy: the fraction of biotypes reproduced, and r for each axis."""

    agreement: float
    axes_r: list[float]


@dataclass(frozen=True)
class TrainingResult:
    """The `model`, its disclosure `audit` and its leave-one-out `accuracy`."""

    model: FusionModel
    audit: dict[str, Any]
    accuracy: ProjectionAccuracy


def fit_model(
    preprocessors: FittedPreprocessors,
    features: pd.DataFrame,
    biotypes: np.ndarray,
    axes: FloatArray,
) -> TrainingResult:
    """Fit and audit the model that predicts the biotypes and axes of new participants.

    Parameters
    ----------
    preprocessors : the fitted preprocessing of the views.
    features : the patients' z-scores under (view, feature) columns.
    biotypes : array of shape (n_participants,), in the order of `features`.
    axes : array of shape (n_participants, n_axes).
    """
    views = [features[view.name][view.features].to_numpy() for view in preprocessors.views]
    projector, accuracy = fit_projector(views, biotypes, axes)
    model = FusionModel(preprocessors.is_simulated, preprocessors.views, projector)
    profile = build_cohort_profile(model.tabulate_z_scores(views))
    model = replace(model, reference=TrainingReference(profile))
    return TrainingResult(model, audit_model(views, biotypes, axes), accuracy)


def fit_projector(
    views: Sequence[FloatArray], biotypes: np.ndarray, axes: FloatArray
) -> tuple[OutOfSampleProjector, ProjectionAccuracy]:
    """Fit the projector on the ridges' leave-one-out predictions, and measure its accuracy.

    `views` are z-scores of shape (n_participants, n_features), with a row of NaN for a missing
    view. `biotypes` and `axes` are as for `fit_model`.
    """
    indicators = (biotypes[:, None] == np.unique(biotypes)).astype(float)
    targets = build_targets(biotypes, axes)
    ridges, blocks = [], []
    for view in views:
        is_present = np.isfinite(view[:, 0])
        observed = targets[is_present]
        ridge, residuals = fit_ridge_with_residuals(view[is_present], observed)
        # Omitting a participant from the mean biases their prediction away from their target.
        correction = (observed - observed.mean(axis=0)) / (is_present.sum() - 1)
        block = np.full(targets.shape, np.nan)
        block[is_present] = observed - residuals + correction
        ridges.append(ridge)
        blocks.append(block)
    predictions = pd.DataFrame(np.hstack(blocks))
    prediction_count = predictions.shape[1]
    centers = predictions.groupby(biotypes).mean().fillna(predictions.mean())
    joint = pd.concat([predictions, pd.DataFrame(axes)], axis="columns", ignore_index=True)
    projector = OutOfSampleProjector(
        ridges,
        indicators.mean(axis=0),
        centers.to_numpy(),
        _estimate_covariance(predictions - centers.loc[biotypes].to_numpy(), prediction_count),
        joint.mean().to_numpy(),
        _estimate_covariance(joint - joint.mean(), prediction_count),
    )
    projection = projector.combine_predictions(predictions.to_numpy())
    predicted_biotypes = projection.probabilities.argmax(axis=1)
    return projector, ProjectionAccuracy(
        agreement=indicators[np.arange(len(indicators)), predicted_biotypes].mean(),
        axes_r=pd.DataFrame(projection.axes).corrwith(pd.DataFrame(axes)).tolist(),
    )


def _estimate_covariance(centered: pd.DataFrame, prediction_count: int) -> FloatArray:
    """Return the covariance of `centered`, regularized in the first `prediction_count` columns.

    NaN counts as 0 and the variances are rescaled, so the matrix stays positive semidefinite.
    """
    values = centered.fillna(0).to_numpy() / np.sqrt(centered.count().to_numpy())
    covariance = values.T @ values
    penalty = _SHRINKAGE * covariance.diagonal()[:prediction_count] + 1e-4
    covariance[np.diag_indices(prediction_count)] += penalty
    return covariance
