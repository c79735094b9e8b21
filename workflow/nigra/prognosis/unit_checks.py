"""The check that new visits have the units of a model's training data (docs/sharing.md)."""

import numpy as np
import pandas as pd

from nigra.exceptions import InputError
from nigra.prognosis.learning.transforms import round_limits
from nigra.stats.disclosure import round_significant
from nigra.stats.unit_checks import ReferenceRange, find_unit_mismatch, is_half_integer
from nigra.tables.columns.vocabulary import get_maximum

# Prorated and averaged scores are not integers.
_MIN_INTEGER_FRACTION = 0.98
_MISSING_CODES = [-999, -99, -9, 888, 998, 999, 9999]
_REMEDY = (
    "Convert the values to the units of the training data. Leave missing values empty, or list "
    "their codes in data.missing_codes."
)


def build_reference_ranges(visits: pd.DataFrame) -> ReferenceRange:
    """Return the rounded usual range of each column of the training `visits`."""
    low, center, high = visits.quantile([0.02, 0.5, 0.98]).to_numpy(float)
    integer_counts = is_half_integer(visits.to_numpy(float)).sum(axis=0)
    is_integer = integer_counts >= _MIN_INTEGER_FRACTION * visits.count().to_numpy()
    low, high = round_limits(round_significant(low, 2), round_significant(high, 2))
    # A rare sign is 0 in 98% of the visits.
    high = np.where(is_integer, np.maximum(high, 1), high)
    return ReferenceRange(low, round_significant(center, 2), high, is_integer)


def check_units(visits: pd.DataFrame, reference: ReferenceRange) -> None:
    """Raise InputError if `visits`, with the columns of `reference`, are in other units.

    That is so if most values of a column or of a visit are far outside the training range, or if
    a single value is impossible or a code for missing.
    """
    values = visits.to_numpy(float)
    # A valid score may be many times those of a mild training cohort.
    maxima = np.array([get_maximum(name) or np.nan for name in visits], float)
    is_valid_score = (values >= reference.center) & (values <= maxima) & is_half_integer(values)
    is_valid_score &= reference.is_integer
    participant_count = len(visits.index.unique("participant"))
    mismatch = find_unit_mismatch(
        np.where(is_valid_score, np.minimum(values, reference.high), values),
        reference,
        participant_count,
    )
    is_code = np.isin(values, _MISSING_CODES) & (
        mismatch.suspect | ((values < 0) & (reference.low >= 0))
    )
    is_flagged = mismatch.impossible | is_code | (mismatch.suspect & mismatch.rows[:, None])
    if mismatch.features.any():
        is_flagged = np.isfinite(values) & mismatch.features
    if is_flagged.any():
        column = is_flagged.sum(axis=0).argmax()
        flagged = values[is_flagged[:, column], column]
        raise InputError(
            f"{visits.columns[column]} is from {flagged.min():g} to {flagged.max():g} in "
            f"{len(flagged)} visits, but was usually from {reference.low[column]:g} to "
            f"{reference.high[column]:g} in the training data of the prognosis model. {_REMEDY}"
        )
