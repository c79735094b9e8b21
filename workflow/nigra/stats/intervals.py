"""Estimates with 95% confidence intervals."""

from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np
from scipy.special import ndtri

from nigra.array_types import IntArray

Z_95 = float(ndtri(0.975))
_RESAMPLE_COUNT = 1000


class Estimate(TypedDict):
    """A `value`, and the limits `low` and `high` of its 95% interval."""

    value: float
    low: float
    high: float


def compute_normal_interval(value: float, standard_error: float) -> Estimate:
    """Return `value` with the Wald interval for its `standard_error`."""
    return Estimate(
        value=float(value),
        low=float(value - Z_95 * standard_error),
        high=float(value + Z_95 * standard_error),
    )


def compute_percentile_range(values: Sequence[float]) -> Estimate:
    """Return the median of `values`, with their 2.5th and 97.5th percentiles."""
    low, median, high = np.quantile(values, [0.025, 0.5, 0.975])
    return Estimate(value=float(median), low=float(low), high=float(high))


def compute_bootstrap_interval(
    statistic: Callable[[IntArray], float], participant_count: int, rng: np.random.Generator
) -> Estimate:
    """Return `statistic` with its percentile bootstrap interval over participants.

    `statistic` takes an array of indices below `participant_count`. The resamples are drawn with
    `rng`, and NaN replicates are ignored.
    """
    replicates = [
        statistic(rng.integers(participant_count, size=participant_count))
        for _ in range(_RESAMPLE_COUNT)
    ]
    low, high = np.nanquantile(replicates, [0.025, 0.975], method="nearest")
    return Estimate(
        value=float(statistic(np.arange(participant_count))), low=float(low), high=float(high)
    )
