"""Detect inputs whose units differ from those of a model's training data.

An outlying participant is far from the cohort in some features. A change of units multiplies a
feature in most participants, or most features of one participant, and leaves zeros unchanged.
"""

from dataclasses import dataclass

import numpy as np

from nigra.array_types import BoolArray, FloatArray

# Multiples of a feature's range: beyond the first a value is suspect, beyond the second impossible.
_SUSPECT_FACTOR, _IMPOSSIBLE_FACTOR = 3, 50
# A rating may reach this even if the model's cohort had only 0 and 1.
MAX_RATING = 8
_MIN_BATCH_SIZE, _MIN_BATCH_SIZE_FOR_VARIANCE, _MIN_FEATURE_COUNT = 5, 10, 3


@dataclass(frozen=True)
class ReferenceRange:
    """For each feature of a model's cohort: about the 2nd, 50th and 98th percentiles.

    `is_integer` marks scores and ratings, whose values are multiples of a half.
    """

    low: FloatArray
    center: FloatArray
    high: FloatArray
    is_integer: BoolArray

    @property
    def magnitude(self) -> FloatArray:
        """The largest usual absolute value."""
        return np.maximum(abs(self.low), abs(self.high))


@dataclass(frozen=True)
class UnitMismatch:
    """Masks of the `rows` and `features` in other units, and of `suspect` or `impossible` cells."""

    rows: BoolArray
    features: BoolArray
    suspect: BoolArray
    impossible: BoolArray


def is_half_integer(values: FloatArray) -> BoolArray:
    """Whether each of `values` is a multiple of 0.5."""
    return np.isclose(2 * values, np.round(2 * values), rtol=0, atol=1e-6)


def find_unit_mismatch(
    values: FloatArray, reference: ReferenceRange, participant_count: int
) -> UnitMismatch:
    """Compare `values` (rows, features; NaN where missing) with `reference`.

    The rows belong to `participant_count` participants. Features are tested without the rows that
    are in other units, unless those are the majority.
    """
    absolute_values, magnitude = abs(values), reference.magnitude
    is_informative = absolute_values > 0
    is_score = reference.is_integer & is_half_integer(values)
    is_large = absolute_values > np.maximum(
        _SUSPECT_FACTOR * magnitude, np.where(reference.is_integer, MAX_RATING, 0)
    )
    is_small = (
        absolute_values < reference.low / np.where(is_score, MAX_RATING, _SUSPECT_FACTOR)
    ) | (reference.is_integer & ~is_score & (absolute_values < magnitude / _SUSPECT_FACTOR))
    directions = np.array([is_large, is_small]) & is_informative
    suspect = directions.any(axis=0)
    impossible = is_large & (absolute_values > _IMPOSSIBLE_FACTOR * magnitude)
    minimum_count = np.clip(values.shape[1], 1, _MIN_FEATURE_COUNT)
    rows = _is_majority(directions, is_informative, 1, minimum_count)
    is_checked_row = ~rows if 2 * rows.sum() < len(rows) else np.ones_like(rows)
    if participant_count < _MIN_BATCH_SIZE:
        is_negligible = (
            is_informative & ~is_score & (absolute_values < reference.low / _IMPOSSIBLE_FACTOR)
        )
        directions = np.array([impossible, is_negligible])
    minimum_count = 1 if participant_count < _MIN_BATCH_SIZE else _MIN_FEATURE_COUNT
    features = _is_majority(
        directions[:, is_checked_row], is_informative[is_checked_row], 0, minimum_count
    )
    if participant_count >= _MIN_BATCH_SIZE_FOR_VARIANCE:
        features |= _has_shrunk(values[is_checked_row], reference)
    return UnitMismatch(rows, features, suspect, impossible)


def _is_majority(
    directions: BoolArray, is_informative: BoolArray, axis: int, minimum_count: int
) -> BoolArray:
    """Whether most informative cells along `axis` deviate in the same one of the `directions`."""
    counts = directions.sum(axis=axis + 1).max(axis=0)
    return (counts >= minimum_count) & (2 * counts > is_informative.sum(axis=axis))


def _has_shrunk(values: FloatArray, reference: ReferenceRange) -> BoolArray:
    """Flag continuous features with a collapsed SD, if their range is too near 0 to test values."""
    has_shrunk = np.zeros(values.shape[1], bool)
    for index in np.flatnonzero(reference.low <= reference.magnitude / 10):
        observed = values[np.isfinite(values[:, index]), index]
        if len(observed) < _MIN_BATCH_SIZE_FOR_VARIANCE or is_half_integer(observed).all():
            continue
        usual_width = reference.high[index] - reference.low[index]
        # A small batch of a skewed feature can miss its tail, but not its center.
        is_displaced = (
            observed.min() < 0 or np.quantile(observed, 0.9) < reference.center[index] / 2
        )
        has_shrunk[index] = is_displaced and 0 < 4 * observed.std() < usual_width / 5
    return has_shrunk
