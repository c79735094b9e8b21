"""Weighted statistics with their influence functions, for internal and external validation.

Arrays have the shape (n_rows,). The weights are treated as known.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.stats.intervals import Z_95, Estimate, compute_normal_interval


@dataclass(frozen=True)
class Statistic:
    """A `value`, and each row's `influence` on it, whose norm is the standard error."""

    value: float
    influence: FloatArray

    def __sub__(self, other: Statistic) -> Statistic:
        """Return the paired difference from `other`, which has the same rows."""
        return Statistic(self.value - other.value, self.influence - other.influence)

    def to_estimate(self) -> Estimate:
        """Return the value with its 95% Wald interval."""
        return compute_normal_interval(self.value, float(np.linalg.norm(self.influence)))

    def to_probability_estimate(self) -> Estimate:
        """As `to_estimate`, but on the logit scale, so that the interval stays within 0 and 1."""
        if not 1e-9 < self.value < 1 - 1e-9:
            return compute_normal_interval(min(max(self.value, 0), 1), 0)
        scale = self.value * (1 - self.value)
        interval = Statistic(logit(self.value), self.influence / scale).to_estimate()
        return Estimate(
            value=self.value, low=float(expit(interval["low"])), high=float(expit(interval["high"]))
        )


def compute_weighted_mean(values: FloatArray, weights: FloatArray) -> Statistic:
    """Return the mean of `values` under `weights`."""
    mean = float(values @ weights / weights.sum())
    return Statistic(mean, weights * (values - mean) / weights.sum())


def compute_rmse(errors: FloatArray, weights: FloatArray) -> Statistic:
    """Return the root of the mean of the squared `errors` under `weights`."""
    mean_square = compute_weighted_mean(errors**2, weights)
    rmse = float(np.sqrt(mean_square.value))
    return Statistic(rmse, mean_square.influence / (2 * rmse or 1))


def compute_auc(
    risk: FloatArray, is_case: BoolArray, weights: FloatArray, folds: IntArray | None = None
) -> Statistic:
    """Return the weighted AUC of `risk`; NaN if no case can be compared with a control.

    With `folds`, participants are compared within their fold only. A fold with many events is
    predicted from folds with few, so comparing across folds would lower the AUC of a weak model.
    """
    folds = np.zeros(len(risk), np.int64) if folds is None else folds
    ranks = np.unique(risk, return_inverse=True)[1]
    indices = np.unique(folds * len(risk) + ranks, return_inverse=True)[1]

    def sum_below(class_weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return for each participant the fold's weight below their risk, and in total."""
        ties, totals = np.bincount(indices, class_weights), np.bincount(folds, class_weights)
        return (ties.cumsum() - ties / 2)[indices] - (totals.cumsum() - totals)[folds], totals[
            folds
        ]

    case_weights, control_weights = weights * is_case, weights * ~is_case
    cases_below, case_totals = sum_below(case_weights)
    controls_below, control_totals = sum_below(control_weights)
    if not (total := case_weights @ control_totals):
        return Statistic(np.nan, np.zeros(len(risk)))
    value = float(case_weights @ controls_below / total)
    influence = case_weights * (controls_below - value * control_totals)
    influence += control_weights * ((1 - value) * case_totals - cases_below)
    return Statistic(value, influence / total)


def estimate_proportion(value: float, size: float, critical_value: float = Z_95) -> Estimate:
    """Return the proportion `value` with Wilson's interval at the effective sample `size`.

    Unlike the interval from the influence function, it has a width even at 0 and 1.
    """
    ratio = critical_value**2 / size
    center = (value + ratio / 2) / (1 + ratio)
    half_width = math.sqrt(ratio * max(value * (1 - value), 0) + ratio**2 / 4) / (1 + ratio)
    return Estimate(
        value=float(value),
        low=float(min(max(center - half_width, 0), value)),
        high=float(max(min(center + half_width, 1), value)),
    )
