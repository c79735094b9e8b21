"""Whether a predictor's coefficients disclose its training participants (docs/sharing.md)."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from nigra.array_types import BoolArray, FloatArray
from nigra.prognosis.learning.history import LEVEL
from nigra.prognosis.learning.predictor import Predictor
from nigra.prognosis.learning.risks import MODEL
from nigra.stats.disclosure import (
    MAX_MEMBERSHIP_AUC,
    MIN_GROUP_SIZE,
    Recovery,
    measure_recovery,
    summarize_recoveries,
)

# In standard deviations of a column: about half a point of a rating from 0 to 4.
_RECOVERY_TOLERANCE = 0.5
# With fewer levels, a test of them alone would measure mostly sampling error.
_MIN_LEVEL_COUNT = 20
_MIN_EXEMPT_COUNT = 100


def attempt_recovery(
    predictor: Predictor, features: FloatArray, is_member: BoolArray
) -> list[Recovery]:
    """Run membership inference and reconstruction on the coefficients of `predictor`.

    `features` (n_participants, n_features) are those at one landmark, and `is_member` marks the
    training participants. Returns the results for all features and for the levels alone, or no
    result if the predictor has fewer than two features.
    """
    vectors = stack_coefficients(predictor)
    is_used, rows = vectors.any(axis=1), features - features[is_member].mean(axis=0)
    if is_used.sum() < 2:
        return []
    is_level = np.zeros_like(is_used)
    is_level[
        predictor.encoder.get_feature_indices(np.arange(len(predictor.encoder.columns)), LEVEL)
    ] = True
    masks = [
        is_used,
        is_used & is_level if (is_used & is_level).sum() >= _MIN_LEVEL_COUNT else is_used,
    ]
    return [
        measure_recovery(
            vectors[mask], rows[:, mask], is_member, np.full(mask.sum(), _RECOVERY_TOLERANCE)
        )
        for mask in masks
    ]


def stack_coefficients(predictor: Predictor) -> FloatArray:
    """Return the coefficient vectors that are saved, of shape (n_features, n_vectors).

    The forecasts' baselines, which have at most three coefficients each, are omitted.
    """
    risk_models = [model for entry in predictor.events for model in entry.models.values()]
    vectors = [
        *(
            hazard.coefficients
            for model in risk_models
            for hazard in (model.event, model.competing)
            if hazard
        ),
        *(entry.models[MODEL].coefficients for entry in predictor.scores),
    ]
    return np.reshape(vectors, (len(vectors), predictor.encoder.feature_count)).T


def audit_predictor(
    predictor: Predictor, recoveries: Sequence[Sequence[Recovery]], participant_count: int
) -> dict[str, Any]:
    """Return the audit record, whose `problem` says why the model must not be shared, or is None.

    `recoveries` are the results of `attempt_recovery` in each fold, and `predictor` was fitted to
    `participant_count` participants.
    """
    recoveries = [results for results in recoveries if results]
    if not recoveries:
        return {"problem": None}
    recovery = summarize_recoveries(recoveries)
    # With this many participants per feature, their rows span the whole space many times over,
    # and the few masked values leave reconstruction a sampling error as large as its tolerance.
    # Membership inference is precise, and can still succeed against strongly penalized vectors.
    feature_count = int(stack_coefficients(predictor).any(axis=1).sum())
    is_overdetermined = participant_count >= max(MIN_GROUP_SIZE * feature_count, _MIN_EXEMPT_COUNT)
    is_exempt = is_overdetermined and recovery.membership_auc <= MAX_MEMBERSHIP_AUC
    problem = None if is_exempt else recovery.describe_problem()
    if participant_count < MIN_GROUP_SIZE * len(predictor.scores):
        problem = f"it has fewer than {MIN_GROUP_SIZE} participants for each forecast"
    return {"problem": problem, **asdict(recovery)}
