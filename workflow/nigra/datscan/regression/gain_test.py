"""The bootstrap test of whether the latent variables predict better than every baseline."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nigra.array_types import FloatArray
from nigra.datscan.regression.cross_validation import (
    RegressionDataset,
    measure_errors,
    predict_cross_fitted,
)
from nigra.stats.power import compute_detectable_r2_gain
from nigra.stats.regression_metrics import resample_grouped_r2, summarize_resamples
from nigra.stats.verdicts import ONE_SIDED_LEVEL, Verdict, decide_gain

_BASELINE_FAMILIES = ["ratios_age_sex", "binding_ratios", "pca", "age_sex"]


def compare_families(
    halves: Sequence[RegressionDataset], outcome_count: int, has_learned: bool
) -> tuple[dict[str, Any], FloatArray]:
    """Compare the cross-fitted R² of the latent variables with that of each baseline.

    Parameters
    ----------
    halves : one dataset for each half of the participants.
    outcome_count : the number of tested outcomes, for Bonferroni's correction.
    has_learned : whether an autoencoder beat the mean scan. If not, or if `halves` lack binding
        ratios, the verdict is never `beats_binding_ratios`.

    Returns
    -------
    The outcome's entry in summary.json, and the predictions (n_scans,) from the latent variables.
    """
    dataset = halves[0]
    baselines = [family for family in _BASELINE_FAMILIES if dataset.list_configs(family)]
    predictions = {"latents": predict_cross_fitted(halves, "latents")}
    predictions |= {family: _predict_baseline(halves, family) for family in baselines}
    rng = np.random.default_rng(dataset.seed)
    r2 = resample_grouped_r2(dataset.target, predictions, dataset.groups, rng)
    corrected_level, strongest = ONE_SIDED_LEVEL / outcome_count, r2[baselines].iloc[0].idxmax()
    gains = r2[baselines].rsub(r2["latents"], axis="index")
    if summarize_resamples(r2["latents"], corrected_level)["low"] <= 0:
        verdict = Verdict.NO_SIGNAL
    elif has_learned and "binding_ratios" in baselines:
        corrected_gains = [summarize_resamples(gains[name], corrected_level) for name in baselines]
        verdict = decide_gain(*corrected_gains, positive=Verdict.BEATS_BINDING_RATIOS)
    else:
        verdict = Verdict.NO_GAIN
    intervals = {
        "r2" if name == "latents" else f"r2_{name}": summarize_resamples(r2[name], ONE_SIDED_LEVEL)
        for name in predictions
    }
    gain_intervals = {name: summarize_resamples(gains[name], ONE_SIDED_LEVEL) for name in baselines}
    participant_count = len(set(dataset.groups))
    return {
        **measure_errors(dataset.target, predictions["latents"]),
        **{name: interval["value"] for name, interval in intervals.items()},
        "verdict": verdict.value,
        "gain": gain_intervals.get("binding_ratios"),
        "baseline": strongest,
        "baseline_gain": gain_intervals[strongest],
        "detectable_gain": compute_detectable_r2_gain(
            gain_intervals[strongest], r2[strongest].iloc[0], participant_count, corrected_level
        ),
        "outcome_count": outcome_count,
        "intervals": intervals,
        "people": participant_count,
        "scans": len(dataset.target),
    }, predictions["latents"]


def _predict_baseline(halves: Sequence[RegressionDataset], family: str) -> FloatArray:
    """Return the better of nested selection and ridge alone, which biases toward the baseline.

    The bootstrap ignores the variance of model selection, so a poor choice of learner in one fold
    of a baseline would otherwise appear as a gain.
    """
    candidates = (predict_cross_fitted(halves, family, ridge_only) for ridge_only in (False, True))
    return min(candidates, key=lambda values: ((values - halves[0].target) ** 2).sum())
