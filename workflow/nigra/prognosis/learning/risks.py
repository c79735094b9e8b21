"""The risk of one event: landmark supermodels of its hazard and of the competing hazard.

The rows of all landmarks are stacked, with time counted from each landmark, so that they share
the coefficients (van Houwelingen 2007). Each landmark has its own level of the baseline hazard.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray, IntArray
from nigra.prognosis.inputs.landmarks import stack_at_risk
from nigra.prognosis.learning.design import Design, TrainingSet
from nigra.prognosis.learning.history import LAST, LEVEL, SLOPE
from nigra.prognosis.learning.shrinkage import average_solutions
from nigra.prognosis.survival.hazards import (
    FollowUp,
    compute_cumulative_incidence,
    compute_hazard_ratios,
    fit_hazards,
)
from nigra.stats.survival.incidence import COMPETING, OCCURRED

MODEL, AGE_SEX, LAST_VALUES, MIXED_MODEL = "model", "age_sex", "last_values", "mixed_model"
RISK_BASELINES = (AGE_SEX, LAST_VALUES, MIXED_MODEL)
_INTERVAL_COUNT = 5
# Prior variances of the log hazard: from the predictors, by landmark, and across the landmarks.
_PREDICTOR_VARIANCE, _LANDMARK_VARIANCE, _TREND_VARIANCE = 0.5, 0.05, 1.0
# A rarer competing event changes the risks little, so its hazard depends on age and sex alone.
_MIN_COMPETING_COUNT, _MIN_COMPETING_FRACTION = 20, 0.15
_TOLERANCE = 0.02


@dataclass(frozen=True)
class HazardModel:
    """The hazard per month is `rates` (n_landmarks, n_intervals) times the hazard ratio.

    The log hazard ratio is linear in the encoder's features, with `coefficients` (n_features,).
    """

    coefficients: FloatArray
    rates: FloatArray

    def predict_rates(self, features: FloatArray, landmark_index: int) -> FloatArray:
        """Return the hazards (n_participants, n_intervals) of `features` at one landmark."""
        # Unlike matmul, einsum gives each row the same result in a batch of any size.
        ratios = compute_hazard_ratios(np.einsum("ij,j->i", features, self.coefficients))
        return ratios[:, None] * self.rates[landmark_index]


@dataclass(frozen=True)
class RiskModel:
    """The cause-specific hazards of the event and, if any was observed, of the competing event."""

    knots: FloatArray
    event: HazardModel
    competing: HazardModel | None

    def predict_risks(
        self, features: FloatArray, landmark_index: int, horizons: Sequence[float]
    ) -> FloatArray:
        """Return the probability of the event by `horizons`, as (n_participants, n_horizons).

        `features` are those at the requested landmark with the position `landmark_index`.
        """
        rates = self.event.predict_rates(features, landmark_index)
        competing_rates = (
            self.competing.predict_rates(features, landmark_index) if self.competing else 0 * rates
        )
        return compute_cumulative_incidence(rates, competing_rates, self.knots, np.array(horizons))


def fit_risk_models(
    training: TrainingSet,
    event_rows: pd.DataFrame,
    landmarks: Sequence[float],
    max_horizon: float,
    baselines: Sequence[str],
) -> dict[str, RiskModel]:
    """Return the MODEL of one event at `landmarks` up to `max_horizon`, and its `baselines`.

    `event_rows` are the event's rows of the training cohort's event table. The baselines are ridge
    models of the requested landmarks alone: on age and sex; on the covariates and the direct
    columns' untransformed last values; or on the covariates and those columns' levels and slopes.
    """
    at_risk = stack_at_risk(event_rows, training.landmarks)
    row_landmarks = at_risk["landmark"].to_numpy()
    rows = training.get_rows(row_landmarks, at_risk.index)
    start, stop, time, status = (
        at_risk[name].to_numpy() for name in ("start", "stop", "time", "status")
    )
    knots = np.linspace(0, max_horizon, _INTERVAL_COUNT + 1)
    is_requested = np.isin(row_landmarks, landmarks)

    def fit_cause(cause: int, features: IntArray | None) -> HazardModel:
        is_used = is_requested if features is not None else np.ones(len(rows), bool)
        follow_up = FollowUp.from_intervals(
            (start if cause == OCCURRED else time)[is_used],
            stop[is_used],
            status[is_used] == cause,
            knots,
        )
        if features is None:
            design = training.build_design(rows, _compute_null_residuals(follow_up))
        else:
            design = training.select_features(rows[is_used], features)
        # An event that appears at several landmarks counts once in the marginal likelihood.
        cases = rows[is_used][follow_up.event_rows] % len(training.cohort.participants)
        row_weight = len(np.unique(cases)) / len(cases) if len(cases) else 1
        months = row_landmarks[is_used]
        terms = _build_landmark_terms(np.append(months, landmarks), max_horizon)
        return _fit_hazard_model(
            design,
            terms[: len(months)],
            terms[len(months) :],
            follow_up,
            row_weight,
            features is None,
        )

    features = _list_baseline_features(training)
    competing_count = (event_rows["status"].to_numpy() == COMPETING).sum()
    competing = fit_cause(COMPETING, features[AGE_SEX]) if competing_count else None
    models = {
        name: RiskModel(knots, fit_cause(OCCURRED, features[name]), competing) for name in baselines
    }
    if competing_count >= max(_MIN_COMPETING_COUNT, _MIN_COMPETING_FRACTION * len(event_rows)):
        competing = fit_cause(COMPETING, None)
    return {MODEL: RiskModel(knots, fit_cause(OCCURRED, None), competing)} | models


def _list_baseline_features(training: TrainingSet) -> dict[str, IntArray]:
    encoder = training.encoder
    channels = encoder.find_linear_channels(training.direct_columns)
    last, level, slope = (
        encoder.get_feature_indices(channels, kind) for kind in (LAST, LEVEL, SLOPE)
    )
    covariates = encoder.get_covariate_indices(encoder.covariates)
    return {
        AGE_SEX: encoder.get_covariate_indices(["age", "male"]),
        LAST_VALUES: np.concatenate([covariates, last]),
        MIXED_MODEL: np.concatenate([covariates, level, slope]),
    }


def _compute_null_residuals(follow_up: FollowUp) -> FloatArray:
    """Return the martingale residuals of a constant hazard."""
    exposure = follow_up.exposure.sum(axis=1)
    exposure[follow_up.event_rows] += follow_up.windows.sum(axis=1) / 2
    counts = np.bincount(follow_up.event_rows, follow_up.event_weights, len(exposure))
    return counts - exposure * counts.sum() / max(exposure.sum(), 1e-9)


def _build_landmark_terms(months: FloatArray, max_horizon: float) -> FloatArray:
    """Return an indicator for each landmark in `months` and a trend, for unit prior variances."""
    indicators = np.sqrt(_LANDMARK_VARIANCE) * (months[:, None] == np.unique(months))
    trend = np.sqrt(_TREND_VARIANCE) * (months - months.mean()) / max_horizon
    return np.column_stack([indicators, trend])


def _fit_hazard_model(
    design: Design,
    terms: FloatArray,
    requested_terms: FloatArray,
    follow_up: FollowUp,
    row_weight: float,
    is_ensemble: bool,
) -> HazardModel:
    """`terms` are the landmark terms of the rows, and `requested_terms` those to predict at."""
    column_count, unit_precisions = design.values.shape[1], np.ones(terms.shape[1])
    mean = design.values.mean(axis=0)
    values = np.hstack([design.values - mean, terms])
    structure = design.build_penalties(_PREDICTOR_VARIANCE, unit_precisions)
    fit = fit_hazards(
        values,
        follow_up,
        structure.precisions,
        row_weight=row_weight,
        update_precisions=structure.update_shared,
        tolerance=_TOLERANCE,
    )
    coefficients = fit.coefficients[:column_count]
    if is_ensemble:
        penalties = structure.list_penalties(fit.information, fit.score, fit.precisions)
        coefficients = average_solutions(fit.information, fit.score, penalties)[:column_count]
        offset = values[:, :column_count] @ coefficients
        fit = fit_hazards(
            terms,
            follow_up,
            unit_precisions,
            row_weight=row_weight,
            offset=offset,
            tolerance=_TOLERANCE,
        )
    levels = requested_terms @ fit.coefficients[-terms.shape[1] :] - mean @ coefficients
    return HazardModel(
        design.loadings @ coefficients, compute_hazard_ratios(levels)[:, None] * fit.rates
    )
