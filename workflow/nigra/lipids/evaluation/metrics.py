"""RMSEs, confidence intervals and the verdict, from the predictions of the splits."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from nigra.array_types import FloatArray
from nigra.lipids.evaluation.cross_validation import MODEL_NAMES, TEST_FRACTION
from nigra.stats.intervals import Z_95, Estimate
from nigra.stats.power import compute_detectable_r2_gain
from nigra.stats.verdicts import decide_gain

_MAX_BIN_COUNT, _MIN_BIN_SIZE = 8, 5
_ERROR_QUANTILES = [0.1, 0.25, 0.5, 0.75, 0.9]
_SUMMARY_KEYS = {name: "rmse" if name == "nested" else f"rmse_{name}" for name in MODEL_NAMES}


def compute_nadeau_bengio_interval(values: FloatArray) -> Estimate:
    """Return the mean of the splits' `values`, with the corrected resampled t interval.

    Nadeau and Bengio's correction allows for the overlap between the splits' training sets.
    """
    error = values.std(ddof=1) * np.sqrt(1 / len(values) + TEST_FRACTION / (1 - TEST_FRACTION))
    mean, margin = float(values.mean()), float(stdtrit(len(values) - 1, 0.975) * error)
    return Estimate(value=mean, low=mean - margin, high=mean + margin)


def compute_detectable_gains(
    gain: Estimate, baseline_rmse: float, participant_count: int, split_count: int
) -> dict[str, float | None]:
    """Return the gain that has 80% power, in RMSE and as a fraction of the baseline's MSE.

    `gain` is the observed reduction of `baseline_rmse`, over `split_count` splits of
    `participant_count` participants.
    """
    if baseline_rmse == 0:
        return {"detectable_gain": None, "detectable_r2": None}
    value, low, high = (2 * gain[key] / baseline_rmse for key in ("value", "low", "high"))
    # The corrected interval is wider than that of one test on all participants, by these factors.
    variance_ratio = 1 + (1 - TEST_FRACTION) / (TEST_FRACTION * split_count)
    variance_ratio *= (stdtrit(split_count - 1, 0.975) / Z_95) ** 2
    # A negative gain comes from forests fitted to noise, and would vanish with a true signal.
    r2_gain = Estimate(value=max(value, 0), low=low, high=high)
    r2 = compute_detectable_r2_gain(r2_gain, 0, participant_count / variance_ratio)
    rmse = None if r2 is None else baseline_rmse * (1 - np.sqrt(1 - r2))
    return {"detectable_gain": rmse, "detectable_r2": r2}


def score_predictions(
    outcome: FloatArray, predictions: FloatArray, participant_count: int | None = None
) -> dict[str, Any]:
    """Return one outcome's entry in summary.json.

    Parameters
    ----------
    outcome : the observed values, of shape (n_samples,).
    predictions : array of shape (n_splits, n_models, n_samples); NaN for training samples.
    participant_count : None if each sample is from a different participant.
    """
    squared_errors = (predictions - outcome) ** 2
    rmse = dict(zip(MODEL_NAMES, np.sqrt(np.nanmean(squared_errors, axis=2)).T, strict=True))
    baseline = min(["mean_only", "covariates_only"], key=lambda name: rmse[name].mean())
    gain = compute_nadeau_bengio_interval(rmse[baseline] - rmse["nested"])
    sample_errors = pd.DataFrame(
        {name: pd.DataFrame(squared_errors[:, i]).mean() for i, name in enumerate(MODEL_NAMES)}
    )
    residuals = pd.DataFrame(predictions[:, MODEL_NAMES.index("nested")]).mean() - outcome
    return {
        **{_SUMMARY_KEYS[name]: values.mean() for name, values in rmse.items()},
        "verdict": decide_gain(gain).value,
        "gain": gain,
        **compute_detectable_gains(
            gain, rmse[baseline].mean(), participant_count or len(outcome), len(predictions)
        ),
        "baseline": baseline,
        "intervals": {
            _SUMMARY_KEYS[name]: compute_nadeau_bengio_interval(values)
            for name, values in rmse.items()
        },
        "per_patient_error": np.sqrt(sample_errors).mean().to_dict(),
        "bands": _summarize_bands(outcome, sample_errors, residuals),
        "sd": outcome.std(ddof=1),
        "samples": len(outcome),
        "splits": len(predictions),
    }


def _summarize_bands(
    outcome: FloatArray, sample_errors: pd.DataFrame, residuals: pd.Series
) -> list[dict[str, Any]]:
    """Return each model's RMSE in quantile bins of `outcome`, from each sample's MSE.

    `error_quantiles` are those of the nested model's `residuals`, predicted minus observed.
    """
    bin_count = max(1, min(_MAX_BIN_COUNT, len(outcome) // (2 * _MIN_BIN_SIZE)))
    bins = pd.qcut(outcome, bin_count, duplicates="drop")
    return [
        {"from": outcome[rows.index].min(), "to": outcome[rows.index].max(), "samples": len(rows)}
        | np.sqrt(rows.mean()).to_dict()
        | {"error_quantiles": residuals[rows.index].quantile(_ERROR_QUANTILES).tolist()}
        for _, rows in sample_errors.dropna().groupby(pd.Series(bins.codes))
        if len(rows) >= _MIN_BIN_SIZE
    ]
