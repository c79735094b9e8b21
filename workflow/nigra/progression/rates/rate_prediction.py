"""Cross-validated prediction of progression rates from baseline items."""

from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray, IntArray
from nigra.progression.prediction.cross_validation import REPEAT_COUNT
from nigra.progression.prediction.fold_count import FOLD_COUNT
from nigra.progression.preprocessing.dataset import MIN_PATIENTS, LongitudinalDataset
from nigra.progression.preprocessing.scaling import fit_scaler
from nigra.stats.metrics import compute_held_out_auc
from nigra.stats.model_selection import assign_stratified_folds
from nigra.stats.models.ridge import fit_ridge
from nigra.stats.power import compute_detectable_r2_gain
from nigra.stats.regression_metrics import bootstrap_r2, bootstrap_r2_gain

_MIN_SPAN_YEARS = 1.5


def compute_follow_up_slopes(metadata: pd.DataFrame, position: pd.Series) -> pd.Series:
    """Return the least-squares slope of `position`, per year, for each participant.

    `metadata` is as in `Visits`, for follow-up visits only. The mixed model's rates are no valid
    prediction target: they are shrunk towards what baseline suggests, and contain its measurement
    error.
    """
    rows = metadata.assign(position=position)[position.notna()]
    years_by_participant = rows.groupby("participant")["years"]
    years = rows["years"] - years_by_participant.transform("mean")
    sums = pd.DataFrame({"xy": years * rows["position"], "xx": years**2})
    sums = sums.groupby(rows["participant"]).sum()[
        years_by_participant.max() - years_by_participant.min() >= _MIN_SPAN_YEARS
    ]
    return sums["xy"] / sums["xx"]


def predict_rates(
    patients: LongitudinalDataset,
    slopes: pd.DataFrame,
    seed: int,
    axis_levels: FloatArray | None = None,
) -> dict[str, dict[str, Any]]:
    """Cross-validate ridge regression of `slopes` on the baseline items of `patients`.

    `slopes` is indexed by participant, with one column per axis; `seed` draws the folds. The
    comparator is baseline severity alone: the mean of the scaled items, and `axis_levels`, the
    baseline coordinates of shape (n_patients, n_axes). Returns the scores of each axis with enough
    slopes.
    """
    slopes = slopes.reindex(patients.participant_ids).loc[
        :, lambda table: table.count() >= MIN_PATIENTS
    ]
    if slopes.empty:
        return {}
    rng, has_slopes = np.random.default_rng(seed), slopes.notna().all(axis="columns").to_numpy()
    fold_ids = np.array(
        [
            assign_stratified_folds(has_slopes.astype(int), FOLD_COUNT, rng)
            for _ in range(REPEAT_COUNT)
        ]
    )
    predicted, from_severity, training_means = np.empty((3, slopes.shape[1], *fold_ids.shape))
    for repeat, fold_index in np.ndindex(REPEAT_COUNT, FOLD_COUNT):
        is_held_out = fold_ids[repeat] == fold_index
        scaler = fit_scaler(patients.select_participants(~is_held_out))
        features = scaler.transform(patients.values[:, 0])
        features = np.where(np.isnan(features), scaler.patient_means[0], features)
        severity = features.mean(axis=1, keepdims=True)
        if axis_levels is not None:
            severity = np.column_stack([severity, axis_levels])
        severity = (severity - severity[~is_held_out].mean(axis=0)) / np.maximum(
            severity[~is_held_out].std(axis=0), 1e-9
        )
        for axis, slope in enumerate(slopes.to_numpy().T):
            is_training = ~is_held_out & np.isfinite(slope)
            for predictors, result in [(features, predicted), (severity, from_severity)]:
                ridge = fit_ridge(predictors[is_training], slope[is_training, None])
                result[axis, repeat, is_held_out] = ridge.predict(predictors[is_held_out])[:, 0]
            training_means[axis, repeat, is_held_out] = slope[is_training].mean()
    return {
        name: _score_predictions(
            slope.to_numpy(),
            predicted[axis],
            from_severity[axis],
            training_means[axis],
            fold_ids,
            rng,
        )
        for axis, (name, slope) in enumerate(slopes.items())
    }


def _score_predictions(
    slope: FloatArray,
    predicted: FloatArray,
    from_severity: FloatArray,
    training_means: FloatArray,
    fold_ids: IntArray,
    rng: np.random.Generator,
) -> dict[str, Any]:
    has_slope = np.isfinite(slope)
    model_errors, severity_errors, reference_errors = (
        ((values - slope)[:, has_slope] ** 2).mean(axis=0)
        for values in (predicted, from_severity, training_means)
    )
    slope, predicted = slope[has_slope], predicted[:, has_slope]
    is_fastest_third = (slope > np.quantile(slope, 2 / 3)).astype(int)
    auc = compute_held_out_auc(
        is_fastest_third, np.stack([-predicted, predicted], axis=-1), fold_ids[:, has_slope]
    )
    r2 = bootstrap_r2(model_errors, reference_errors, rng)
    return {
        "people": len(slope),
        "r2": r2,
        "detectable_r2": compute_detectable_r2_gain(r2, 0, len(slope)),
        "auc_fastest_third": auc.estimate_macro(),
        "severity_only_r2": bootstrap_r2(severity_errors, reference_errors, rng),
        "gain_over_severity": bootstrap_r2_gain(
            model_errors, severity_errors, reference_errors, rng
        ),
    }
