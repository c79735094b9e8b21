"""The paper's filters for missing values, constant features and outliers.

Each takes the `values` of one group in one view, as participants by features.
"""

import numpy as np
import pandas as pd

MAX_MISSING_FRACTION = 0.2
_MAD_TO_SD = 0.6745
_OUTLIER_Z_THRESHOLD = 3.5
_RELATIVE_TOLERANCE = 1e-12
_SCALE_QUANTILE = 0.9


def impute_columns(values: pd.DataFrame, medians: pd.Series | np.ndarray) -> pd.DataFrame:
    """Return `values` with `medians`, one for each column in order, instead of NaN.

    `fillna` would split the result into one block per column, which slows every later operation.
    """
    array = values.to_numpy(float)
    return pd.DataFrame(np.where(np.isnan(array), medians, array), values.index, values.columns)


def find_sparse_features(values: pd.DataFrame) -> pd.Index:
    """Return the columns of `values` that are over 20% missing."""
    return values.columns[values.isna().mean() > MAX_MISSING_FRACTION]


def find_sparse_participants(values: pd.DataFrame) -> pd.Index:
    """Return the index of the rows of `values` that are over 20% missing."""
    return values.index[values.isna().mean(axis="columns") > MAX_MISSING_FRACTION]


def find_constant_features(values: pd.DataFrame) -> pd.Index:
    """Return the columns of `values` that are constant up to rounding, or all missing."""
    return values.columns[~(values.max() - values.min() > _RELATIVE_TOLERANCE * values.abs().max())]


def find_outliers(values: pd.DataFrame) -> pd.Index:
    """Return the index of the outlying rows of `values`, by Iglewicz and Hoaglin's z-score.

    The score is that of the distance from the median vector. Each feature is scaled by the 90th
    percentile of its absolute deviations from the median, so its unit has no effect, and the tail
    of a skewed assay counts as normal dispersion. Deviations of 0 are omitted, or a rating that is
    mostly 0 would have no scale. If the median distance is 0, there are no outliers.
    """
    deviations = (values - values.median()).abs()
    nonzero = deviations.where(deviations > _RELATIVE_TOLERANCE * values.abs().max())
    scales = nonzero.quantile(_SCALE_QUANTILE, interpolation="lower")
    distance = np.sqrt(((deviations / scales) ** 2).sum(axis="columns"))
    median_distance = distance.median()
    return values.index[
        (_MAD_TO_SD * distance > _OUTLIER_Z_THRESHOLD * median_distance) & (median_distance > 0)
    ]
