"""Forecasts of one score, with conformal prediction intervals.

A forecast starts from the score's linear mixed model. Ridge regressions on the score's history and
all other predictors then correct it. Two are averaged: one is fitted at the landmark itself, and
one to the stacked rows of all landmarks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from nigra.array_types import FloatArray, IntArray
from nigra.prognosis.inputs.landmarks import select_outcome_visits
from nigra.prognosis.learning.design import TrainingSet
from nigra.prognosis.learning.history import LAST, LEVEL, SLOPE, SUMMARIES
from nigra.prognosis.learning.risks import AGE_SEX, LAST_VALUES, MIXED_MODEL, MODEL
from nigra.prognosis.learning.shrinkage import average_solutions
from nigra.resources import load_yaml
from nigra.stats.models.ridge import fit_ridge
from nigra.tables.columns.vocabulary import get_maximum

SCORE_HISTORY = "score_history"
FORECAST_BASELINES = (AGE_SEX, LAST_VALUES, MIXED_MODEL, SCORE_HISTORY)
COVERAGE = 0.9
MIN_TRAINING_COUNT = 15
_INNER_FOLD_COUNT, _SHARED_UPDATE_COUNT = 5, 4
# Prior variances as fractions of the residual variance: of each coefficient of the score's history,
# and of the contribution of all other predictors together.
_HISTORY_VARIANCE, _PREDICTOR_VARIANCE = 0.1, 0.05
# No interval is narrower than this fraction of the average one.
_MIN_RELATIVE_WIDTH = 0.3

type Cell = tuple[float, float]


@dataclass(frozen=True)
class ForecastModel:
    """The forecast of a score for one landmark and horizon, linear in the encoder's features.

    Attributes
    ----------
    intercept, coefficients : give the forecast, which is clipped to `minimum` and `maximum`.
    spread : the intercept, slope and minimum of the mean absolute error, given the forecast.
    quantiles : the limits of the interval around the forecast, in multiples of that error.
    """

    intercept: float
    coefficients: FloatArray
    minimum: float
    maximum: float
    spread: FloatArray
    quantiles: FloatArray

    def predict_values(self, features: FloatArray) -> FloatArray:
        """Return the forecast and its lower and upper limit, of shape (n_participants, 3)."""
        values = self.intercept + np.einsum("ij,j->i", features, self.coefficients)
        values = values.clip(self.minimum, self.maximum)[:, None]
        offsets = _predict_spread(self.spread, values) * np.append(0, self.quantiles)
        return (values + offsets).clip(self.minimum, self.maximum)


def fit_forecast_models(
    training: TrainingSet,
    score: str,
    landmarks: Sequence[float],
    horizon: float,
    baselines: Sequence[str],
) -> dict[float, dict[str, ForecastModel]]:
    """Return the MODEL of `score` at `horizon` and its `baselines`, by landmark and name.

    Those of `landmarks` with fewer than MIN_TRAINING_COUNT outcomes are omitted, and all are if
    the encoder lacks the score.
    """
    encoder = training.encoder
    if not len(channels := encoder.find_linear_channels([score])):
        return {}
    low, high = encoder.transform.low[channels[0]], encoder.transform.high[channels[0]]
    scale = (high - low) * encoder.scale[channels[0]]
    last, level, slope = (
        encoder.get_feature_indices(channels, kind)[0] for kind in (LAST, LEVEL, SLOPE)
    )
    mixed_coefficients, last_coefficients = np.zeros((2, training.features.shape[1]))
    mixed_coefficients[[level, slope]] = scale, scale * horizon / encoder.month_scale
    last_coefficients[last] = scale

    monthly_change = scale * encoder.trajectories.slope[channels[0]] / encoder.month_scale
    targets, rows = {}, {}
    for landmark in training.landmarks:
        values = select_outcome_visits(training.cohort.visits[score], landmark, horizon)
        if len(values) >= MIN_TRAINING_COUNT:
            # Move a visit before or after the horizon along the population's mean line.
            offsets = values.index.get_level_values("month").to_numpy() - landmark - horizon
            targets[landmark] = values.to_numpy() - monthly_change * offsets
            rows[landmark] = training.get_rows(
                landmark, values.index.get_level_values("participant")
            )
    if not (landmarks := [landmark for landmark in landmarks if landmark in targets]):
        return {}
    pooled, pooled_errors = _fit_correction(training, score, rows, targets, mixed_coefficients)
    limits = _get_score_range(score, float(low), float(high))
    models: dict[float, dict[str, ForecastModel]] = {}
    for landmark in landmarks:
        features, target = training.features[rows[landmark]], targets[landmark]
        local, local_errors = _fit_correction(
            training, score, {landmark: rows[landmark]}, {landmark: target}, mixed_coefficients
        )
        coefficients = {MODEL: (pooled + local) / 2}
        for name in baselines:
            coefficients[name] = {
                LAST_VALUES: last_coefficients,
                MIXED_MODEL: mixed_coefficients,
            }.get(name, 0 * pooled)
            if name in (AGE_SEX, SCORE_HISTORY):
                indices = (
                    encoder.get_covariate_indices(["age", "male"])
                    if name == AGE_SEX
                    else np.array([last, level, slope])
                )
                if features[:, indices].any():
                    coefficients[name][indices] = fit_ridge(
                        features[:, indices], target[:, None]
                    ).weights[:, 0]
        models[landmark] = {}
        for name, weights in coefficients.items():
            errors = target - features @ weights
            intercept = float(errors.mean())
            errors = (
                (pooled_errors[landmark] + local_errors[landmark]) / 2
                if name == MODEL
                else errors - intercept
            )
            interval = _calibrate_interval(target, (target - errors).clip(*limits))
            models[landmark][name] = ForecastModel(intercept, weights, *limits, *interval)
    return models


def _get_score_range(score: str, low: float, high: float) -> tuple[float, float]:
    """Return the scale's range if it is known, else the training range from `low` to `high`."""
    maximum = load_yaml("prognosis.yaml")["maximum"].get(score, get_maximum(score))
    return (low, high) if maximum is None else (0.0, float(maximum))


