"""Reduce follow-up to one number: a rate of change, or the time lost to an event."""

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray, IntArray
from nigra.stats.survival.incidence import CENSORED, OCCURRED

# Candidate ratios of a visit's error variance to the variance of the true annual rates.
_VARIANCE_RATIOS = np.logspace(-2, 3, 26)
# Two values closer than about three months give no usable rate.
_MIN_SQUARED_YEARS = 0.03


def estimate_rates(values: pd.Series) -> pd.DataFrame:
    """Return each participant's least squares slope per year, `rate`, and its relative `weight`.

    `values` is indexed by participant and month, without NaN. A participant needs two values. The
    cohort's common curvature is removed first, so that the length of follow-up does not determine
    the rate. The weights are inverse variances with mean 1.
    """
    indices, participant_ids = values.index.get_level_values("participant").factorize()
    years = values.index.get_level_values("month").to_numpy(float) / 12

    def center_values(column: FloatArray) -> FloatArray:
        return column - (np.bincount(indices, column) / np.bincount(indices))[indices]

    times = center_values(years)
    squared_years = np.bincount(indices, times**2)
    has_rate = squared_years >= _MIN_SQUARED_YEARS
    index = pd.Index(participant_ids[has_rate], name="participant")
    if index.empty:
        return pd.DataFrame({"rate": 0.0, "weight": 0.0}, index)

    def fit_lines(column: FloatArray) -> tuple[FloatArray, FloatArray]:
        slopes = np.bincount(indices, times * column) / squared_years.clip(_MIN_SQUARED_YEARS)
        residuals = center_values(column) - slopes[indices] * times
        return slopes[has_rate], residuals[has_rate[indices]]

    # Subtracting the first value makes a constant score's slope 0, not a rounding error.
    first_values = values.to_numpy(float)[np.unique(indices, return_index=True)[1]]
    slopes, residuals = fit_lines(values.to_numpy(float) - first_values[indices])
    curve_slopes, curve_residuals = fit_lines((years - years.mean()) ** 2)
    # The added 1 shrinks the curvature to 0 if few participants have three values.
    curvature = curve_residuals @ residuals / (curve_residuals @ curve_residuals + 1)
    rates = slopes - curvature * curve_slopes
    weights = _estimate_weights(rates, squared_years[has_rate])
    return pd.DataFrame({"rate": rates, "weight": weights}, index)


def _estimate_weights(rates: FloatArray, squared_years: FloatArray) -> FloatArray:
    """Return weights 1 / (1 + ratio / `squared_years`), with the ratio of maximum likelihood."""
    weights = 1 / (1 + _VARIANCE_RATIOS[:, None] / squared_years)
    weights /= weights.mean(axis=1, keepdims=True)
    means = (weights * rates).mean(axis=1, keepdims=True)
    variances = (weights * (rates - means) ** 2).mean(axis=1)
    deviances = np.log(np.maximum(variances, 1e-12)) - np.log(weights).mean(axis=1)
    return weights[deviances.argmin()]


def compute_time_lost(time: FloatArray, status: IntArray, horizon: float) -> FloatArray:
    """Return each participant's pseudo-value of the months between the event and `horizon`.

    `time` and `status` (1 event, 0 censored, 2 competing) have shape (n_participants,). The mean
    is the area under the Aalen-Johansen cumulative incidence, and the deviations are its influence
    function. Without censoring, the result is `horizon - time` for an event and otherwise 0.
    """
    times, indices = np.unique(time, return_inverse=True)
    at_risk = np.bincount(indices)[::-1].cumsum()[::-1]
    event_hazards = np.bincount(indices, status == OCCURRED) / at_risk
    exit_hazards = np.bincount(indices, status != CENSORED) / at_risk
    survival_before = np.append(1, np.cumprod(1 - exit_hazards)[:-1])
    # The derivatives of the mean with respect to each time's event hazard and exit hazard.
    event_slopes = np.maximum(horizon - times, 0) * survival_before
    areas = event_slopes * event_hazards
    exit_slopes = (areas.cumsum() - areas.sum()) / np.maximum(1 - exit_hazards, 1e-12)
    exit_slopes[-1] = 0
    expected = ((event_slopes * event_hazards + exit_slopes * exit_hazards) / at_risk).cumsum()
    observed = event_slopes[indices] * (status == OCCURRED) + exit_slopes[indices] * (
        status != CENSORED
    )
    return areas.sum() + len(time) * (observed / at_risk[indices] - expected[indices])
