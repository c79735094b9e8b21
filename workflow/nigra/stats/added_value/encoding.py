"""Encode tables of numbers and categories as standardized design matrices."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from nigra.array_types import FloatArray


def standardize_columns(table: pd.DataFrame) -> FloatArray:
    """Return `table` as z-scores of shape (n_rows, n_encoded_columns), with mean imputation.

    Columns that are not floating-point are one-hot encoded. A constant or empty column is 0.
    """
    return _standardize(_encode_categories(table).to_numpy(float))


def encode_predictors(table: pd.DataFrame) -> FloatArray:
    """As `standardize_columns`, but with normal scores of the ranks.

    An outlier in a skewed marker would otherwise invalidate the F test. No outcome is used.
    """
    encoded = _encode_categories(table)
    return _standardize(ndtri((encoded.rank().to_numpy(float) - 0.5) / encoded.count().to_numpy()))


def _encode_categories(table: pd.DataFrame) -> pd.DataFrame:
    names = [name for name, dtype in table.dtypes.items() if not pd.api.types.is_float_dtype(dtype)]
    return pd.get_dummies(table, columns=names, dtype=float) if names else table


def _standardize(values: FloatArray) -> FloatArray:
    is_observed = ~np.isnan(values)
    counts = is_observed.sum(axis=0)
    means = np.nansum(values, axis=0) / np.maximum(counts, 1)
    centered = np.where(is_observed, values - means, 0)
    deviations = np.sqrt((centered**2).sum(axis=0) / np.maximum(counts - 1, 1))
    return centered / np.where(deviations > 1e-12 * abs(means), deviations, np.inf)
