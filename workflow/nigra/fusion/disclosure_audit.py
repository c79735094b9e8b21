"""The cross-validated audit that decides whether a fusion model may be shared."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from nigra.array_types import FloatArray
from nigra.fusion.model import build_targets
from nigra.stats.disclosure import (
    AUDIT_SEED,
    MIN_GROUP_SIZE,
    Recovery,
    measure_recovery,
    summarize_recoveries,
)
from nigra.stats.model_selection import assign_group_folds, iterate_folds
from nigra.stats.models.ridge import fit_ridge

_FOLD_COUNT, _REPEAT_COUNT = 5, 4
# A hidden feature counts as recovered within this many SDs.
_RECOVERY_TOLERANCE_SDS = 0.25


def audit_model(
    views: Sequence[FloatArray], biotypes: np.ndarray, axes: FloatArray
) -> dict[str, Any]:
    """Run membership and attribute inference attacks on each view's ridge regression.

    `views`, `biotypes` and `axes` are as for `fit_projector`. The result's key problem is why the
    model must not be shared, or None.
    """
    if np.unique(biotypes, return_counts=True)[1].min() < MIN_GROUP_SIZE:
        return {"problem": f"a biotype has fewer than {MIN_GROUP_SIZE} patients"}
    targets, rng = build_targets(biotypes, axes), np.random.default_rng(AUDIT_SEED)
    presence = [np.isfinite(view[:, 0]) for view in views]
    patient_count, required_count = min(map(sum, presence)), MIN_GROUP_SIZE * targets.shape[1]
    if patient_count < required_count:
        return {"problem": f"a view has {patient_count} patients, and needs {required_count}"}
    view_recoveries = [
        _attempt_recovery(view[rows], targets[rows], rng)
        for view, rows in zip(views, presence, strict=True)
        if view.shape[1] > targets.shape[1]
    ]
    if not view_recoveries:
        return {"problem": None}
    recovery = summarize_recoveries(list(zip(*view_recoveries, strict=True)))
    return {"problem": recovery.describe_problem(), **asdict(recovery)}


def _attempt_recovery(
    view: FloatArray, targets: FloatArray, rng: np.random.Generator
) -> list[Recovery]:
    recoveries, tolerances = [], np.full(view.shape[1], _RECOVERY_TOLERANCE_SDS)
    for _ in range(_REPEAT_COUNT):
        fold_ids = assign_group_folds(np.arange(len(view)), _FOLD_COUNT, rng)
        for is_member, _is_test in iterate_folds(fold_ids):
            weights = fit_ridge(view[is_member], targets[is_member]).weights
            centered = view - view[is_member].mean(axis=0)
            recoveries.append(measure_recovery(weights, centered, is_member, tolerances))
    return recoveries
