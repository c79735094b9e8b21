"""Discrimination, calibration, coverage and the gain over a baseline, for one outcome."""

from typing import Literal, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit

from nigra.array_types import FloatArray
from nigra.core.validation.clustered_sample import ClusteredSample
from nigra.stats.disclosure import MIN_GROUP_SIZE
from nigra.stats.influence import Statistic
from nigra.stats.intervals import Estimate
from nigra.stats.verdicts import Verdict, decide_gain

MIN_PARTICIPANTS = 20
_PARTICIPANTS_PER_BIN, _MIN_BIN_COUNT, _MAX_BIN_COUNT = 20, 3, 10
# Probabilities are clipped, so that a few near 0 or 1 do not determine the calibration slope.
_MIN_PROBABILITY = 1e-4


class CalibrationBin(TypedDict):
    """The mean `predicted` and `observed` values of the `participants` in one quantile bin."""

    predicted: float
    observed: Estimate
    participants: int


# Every summary stores its skip reason under this key.
_Skippable = TypedDict("_Skippable", {"obstacle": str | None})  # noqa: UP013


class OutcomeValidation(_Skippable, total=False):
    """The validation of one outcome. With an `obstacle`, it has only `name` and `label` besides.

    `discrimination` is the AUC for the `kind` probability, and Pearson's r for continuous; `error`
    is the Brier score or the RMSE. `gain` is `baseline_error` minus `error`, and decides `verdict`.
    `calibration_in_the_large` is the observed minus the predicted mean. `miscalibrated` is set by
    `miscalibration.flag_miscalibration`. An estimate that is undefined is None.
    """

    name: str
    label: str
    kind: Literal["probability", "continuous"]
    participants: int
    rows: int
    events: int
    observed_sd: float
    discrimination: Estimate | None
    baseline_discrimination: Estimate | None
    baseline_name: str
    error: Estimate
    baseline_error: Estimate
    gain: Estimate
    verdict: Verdict
    calibration_in_the_large: Estimate
    calibration_slope: Estimate | None
    calibration_curve: list[CalibrationBin]
    coverage: Estimate | None
    nominal_coverage: float | None
    miscalibrated: list[str]


def skip_outcome(name: str, label: str, reason: str) -> OutcomeValidation:
    """Return the result of the outcome `name`, shown as `label`, that `reason` prevents."""
    return OutcomeValidation(name=name, label=label, obstacle=reason)


def validate_values(
    name: str,
    label: str,
    observed: ArrayLike,
    predicted: ArrayLike,
    *,
    baseline: ArrayLike,
    baseline_name: str,
    participants: ArrayLike | None = None,
    interval: tuple[ArrayLike, ArrayLike] | None = None,
    nominal_coverage: float = 0.9,
) -> OutcomeValidation:
    """Validate the predictions of a continuous outcome.

    Parameters
    ----------
    name, label : the outcome's key, and its description for the report.
    observed, predicted : arrays of shape (n_rows,). A row with NaN in either is skipped.
    baseline, baseline_name : the prediction of a frozen simple model, by row or as a constant,
        and its description. A row without it is skipped too, so that the comparison is paired.
    participants : each row's participant; None if each has one row.
    interval, nominal_coverage : the lower and upper prediction limits, and their nominal coverage.
    """
    sample, rows = _select_rows(participants, None, observed, predicted, baseline, *interval or ())
    actual, model_values, baseline_values, *limits = rows
    if skip_reason := _find_skip_reason(sample, actual):
        return skip_outcome(name, label, skip_reason)
    errors = (sample.compute_rmse(actual - values) for values in (model_values, baseline_values))
    result = _summarize_errors(name, label, sample, actual, model_values, *errors)
    result["kind"], result["baseline_name"] = "continuous", baseline_name
    result["discrimination"] = sample.estimate_correlation(actual, model_values)
    result["baseline_discrimination"] = sample.estimate_correlation(actual, baseline_values)
    result["calibration_slope"] = sample.estimate_linear_slope(actual, model_values)
    result["calibration_curve"] = _bin_predictions(sample, actual, model_values, is_binary=False)
    if limits:
        is_covered = (limits[0] <= actual) & (actual <= limits[1])
        result["coverage"] = sample.estimate_proportion(is_covered.astype(float))
        result["nominal_coverage"] = nominal_coverage
    return result


