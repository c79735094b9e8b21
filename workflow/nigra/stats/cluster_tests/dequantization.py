"""Dequantization: impute the continuous latent values of tied scores.

A scale's steps, floor and ceiling are modes of its density, and a sum of items that saturate is
U-shaped, even if the latent trait has one mode.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from nigra.array_types import FloatArray
from nigra.stats.models.pca import compute_principal_components

# A neighboring level must hold this fraction of a tie's count. Rarer values, such as those
# interpolated between two steps of a scale, do not narrow the tie's interval.
_NEIGHBOR_FRACTION = 0.25
_MAX_FACTORS, _COLUMNS_PER_FACTOR, _ROWS_PER_FACTOR = 3, 3, 10
_ITERATIONS = 40
_MIN_UNIQUE_FRACTION = 0.02
_MAX_Z = 8


def dequantize_columns(values: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Return (rows, columns) `values` with each tied value drawn from the interval it stands for.

    A tie lies between the midpoints to its neighboring levels, and is censored at a column's
    minimum or maximum. The draws are from a Gaussian factor model, fitted by stochastic EM. Every
    column keeps its mean and SD, and a column without ties is unchanged.
    """
    result, is_varying = values.copy(), np.ptp(values, axis=0) > 0
    if is_varying.any():
        varying = values[:, is_varying]
        mean, deviation = varying.mean(axis=0), varying.std(axis=0)
        imputed = _impute_ties((varying - mean) / deviation, rng)
        result[:, is_varying] = mean + deviation * _standardize_values(imputed)
    return result


def _impute_ties(values: FloatArray, rng: np.random.Generator) -> FloatArray:
    lower, upper = np.stack([_get_intervals(column) for column in values.T], axis=-1)
    is_tied = lower < upper
    if not is_tied.any():
        return values
    row_count, column_count = values.shape
    lower, upper, column_indices = lower[is_tied], upper[is_tied], is_tied.nonzero()[1]
    factor_count = min(
        _MAX_FACTORS, column_count // _COLUMNS_PER_FACTOR, row_count // _ROWS_PER_FACTOR
    )
    values, factors = values.copy(), compute_principal_components(values)[0][:, :factor_count]
    for _ in range(_ITERATIONS):
        factors, fitted, deviations = _draw_factors(values, factors, rng)
        means = fitted[is_tied]
        values[is_tied] = _draw_truncated(means, deviations[column_indices], lower, upper, rng)
    return values


def _get_intervals(column: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return each value's lower and upper limit. They are equal for a value that is not tied."""
    levels, level_indices, counts = np.unique(column, return_inverse=True, return_counts=True)
    ordered, count_below = np.sort(column), counts.cumsum() - counts
    steps_down, steps_up = (
        np.ceil(_NEIGHBOR_FRACTION * np.minimum(counts, side_count)).astype(int)
        for side_count in (count_below, len(column) - count_below - counts)
    )
    lower = (levels + ordered[count_below - steps_down]) / 2
    upper = (levels + ordered[count_below + counts - 1 + steps_up]) / 2
    lower[0], upper[-1] = -np.inf, np.inf
    lower, upper = (np.where(counts > 1, limits, levels) for limits in (lower, upper))
    return lower[level_indices], upper[level_indices]


def _draw_factors(
    values: FloatArray, factors: FloatArray, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Regress `values` on `factors`, and draw new factors from their posterior distribution.

    Returns those, the values that they predict, and each column's residual SD.
    """
    mean, variances = values.mean(axis=0), values.var(axis=0)
    centered, scale = values - mean, np.sqrt(len(values))
    loadings = np.linalg.qr(factors - factors.mean(axis=0))[0].T @ centered / scale
    unique_variances = np.maximum(
        variances - (loadings**2).sum(axis=0), _MIN_UNIQUE_FRACTION * variances
    )
    covariance = np.linalg.inv(np.eye(len(loadings)) + (loadings / unique_variances) @ loadings.T)
    noise = rng.normal(size=factors.shape) @ np.linalg.cholesky(covariance).T
    factors = centered @ (loadings / unique_variances).T @ covariance + noise
    return factors, mean + factors @ loadings, np.sqrt(unique_variances)


def _draw_truncated(
    means: FloatArray,
    deviations: FloatArray,
    lower: FloatArray,
    upper: FloatArray,
    rng: np.random.Generator,
) -> FloatArray:
    start, end = (ndtr((limit - means) / deviations) for limit in (lower, upper))
    z_scores = ndtri(start + rng.random(len(means)) * (end - start)).clip(-_MAX_Z, _MAX_Z)
    return (means + deviations * z_scores).clip(lower, upper)


def _standardize_values(values: FloatArray) -> FloatArray:
    return (values - values.mean(axis=0)) / values.std(axis=0)
