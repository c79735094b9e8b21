"""One linear mixed model for each column, with a random intercept and slope by participant.

All columns are fitted at once by expectation maximization on per-participant sums. This is maximum
likelihood, stopped after a fixed number of iterations: prediction needs no more.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from nigra.array_types import BoolArray, FloatArray, IntArray

_ITERATION_COUNT = 12
# For values of unit variance. It keeps a noise-free column from giving a singular model.
_MIN_VARIANCE = 1e-4


@dataclass(frozen=True)
class VisitSums:
    """Sums over the observed values y at times t, each of shape (n_participants, n_columns)."""

    count: FloatArray
    t: FloatArray
    tt: FloatArray
    y: FloatArray
    ty: FloatArray

    @classmethod
    def from_rows(
        cls,
        values: FloatArray,
        times: FloatArray,
        participants: IntArray,
        participant_count: int,
        row_masks: list[BoolArray],
    ) -> Iterator[Self]:
        """Yield the sums of `values` (n_rows, n_columns) over the rows in each of `row_masks`.

        `times` and the indices `participants`, below `participant_count`, have one entry per row.
        """
        is_observed = np.isfinite(values)
        indicators, values = is_observed.astype(float), np.where(is_observed, values, 0)
        for rows in map(np.flatnonzero, row_masks):
            shape, cells = (participant_count, len(values)), (participants[rows], rows)
            ones, t, tt = (csr_array((times[rows] ** power, cells), shape) for power in range(3))
            yield cls(ones @ indicators, t @ indicators, tt @ indicators, ones @ values, t @ values)


@dataclass(frozen=True)
class TrajectoryModel:
    """The population's mean line and variance components, each of shape (n_columns,)."""

    intercept: FloatArray
    slope: FloatArray
    intercept_variance: FloatArray
    slope_variance: FloatArray
    covariance: FloatArray
    residual_variance: FloatArray

    def predict_effects(self, sums: VisitSums) -> tuple[FloatArray, FloatArray]:
        """Return the BLUPs of each participant's deviation from `intercept` and from `slope`."""
        intercepts, slopes, *_ = self.compute_posterior(sums)
        return intercepts, slopes

    def compute_posterior(self, sums: VisitSums) -> tuple[FloatArray, ...]:
        """As `predict_effects`, followed by the two posterior variances and the covariance."""
        noise = self.residual_variance
        scale = noise / (self.intercept_variance * self.slope_variance - self.covariance**2)
        upper = sums.count + scale * self.slope_variance
        lower = sums.tt + scale * self.intercept_variance
        cross = sums.t - scale * self.covariance
        inverse = 1 / (upper * lower - cross * cross)
        upper, lower, cross = lower * inverse, upper * inverse, -cross * inverse
        residuals = sums.y - self.intercept * sums.count - self.slope * sums.t
        moments = sums.ty - self.intercept * sums.t - self.slope * sums.tt
        return (
            upper * residuals + cross * moments,
            cross * residuals + lower * moments,
            noise * upper,
            noise * lower,
            noise * cross,
        )


def fit_trajectories(
    sums: VisitSums, squares: FloatArray, iteration_count: int = _ITERATION_COUNT
) -> TrajectoryModel:
    """Fit standardized columns with `sums`, whose values have the sums of `squares` (n_columns,).

    Times should be centered and have about unit variance.
    """
    zeros = np.zeros(sums.count.shape[1])
    model = TrajectoryModel(zeros, zeros, zeros + 0.6, zeros + 0.1, zeros, zeros + 0.3)
    weights = (sums.count > 0) / (sums.count > 0).sum(axis=0)

    def sum_products(first: FloatArray, second: FloatArray) -> FloatArray:
        return np.einsum("ij,ij->j", first, second)

    count, t, tt, y, ty = (getattr(sums, name).sum(axis=0) for name in vars(sums))
    for _ in range(iteration_count):
        level, slope, level_variance, slope_variance, covariance = model.compute_posterior(sums)
        # Update the mean line from the residuals, and again from the mean of the random effects.
        # Either update alone converges slowly for some ratio of the variances.
        residuals = y - sum_products(sums.count, level) - sum_products(sums.t, slope)
        moments = ty - sum_products(sums.t, level) - sum_products(sums.tt, slope)
        mean_slope = (moments - t * residuals / count) / (tt - t * t / count + 1e-3)
        mean_level = (residuals - mean_slope * t) / count
        level_variance += level * level
        slope_variance += slope * slope
        covariance += level * slope
        residual_ss = (
            squares
            - 2 * (sum_products(level, sums.y) + sum_products(slope, sums.ty))
            + sum_products(sums.count, level_variance)
            + 2 * sum_products(sums.t, covariance)
            + sum_products(sums.tt, slope_variance)
            - mean_level * residuals
            - mean_slope * moments
        )
        level_shift, slope_shift = sum_products(weights, level), sum_products(weights, slope)
        model = TrajectoryModel(
            mean_level + level_shift,
            mean_slope + slope_shift,
            sum_products(weights, level_variance) - level_shift**2 + _MIN_VARIANCE,
            sum_products(weights, slope_variance) - slope_shift**2 + _MIN_VARIANCE,
            sum_products(weights, covariance) - level_shift * slope_shift,
            (residual_ss / count).clip(_MIN_VARIANCE),
        )
    return model
