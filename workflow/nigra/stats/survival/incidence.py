"""Nonparametric cumulative incidence, and inverse probability of censoring weights (IPCW).

`time` and `status` have the shape (n_participants,). A status is CENSORED, OCCURRED or COMPETING.
"""

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.stats.intervals import Z_95

CENSORED, OCCURRED, COMPETING = 0, 1, 2


def estimate_cumulative_incidence(
    time: FloatArray, status: IntArray, grid: FloatArray
) -> pd.DataFrame:
    """Return the Aalen-Johansen estimate of having had the event by each month of `grid`.

    The columns are `month`, `value`, the 95% interval `low` and `high` (the delta method on the
    complementary log-log scale) and `at_risk`, the number followed up to that month.
    """
    grid = np.asarray(grid, float)
    times, at_risk, counts = _count_by_time(time, status)
    events, exits = counts[OCCURRED], counts[OCCURRED] + counts[COMPETING]
    previous_survival = np.cumprod(np.append(1, 1 - exits / at_risk))[:-1]
    incidence = np.cumsum(previous_survival * events / at_risk)

    def accumulate(terms: FloatArray) -> FloatArray:
        return np.append(0, np.cumsum(terms))[times.searchsorted(grid, "right")]

    value = accumulate(previous_survival * events / at_risk).clip(0, 1)
    greenwood = exits / (at_risk * np.maximum(at_risk - exits, 1))
    covariance = previous_survival * events / at_risk**2
    variance = (
        value**2 * accumulate(greenwood)
        - 2 * value * accumulate(incidence * greenwood + covariance)
        + accumulate(incidence**2 * greenwood + 2 * incidence * covariance)
        + accumulate(previous_survival * covariance * (at_risk - events) / at_risk)
    )
    complement = (1 - value).clip(1e-12, 1 - 1e-12)
    half_width = Z_95 * np.sqrt(variance.clip(0)) / (complement * -np.log(complement))
    factor = np.exp(half_width.clip(0, 50))
    return pd.DataFrame(
        {
            "month": grid,
            "value": value,
            "low": np.minimum(1 - (1 - value) ** (1 / factor), value),
            "high": np.maximum(1 - (1 - value) ** factor, value),
            "at_risk": len(time) - np.sort(time).searchsorted(grid),
        }
    )


def compute_censoring_weights(
    time: FloatArray, status: IntArray, horizon: float
) -> tuple[BoolArray, FloatArray]:
    """Return whether each participant had the event by `horizon`, and their IPCW weight.

    The weight is 0 for a participant who was censored before `horizon`, and otherwise the inverse
    Kaplan-Meier probability of remaining uncensored until the event, competing event or horizon.
    The weighted mean of the first result is the Aalen-Johansen estimate.
    """
    time, status = np.asarray(time, float), np.asarray(status)
    times, at_risk, counts = _count_by_time(time, status)
    # At equal times, events precede censoring.
    remaining = np.maximum(at_risk - counts[OCCURRED] - counts[COMPETING], 1)
    uncensored = np.cumprod(np.append(1, 1 - counts[CENSORED] / remaining))
    probabilities = uncensored[times.searchsorted(np.minimum(time, horizon))]
    is_known = (status != CENSORED) | (time >= horizon)
    weights = np.divide(1, probabilities, out=np.zeros(len(time)), where=is_known)
    return (status == OCCURRED) & (time <= horizon), weights


def _count_by_time(time: FloatArray, status: IntArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the distinct times, the number at risk at each, and the counts (status, time)."""
    times, indices = np.unique(time, return_inverse=True)
    counts = np.zeros((3, len(times)))
    np.add.at(counts, (np.asarray(status, int), indices), 1)
    return times, counts.sum(axis=0)[::-1].cumsum()[::-1], counts
