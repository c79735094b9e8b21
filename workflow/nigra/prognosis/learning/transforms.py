"""Winsorizing limits and skew transforms, estimated from the training participants."""

from dataclasses import dataclass

import numpy as np

from nigra.array_types import FloatArray
from nigra.stats.disclosure import MIN_GROUP_SIZE

_TAIL_PROBABILITY = 0.005
_PROBABILITIES = np.linspace(_TAIL_PROBABILITY, 1 - _TAIL_PROBABILITY, 100)
_CURVATURES = np.array([0, 1, 3, 10, 30, 100, 300, 1000.0])
# The mildest transform that leaves no more skewness than this is selected.
_MAX_SKEWNESS = 0.3
# The maxima of most scales are multiples of 5, so this rounding seldom exceeds them.
_COARSE_STEP_FACTOR = 5


@dataclass(frozen=True)
class SkewTransform:
    """A monotone map of each of n_columns columns to the range 0 to 1.

    A value is clipped to `low` and `high` and rescaled to u in 0 to 1. A positive `curvature` k
    then gives log(1 + k u) / log(1 + k), which removes a right skew. A negative one is its mirror
    image, for a score with a ceiling, and 0 leaves u unchanged.
    """

    low: FloatArray
    high: FloatArray
    curvature: FloatArray

    def transform_values(self, values: FloatArray) -> FloatArray:
        """Return the transformed `values` of shape (n_rows, n_columns). NaN stays NaN."""
        fractions = ((values - self.low) / (self.high - self.low)).clip(0, 1)
        for sign in (1, -1):
            columns = np.flatnonzero(np.sign(self.curvature) == sign)
            origin = float(sign < 0)
            distances = abs(fractions[:, columns] - origin)
            fractions[:, columns] = origin + sign * _compress(
                distances, abs(self.curvature[columns])
            )
        return fractions


def fit_skew_transform(values: FloatArray) -> SkewTransform:
    """Fit the transform of `values` (n_rows, n_columns), each column of which has a value.

    A column whose central 99% is constant has equal `low` and `high`, and cannot be transformed.
    """
    positions = (np.isfinite(values).sum(axis=0) - 1) * _PROBABILITIES[:, None]
    quantiles = np.take_along_axis(np.sort(values, axis=0), positions.round().astype(int), axis=0)
    low, high = round_limits(quantiles[0], quantiles[-1])
    fractions = (quantiles - low) / np.where(high > low, high - low, 1)
    signs = np.sign(_compute_skewness(fractions))
    distances = np.where(signs < 0, 1 - fractions, fractions).clip(0, 1)
    skewness = np.array(
        [_compute_skewness(_compress(distances, k) if k else distances) for k in _CURVATURES]
    )
    # On a rating scale, a curvature above the number of steps would merge all nonzero ratings.
    gaps = np.diff(distances, axis=0)
    steps = np.where(gaps != 0, abs(gaps), 1).min(axis=0)
    costs = np.where(_CURVATURES[:, None] * steps > 1, np.inf, abs(skewness).clip(_MAX_SKEWNESS))
    return SkewTransform(low, high, signs * _CURVATURES[costs.round(9).argmin(axis=0)])


def widen_rare_limits(
    low: FloatArray, high: FloatArray, minima: FloatArray, maxima: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return `low` and `high`, on a coarser grid where one would give away an extreme value.

    That is a limit that no participant exceeds and fewer than MIN_GROUP_SIZE reach. `minima` and
    `maxima` are each participant's, of shape (n_participants, n_columns).
    """
    is_rare_low = ~(minima < low).any(axis=0) & ((minima == low).sum(axis=0) < MIN_GROUP_SIZE)
    is_rare_high = ~(maxima > high).any(axis=0) & ((maxima == high).sum(axis=0) < MIN_GROUP_SIZE)
    coarse_low, coarse_high = round_limits(low, high, _COARSE_STEP_FACTOR)
    return np.where(is_rare_low, coarse_low, low), np.where(is_rare_high, coarse_high, high)


def round_limits(
    low: FloatArray, high: FloatArray, step_factor: int = 1
) -> tuple[FloatArray, FloatArray]:
    """Round `low` and `high` outward to multiples of `step_factor` steps of a decimal grid.

    The grid has 10 to 100 steps between them.
    """
    has_range = high > low
    steps = step_factor * 10 ** np.floor(np.log10(np.where(has_range, high - low, 1)) - 1 + 1e-9)
    return (
        np.where(has_range, np.floor(low / steps + 1e-9) * steps, low).round(15),
        np.where(has_range, np.ceil(high / steps - 1e-9) * steps, high).round(15),
    )


def _compress(distances: FloatArray, curvature: FloatArray | float) -> FloatArray:
    return np.log1p(curvature * distances) / np.log1p(curvature)


def _compute_skewness(values: FloatArray) -> FloatArray:
    deviations = values - values.mean(axis=0)
    squares = deviations * deviations
    return (squares * deviations).mean(axis=0) / (squares.mean(axis=0) ** 1.5 + 1e-18)