def _fit_correction(
    training: TrainingSet,
    score: str,
    rows_by_landmark: Mapping[float, IntArray],
    targets: Mapping[float, FloatArray],
    prior_coefficients: FloatArray,
) -> tuple[FloatArray, dict[float, FloatArray]]:
    """Fit the ensemble that corrects `prior_coefficients`, with an intercept for each landmark.

    Returns the corrected coefficients, and each landmark's errors in inner folds by participant.
    """
    rows = np.concatenate(list(rows_by_landmark.values()))
    splits = np.cumsum(list(map(len, targets.values())))[:-1]

    def center_by_landmark(values: FloatArray) -> FloatArray:
        return np.concatenate([part - part.mean(axis=0) for part in np.split(values, splits)])

    encoder = training.encoder
    channels = np.flatnonzero([name == score for name in encoder.columns])
    history_features = np.concatenate(
        [encoder.get_feature_indices(channels, kind) for kind in SUMMARIES]
    )
    history = training.select_features(rows, history_features)
    history_values = center_by_landmark(history.values)
    target = (
        np.concatenate(list(targets.values()))
        - history.values @ prior_coefficients[history_features]
    )
    target = center_by_landmark(target)
    history_precisions = np.full(len(history_features), 1 / _HISTORY_VARIANCE)
    residuals = target - history_values @ average_solutions(
        history_values.T @ history_values, target @ history_values, [history_precisions]
    )
    design = training.build_design(rows, residuals)
    structure = design.build_penalties(_PREDICTOR_VARIANCE, history_precisions)
    values = np.hstack([center_by_landmark(design.values), history_values])
    participants, participant_indices = np.unique(
        rows % len(training.cohort.participants), return_inverse=True
    )
    fold_masks = [
        participant_indices % _INNER_FOLD_COUNT == fold for fold in range(_INNER_FOLD_COUNT)
    ]

    # A participant's rows are correlated, so together they count as one.
    row_weight = len(participants) / len(rows)
    noise = max(float(residuals.std()), 1e-9)
    target = target / noise
    fold_values = [values[mask] for mask in fold_masks]
    informations = np.array([row_weight * (part.T @ part) for part in fold_values])
    scores = np.array(
        [
            row_weight * target[mask] @ part
            for mask, part in zip(fold_masks, fold_values, strict=True)
        ]
    )
    information, total_score = informations.sum(axis=0), scores.sum(axis=0)
    shared = structure.precisions
    for _ in range(_SHARED_UPDATE_COUNT):
        shared = structure.update_shared(information, total_score, shared)
    penalties = structure.list_penalties(information, total_score, shared)
    errors = np.empty(len(rows))
    for fold, mask in enumerate(fold_masks):
        # The other penalties adapt to single predictors, so their errors would be optimistic.
        solution = average_solutions(
            information - informations[fold], total_score - scores[fold], [shared]
        )
        errors[mask] = noise * (target[mask] - fold_values[fold] @ solution)
    solution = noise * average_solutions(information, total_score, penalties)
    coefficients = prior_coefficients + np.hstack([design.loadings, history.loadings]) @ solution
    return coefficients, dict(zip(targets, np.split(errors, splits), strict=True))


def _calibrate_interval(target: FloatArray, forecasts: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return `spread` and `quantiles`, from held-out `forecasts` of `target`."""
    errors, centered = target - forecasts, forecasts - forecasts.mean()
    mean_error = max(float(abs(errors).mean()), 1e-9)
    slope = centered @ abs(errors) / max(float(centered @ centered), 1e-12)
    spread = np.array(
        [mean_error - slope * forecasts.mean(), slope, _MIN_RELATIVE_WIDTH * mean_error]
    )
    # Weibull's plotting positions give a new error the stated probability in a finite sample.
    probabilities = [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
    lower, upper = np.quantile(
        errors / _predict_spread(spread, forecasts), probabilities, method="weibull"
    )
    return spread, np.array([min(lower, 0), max(upper, 0)])


def _predict_spread(spread: FloatArray, forecasts: FloatArray) -> FloatArray:
    return np.maximum(spread[0] + spread[1] * forecasts, spread[2])
