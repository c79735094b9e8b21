"""External validation of the fusion model, which has no outcome to predict.

Its testable claim is that the axes are shared between views. So each view is held out in turn, and
its score on an axis is predicted from the participant's other views, by the model's joint Gaussian.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from nigra.array_types import FloatArray
from nigra.core.validation.comparison import CohortComparison, compare_with_training
from nigra.core.validation.outcomes import OutcomeValidation, skip_outcome, validate_values
from nigra.core.validation.reference import CohortProfile, FeatureProfile
from nigra.core.validation.results import ModelValidation
from nigra.fusion.inference import ScoredViews
from nigra.fusion.model import FusionModel, OutOfSampleProjector

_VALIDATED_AXIS_COUNT = 2
_INTERVAL_COVERAGE = 0.9
# Smaller weights are those of a ridge regression that selected the intercept-only model.
_MIN_WEIGHT = 1e-7
_METHOD_NOTE = (
    "Biotypes and axes have no observed outcome. Each view's score on an axis is instead predicted "
    "from the participant's other views. That tests whether the views agree as they did in "
    "training, and not whether the biotypes are distinct or prognostic."
)
_SCALE_NOTE = (
    "Features are compared as z-scores of the training patients, after imputation and adjustment. "
    "A feature counts as missing where its whole view is."
)


def validate_fusion(model: FusionModel, scored: ScoredViews) -> ModelValidation:
    """Validate `model` on `scored`, its result of `apply_model` for a cohort."""
    prediction, views = scored.prediction, scored.z_scores
    biotypes = prediction.tables["biotypes"]["biotype"]
    notes = [
        _METHOD_NOTE,
        _describe_biotype_shares(model, biotypes),
        _SCALE_NOTE,
        *prediction.notes,
    ]
    if sum(np.isfinite(view).any() for view in views) < 2:
        reason = (
            "Biotypes have no outcome, and the agreement between views needs two of the model's "
            "views. Only the cohorts are compared."
        )
        outcomes, notes = [skip_outcome("views", "Agreement between views", reason)], notes[1:]
    else:
        outcomes = list(_validate_held_out_views(model, views))
    comparison = _compare_cohorts(model, views)
    return ModelValidation(
        prediction.scored_count, outcomes, comparison, prediction.exclusions, notes
    )


def _validate_held_out_views(
    model: FusionModel, views: Sequence[FloatArray]
) -> Iterator[OutcomeValidation]:
    projector = model.projector
    blocks = [ridge.predict(view) for ridge, view in zip(projector.ridges, views, strict=True)]
    scores, block_width = np.hstack(blocks), blocks[0].shape[1]
    view_indices = np.arange(scores.shape[1]) // block_width
    axis_count = min(_VALIDATED_AXIS_COUNT, len(projector.joint_mean) - scores.shape[1])
    for view_index, preprocessor in enumerate(model.preprocessors):
        other_scores = np.where(view_indices == view_index, np.nan, scores)
        columns = view_index * block_width + np.arange(axis_count)
        means, deviations = _condition_scores(projector, other_scores, columns)
        margins = ndtri(0.5 + _INTERVAL_COVERAGE / 2) * deviations
        for number, (column, mean, margin) in enumerate(
            zip(columns, means.T, margins.T, strict=True), 1
        ):
            name, label = (
                f"{preprocessor.name}_axis{number}",
                f"{preprocessor.name}: axis {number}",
            )
            if abs(projector.ridges[view_index].weights[:, number - 1]).max() < _MIN_WEIGHT:
                yield skip_outcome(
                    name, label, "In the model, this view does not inform this axis."
                )
                continue
            yield validate_values(
                name,
                label,
                scores[:, column],
                mean,
                baseline=projector.joint_mean[column],
                baseline_name="training mean",
                interval=(mean - margin, mean + margin),
                nominal_coverage=_INTERVAL_COVERAGE,
            )


def _condition_scores(
    projector: OutOfSampleProjector, scores: FloatArray, columns: np.ndarray
) -> FloatArray:
    """Return the conditional means and SDs of `columns`, given each row's finite `scores`.

    The result has shape (2, n_participants, n_columns), and is NaN for a row without any score.
    """
    mean, covariance = projector.joint_mean, projector.joint_covariance
    moments = np.full((2, len(scores), len(columns)), np.nan)
    patterns, pattern_ids = np.unique(np.isfinite(scores), axis=0, return_inverse=True)
    for pattern_id, observed in enumerate(map(np.flatnonzero, patterns)):
        if not len(observed):
            continue
        rows, cross_covariance = pattern_ids == pattern_id, covariance[np.ix_(observed, columns)]
        gain = np.linalg.solve(covariance[np.ix_(observed, observed)], cross_covariance)
        variance = covariance[columns, columns] - (gain * cross_covariance).sum(axis=0)
        moments[0, rows] = mean[columns] + (scores[rows][:, observed] - mean[observed]) @ gain
        moments[1, rows] = np.sqrt(variance.clip(0))
    return moments


def _compare_cohorts(model: FusionModel, views: Sequence[FloatArray]) -> CohortComparison:
    """Compare the adjusted features. In training, each was standardized to mean 0 and SD 1."""
    table = model.tabulate_z_scores(views)
    standard_profile = CohortProfile(None, [FeatureProfile(name, 0.0, 1.0) for name in table])
    return compare_with_training(
        model.reference.cohort if model.reference else standard_profile, table
    )


def _describe_biotype_shares(model: FusionModel, biotypes: pd.Series) -> str:
    priors = model.projector.priors
    shares = np.bincount(biotypes - 1, minlength=len(priors)) / len(biotypes)
    actual, expected = (", ".join(map("{:.0%}".format, row)) for row in (shares, priors))
    return f"The biotypes have {actual} of the patients, and had {expected} in training."
