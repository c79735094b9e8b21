"""Weighted statistics with sandwich confidence intervals, clustered by participant.

Each interval comes from the statistic's influence function, summed within participants, and a t
quantile. That takes linear time and no seed. The weights are treated as known.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, logit, stdtrit

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.stats.influence import (
    Statistic,
    compute_auc,
    compute_rmse,
    compute_weighted_mean,
    estimate_proportion,
)
from nigra.stats.intervals import Estimate
from nigra.stats.verdicts import ONE_SIDED_LEVEL

# A variable is constant if its standard deviation is below this fraction of its magnitude.
_MIN_RELATIVE_DEVIATION = 1e-7
_MAX_LEVERAGE = 0.99


@dataclass(frozen=True)
class ClusteredSample:
    """Rows with positive `weights`, and the index of each row's participant in `clusters`."""

    clusters: IntArray
    weights: FloatArray

    @cached_property
    def participant_count(self) -> int:
        """The number of distinct participants."""
        return len(np.unique(self.clusters))

    @cached_property
    def critical_value(self) -> float:
        """The t quantile of a 95% interval."""
        return float(stdtrit(self.participant_count - 1, 0.975))

    def select_rows(self, row_mask: BoolArray) -> Self:
        """Return the rows where `row_mask` is true."""
        return type(self)(self.clusters[row_mask], self.weights[row_mask])

    def compute_standard_error(self, statistic: Statistic) -> float:
        """Return the cluster-robust standard error of `statistic`."""
        sums, count = np.bincount(self.clusters, statistic.influence), self.participant_count
        return float(np.sqrt(sums @ sums * count / (count - 1)))

    def estimate_interval(self, statistic: Statistic) -> Estimate:
        """Return `statistic` with its symmetric 95% interval."""
        margin = self.critical_value * self.compute_standard_error(statistic)
        return _build_estimate(statistic.value, statistic.value + np.array([-margin, margin]))

    def estimate_log_interval(self, statistic: Statistic) -> Estimate:
        """Return the non-negative `statistic` with an interval that is symmetric in its log."""
        margin = self.critical_value * self.compute_standard_error(statistic)
        log_margin = margin / statistic.value if statistic.value else 0
        return _build_estimate(statistic.value, statistic.value * np.exp([-log_margin, log_margin]))

    def estimate_proportion(self, is_true: FloatArray) -> Estimate:
        """Return the mean of the 0/1 `is_true`, with Wilson's interval at the effective size."""
        mean = self.compute_mean(is_true)
        value, size = mean.value, float(self.participant_count)
        if not _is_constant(is_true) and (error := self.compute_standard_error(mean)) > 1e-12:
            size = min(value * (1 - value) / error**2, len(is_true))
        return estimate_proportion(value, size, self.critical_value)

    def compute_mean(self, values: FloatArray) -> Statistic:
        """Return the weighted mean of `values`."""
        return compute_weighted_mean(values, self.weights)

    def compute_rmse(self, errors: FloatArray) -> Statistic:
        """Return the root of the weighted mean of the squared `errors`."""
        return compute_rmse(errors, self.weights)

    def estimate_correlation(self, first: FloatArray, second: FloatArray) -> Estimate | None:
        """Return Pearson's r with an interval on Fisher's scale; None if a variable is constant."""
        if _is_constant(first) or _is_constant(second):
            return None
        x, y = self._standardize_values(first), self._standardize_values(second)
        r = float(np.clip(self.compute_mean(x * y).value, -1 + 1e-12, 1 - 1e-12))
        influence = self.compute_mean(x * y - r * (x**2 + y**2) / 2).influence
        # The small-sample factor is that of Fisher's variance, 1 / (n - 3).
        factor = np.sqrt(self.participant_count / (self.participant_count - 3)) / (1 - r**2)
        interval = self.estimate_interval(Statistic(float(np.arctanh(r)), factor * influence))
        return _build_estimate(r, np.tanh([interval["low"], interval["high"]]))

    def estimate_auc(self, is_event: BoolArray, scores: FloatArray) -> Estimate:
        """Return the AUC of `scores` for `is_event`, with DeLong's interval on the logit scale.

        If the AUC is 0 or 1, the variance is 0, and the interval is Wilson's for the smaller class.
        """
        statistic = compute_auc(scores, is_event, self.weights)
        auc = statistic.value
        if min(auc, 1 - auc) < 1e-12:
            smaller_class = self.select_rows(min(is_event, ~is_event, key=np.sum))
            return smaller_class.estimate_proportion(
                np.full(len(smaller_class.weights), round(auc))
            )
        influence = statistic.influence / (auc * (1 - auc))
        interval = self.estimate_interval(Statistic(float(logit(auc)), influence))
        return _build_estimate(auc, expit([interval["low"], interval["high"]]))

    def estimate_linear_slope(self, observed: FloatArray, predictor: FloatArray) -> Estimate | None:
        """Return the least-squares slope of `observed`; None if `predictor` is constant."""
        if _is_constant(predictor):
            return None
        x = self._standardize_values(predictor)
        slope = self.compute_mean(x * observed).value
        residuals = observed - self.compute_mean(observed).value - slope * x
        return self._estimate_slope(slope, predictor, residuals, np.ones(len(x)))

    def estimate_logistic_slope(
        self, is_event: BoolArray, predictor: FloatArray
    ) -> Estimate | None:
        """Return the logistic slope of `is_event`; None if `predictor` separates the classes."""
        # The import takes a second, and most validations have no probabilities.
        from sklearn.linear_model import LogisticRegression

        events, others = predictor[is_event], predictor[~is_event]
        if _is_constant(predictor) or events.min() >= others.max() or events.max() <= others.min():
            return None
        x = self._standardize_values(predictor)[:, None]
        regression = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-8)
        fitted = regression.fit(x, is_event, self.weights).predict_proba(x)[:, 1]
        slope, variances = float(regression.coef_[0, 0]), fitted * (1 - fitted)
        return self._estimate_slope(slope, predictor, is_event - fitted, variances)

    def _estimate_slope(
        self, slope: float, predictor: FloatArray, residuals: FloatArray, variances: FloatArray
    ) -> Estimate:
        """Convert the `slope` on the standardized `predictor` to its units, with HC3 errors."""
        design = np.column_stack([np.ones(len(predictor)), self._standardize_values(predictor)])
        information = (design.T * self.weights * variances) @ design
        projected = design @ np.linalg.pinv(information) * self.weights[:, None]
        leverages = ((projected * design).sum(axis=1) * variances).clip(max=_MAX_LEVERAGE)
        influence = projected[:, 1] * residuals / (1 - leverages)
        deviation = self.compute_deviation(predictor)
        return self.estimate_interval(Statistic(slope / deviation, influence / deviation))

    def compute_deviation(self, values: FloatArray) -> float:
        """Return the weighted standard deviation of `values`."""
        return self.compute_rmse(values - self.compute_mean(values).value).value

    def _standardize_values(self, values: FloatArray) -> FloatArray:
        return (values - self.compute_mean(values).value) / self.compute_deviation(values)


def compute_bonferroni_widening(participant_count: int, test_count: int) -> float:
    """Return the factor by which the correction for `test_count` tests widens a 95% interval."""
    corrected, plain = stdtrit(participant_count - 1, ONE_SIDED_LEVEL / np.array([test_count, 1]))
    return float(corrected / plain)


def _is_constant(values: FloatArray) -> bool:
    return bool(values.std() <= _MIN_RELATIVE_DEVIATION * abs(values).max())


def _build_estimate(value: float, limits: FloatArray) -> Estimate:
    return Estimate(value=float(value), low=float(limits[0]), high=float(limits[1]))