def validate_probabilities(
    name: str,
    label: str,
    observed: ArrayLike,
    predicted: ArrayLike,
    *,
    baseline: ArrayLike,
    baseline_name: str,
    participants: ArrayLike | None = None,
    weights: ArrayLike | None = None,
) -> OutcomeValidation:
    """Validate the `predicted` probabilities of the events that are 1 in `observed`.

    `weights` are inverse probabilities of censoring, with 0 for a censored row. The other
    parameters are as for `validate_values`.
    """
    sample, (actual, model_values, baseline_values) = _select_rows(
        participants, weights, observed, predicted, baseline
    )
    is_event = actual == 1
    counts = [sample.select_rows(mask).participant_count for mask in (is_event, ~is_event)]
    if sample.participant_count >= MIN_PARTICIPANTS and min(counts) < MIN_GROUP_SIZE:
        reason = (
            f"Of {sample.participant_count} participants, fewer than {MIN_GROUP_SIZE} "
            f"{'have' if counts[0] < counts[1] else 'lack'} the outcome."
        )
        return skip_outcome(name, label, reason)
    if skip_reason := _find_skip_reason(sample, actual):
        return skip_outcome(name, label, skip_reason)
    errors = (sample.compute_mean((actual - p) ** 2) for p in (model_values, baseline_values))
    result = _summarize_errors(name, label, sample, actual, model_values, *errors)
    log_odds = logit(model_values.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY))
    result["kind"], result["baseline_name"] = "probability", baseline_name
    result["events"] = int(is_event.sum())
    result["discrimination"] = sample.estimate_auc(is_event, model_values)
    result["baseline_discrimination"] = sample.estimate_auc(is_event, baseline_values)
    result["calibration_slope"] = sample.estimate_logistic_slope(is_event, log_odds)
    result["calibration_curve"] = _bin_predictions(sample, actual, model_values, is_binary=True)
    return result


def _select_rows(
    participants: ArrayLike | None, weights: ArrayLike | None, *columns: ArrayLike
) -> tuple[ClusteredSample, list[FloatArray]]:
    """Return the sample and the `columns` of the complete rows that have a positive weight."""
    row_weights, *arrays = np.broadcast_arrays(
        *(np.asarray(values, float) for values in (1 if weights is None else weights, *columns))
    )
    is_used = np.isfinite(arrays).all(axis=0) & (row_weights > 0)
    identifiers = np.arange(len(is_used)) if participants is None else np.asarray(participants)
    sample = ClusteredSample(pd.factorize(identifiers[is_used])[0], row_weights[is_used])
    return sample, [values[is_used] for values in arrays]


def _find_skip_reason(sample: ClusteredSample, observed: FloatArray) -> str | None:
    if not sample.participant_count:
        return "No participant has both a prediction and this outcome."
    if sample.participant_count < MIN_PARTICIPANTS:
        return (
            "Too few participants have both a prediction and this outcome: "
            f"{sample.participant_count}, and the minimum is {MIN_PARTICIPANTS}."
        )
    return None if np.ptp(observed) else "The outcome is constant in this cohort."


def _summarize_errors(
    name: str,
    label: str,
    sample: ClusteredSample,
    observed: FloatArray,
    predicted: FloatArray,
    error: Statistic,
    baseline_error: Statistic,
) -> OutcomeValidation:
    """Return the entries that both kinds of outcome share."""
    gain = sample.estimate_interval(baseline_error - error)
    # Rounding errors must not decide the verdict of a model that equals its baseline.
    is_tie = abs(gain["value"]) <= 1e-9 * error.value
    mean_error = sample.compute_mean(observed - predicted)
    return OutcomeValidation(
        name=name,
        label=label,
        obstacle=None,
        participants=sample.participant_count,
        rows=len(observed),
        observed_sd=sample.compute_deviation(observed),
        error=sample.estimate_log_interval(error),
        baseline_error=sample.estimate_log_interval(baseline_error),
        gain=gain,
        verdict=Verdict.NO_GAIN if is_tie else decide_gain(gain),
        calibration_in_the_large=sample.estimate_interval(mean_error),
        coverage=None,
        nominal_coverage=None,
    )


def _bin_predictions(
    sample: ClusteredSample, observed: FloatArray, predicted: FloatArray, is_binary: bool
) -> list[CalibrationBin]:
    """Return quantile bins of `predicted`, except those under `MIN_GROUP_SIZE` participants."""
    bin_count = np.clip(
        sample.participant_count // _PARTICIPANTS_PER_BIN, _MIN_BIN_COUNT, _MAX_BIN_COUNT
    )
    bin_indices = np.quantile(predicted, np.arange(1, bin_count) / bin_count).searchsorted(
        predicted
    )
    bins = []
    for index in np.unique(bin_indices):
        rows = sample.select_rows(row_mask := bin_indices == index)
        if rows.participant_count < MIN_GROUP_SIZE:
            continue
        values = observed[row_mask]
        bins.append(
            CalibrationBin(
                predicted=rows.compute_mean(predicted[row_mask]).value,
                observed=rows.estimate_proportion(values)
                if is_binary
                else rows.estimate_interval(rows.compute_mean(values)),
                participants=rows.participant_count,
            )
        )
    return bins
