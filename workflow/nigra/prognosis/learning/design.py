"""The training data of one fold: every participant's predictors at several landmarks.

Scores and up to `MAX_DIRECT_COLUMNS` other columns enter each model directly. If there are more,
as with PPMI's 300 items, they enter through their principal components, and singly where an item
is clearly associated with the outcome.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray, IntArray
from nigra.prognosis.inputs.cohort import SCORE_NAMES, PrognosisCohort
from nigra.prognosis.learning.history import (
    LEVEL,
    SUMMARIES,
    HistoryEncoder,
    fit_history_encoder,
    select_informative_columns,
)
from nigra.prognosis.learning.shrinkage import FIXED, PenaltyStructure

MAX_DIRECT_COLUMNS = 30
_COMPONENT_COUNT, _MAX_SCREENED_COUNT = 12, 8
# The prior variance of age's coefficient, relative to that of all other terms together.
_AGE_SHARE = 0.3
# The kinds of columns besides the three summaries.
_COVARIATE, _COMPONENT, _SCREENED = range(len(SUMMARIES), len(SUMMARIES) + 3)
_EXTRA_LANDMARK_COUNT, _STEPS_PER_HORIZON = 5, 2.5


@dataclass(frozen=True)
class Design:
    """The columns of one model, with the `values` (n_rows, n_columns) of its training rows.

    `loadings` (n_features, n_columns) give the columns as combinations of the encoder's features.
    `kinds` and `variables` group the columns, as in `PenaltyStructure`. Age, which predicts nearly
    every outcome, is FIXED, so that many weak predictors do not shrink it with them.
    """

    values: FloatArray
    loadings: FloatArray
    kinds: IntArray
    variables: IntArray

    def build_penalties(self, variance: float, fixed_precisions: FloatArray) -> PenaltyStructure:
        """Return penalties under which the linear predictor has the prior `variance`.

        `fixed_precisions` are those of further columns, which follow these.
        """
        precision = (
            max(np.einsum("ij,ij", self.values, self.values) / len(self.values), 1) / variance
        )
        fixed = np.full(len(fixed_precisions), FIXED)
        return PenaltyStructure(
            np.append(
                np.where(self.kinds == FIXED, 1 / (_AGE_SHARE * variance), precision),
                fixed_precisions,
            ),
            np.append(self.kinds, fixed),
            np.append(self.variables, fixed),
        )


@dataclass(frozen=True)
class TrainingSet:
    """The predictors of `cohort`. Row i * n_participants + j is participant j at landmark i.

    Attributes
    ----------
    landmarks : the requested landmarks, and further ones whose outcomes add to the training data.
    features : the encoder's features, of shape (n_rows, n_features).
    direct_columns : the columns of the visits that enter every model directly.
    shared : the columns of every model, for all rows.
    candidates : the indices of the features that a model may add, and their `candidate_values`.
    """

    cohort: PrognosisCohort
    encoder: HistoryEncoder
    landmarks: list[float]
    features: FloatArray
    direct_columns: list[str]
    shared: Design
    candidates: IntArray
    candidate_values: FloatArray

    def get_rows(self, landmark: float | FloatArray, participants: pd.Index) -> IntArray:
        """Return the rows of `participants` at `landmark`, which may differ between them."""
        index = self.cohort.participants.index
        return np.searchsorted(self.landmarks, landmark) * len(index) + index.get_indexer(
            participants
        )

    def select_features(self, rows: IntArray, features: IntArray) -> Design:
        """Return the design of `rows` that has exactly the indices `features`, as one kind."""
        loadings = _build_loadings(self.features.shape[1], features)
        is_age = np.isin(features, self.encoder.get_covariate_indices(["age"]))
        kinds, variables = (
            np.where(is_age, FIXED, groups) for groups in (0, np.arange(len(features)))
        )
        return Design(self.features[np.ix_(rows, features)], loadings, kinds, variables)

    def build_design(self, rows: IntArray, residuals: FloatArray) -> Design:
        """Return the shared columns of `rows`, and the candidates that explain their `residuals`.

        A candidate needs a cluster-robust score statistic above sqrt(2 log n_candidates), which
        noise seldom reaches.
        """
        shared = self.shared
        if not len(self.candidates):
            return Design(shared.values[rows], shared.loadings, shared.kinds, shared.variables)
        weights = np.zeros(self.candidate_values.shape[:2])
        weights.flat[rows] = residuals - residuals.mean()
        scores = np.einsum("ij,ijk->jk", weights, self.candidate_values)
        statistics = abs(scores.sum(axis=0)) / np.linalg.norm(scores, axis=0).clip(1e-12)
        order = np.argsort(-statistics, kind="stable")[:_MAX_SCREENED_COUNT]
        is_selected = statistics[order] > np.sqrt(2 * np.log(len(statistics) + 1))
        added = self.select_features(rows, self.candidates[order[is_selected]])
        return Design(
            np.hstack([shared.values[rows], added.values]),
            np.hstack([shared.loadings, added.loadings]),
            np.append(shared.kinds, added.kinds + _SCREENED),
            np.append(shared.variables, added.variables + shared.variables.max(initial=0) + 1),
        )


def build_training_set(
    cohort: PrognosisCohort, scores: Collection[str], landmarks: Sequence[float], max_horizon: float
) -> TrainingSet:
    """Fit the encoder to the training `cohort`, and compute its predictors.

    `scores` are the columns to forecast. `landmarks` and `max_horizon` are in months.
    """
    columns = select_informative_columns(cohort.visits)
    direct_columns = [name for name in columns if name in {*SCORE_NAMES, *scores}]
    if len(columns) - len(direct_columns) <= MAX_DIRECT_COLUMNS:
        direct_columns = columns
    encoder = fit_history_encoder(cohort, direct_columns, scores)
    landmarks = add_training_landmarks(landmarks, max_horizon)
    stacked = encoder.encode_history(cohort, landmarks)
    features = stacked.reshape(len(landmarks) * len(cohort.participants), -1)

    variables, names = pd.factorize(pd.Series(encoder.columns, dtype="str"))
    is_direct = names.isin(direct_columns)[variables]
    # A column's second channel is untransformed, for the baselines and the score's own forecast.
    channels = np.flatnonzero(is_direct & ~pd.Index(variables).duplicated())
    covariates = encoder.get_covariate_indices(encoder.covariates)
    indices = np.concatenate(
        [*(encoder.get_feature_indices(channels, kind) for kind in SUMMARIES), covariates]
    )
    candidates = encoder.get_feature_indices(np.flatnonzero(~is_direct), LEVEL)
    components = _compute_component_loadings(features[:, candidates])
    component_loadings = np.zeros((features.shape[1], components.shape[1]))
    component_loadings[candidates] = components
    counts = [len(covariates), components.shape[1]]
    kinds = np.append(
        np.repeat(SUMMARIES, len(channels)), np.repeat([_COVARIATE, _COMPONENT], counts)
    )
    variables = np.append(
        np.tile(variables[channels], len(SUMMARIES)), len(names) + np.arange(sum(counts))
    )
    age_columns = np.flatnonzero(np.isin(indices, encoder.get_covariate_indices(["age"])))
    kinds[age_columns] = variables[age_columns] = FIXED
    shared = Design(
        np.hstack([features[:, indices], features[:, candidates] @ components]),
        np.hstack([_build_loadings(features.shape[1], indices), component_loadings]),
        kinds,
        variables,
    )
    return TrainingSet(
        cohort,
        encoder,
        landmarks,
        features,
        direct_columns,
        shared,
        candidates,
        stacked[..., candidates],
    )


def add_training_landmarks(landmarks: Sequence[float], max_horizon: float) -> list[float]:
    """Return `landmarks` and the nearest further ones, on a grid that scales with `max_horizon`."""
    step = max_horizon / _STEPS_PER_HORIZON
    # Whole years coincide with the annual visits of most cohorts.
    step = 12 * round(step / 12) or step
    requested = np.array(landmarks, float)
    grid = requested.max() + step * np.arange(-_EXTRA_LANDMARK_COUNT, _EXTRA_LANDMARK_COUNT + 1)
    distances = abs(grid[:, None] - requested).min(axis=1)
    order = [
        i for i in distances.argsort(kind="stable") if grid[i] >= 0 and 2 * distances[i] > step
    ]
    extra_count = max(_EXTRA_LANDMARK_COUNT + 1 - len(landmarks), 0)
    return sorted([*requested.tolist(), *grid[order[:extra_count]].tolist()])


def _compute_component_loadings(values: FloatArray) -> FloatArray:
    """Return the leading principal axes of `values`, scaled to give the first a variance of 4."""
    if not values.size:
        return np.empty((values.shape[1], 0))
    centered = values - values.mean(axis=0)
    variances, axes = np.linalg.eigh(centered.T @ centered / len(values))
    return axes[:, : -_COMPONENT_COUNT - 1 : -1] * 2 / np.sqrt(max(variances[-1], 4))


def _build_loadings(feature_count: int, features: IntArray) -> FloatArray:
    loadings = np.zeros((feature_count, len(features)))
    loadings[features, np.arange(len(features))] = 1
    return loadings
