"""The three linear feature selectors: univariate regression, stepwise AIC and the lasso.

`features` (n_samples, n_features) and `outcome` (n_samples,) must be standardized.
"""

import math

import numpy as np
from numba import njit
from scipy.special import stdtr

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.stats.model_selection import assign_group_folds, iterate_folds

# A term whose residual variance, given the model's terms, is below this is aliased with them.
_MIN_RESIDUAL_VARIANCE = 1e-8
_AIC_TOLERANCE = 1e-8
_LASSO_FOLD_COUNT, _PENALTY_COUNT, _MIN_PENALTY_RATIO = 5, 30, 0.01


def standardize_columns(values: FloatArray) -> FloatArray:
    """Return `values` with mean 0 and SD 1 in each column. A constant column becomes 0."""
    deviations = values.std(axis=0)
    is_varying = deviations > 1e-12 * abs(values).max(axis=0)
    return (values - values.mean(axis=0)) / np.where(is_varying, deviations, np.inf)


def compute_correlations(
    features: FloatArray, outcome: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return Pearson's r of each column of `features` with `outcome`, and its two-sided p-value."""
    r, degrees_of_freedom = (outcome @ features / len(outcome)).clip(-1, 1), len(outcome) - 2
    t = abs(r) * np.sqrt(degrees_of_freedom / np.maximum(1 - r**2, 1e-300))
    return r, 2 * stdtr(degrees_of_freedom, -t)


def compute_stepwise_p_values(features: FloatArray, outcome: FloatArray) -> FloatArray:
    """Return each feature's p-value in the best stepwise regression of `outcome` on `features`.

    That model has the lowest AIC of the forward, floating and backward searches. Features outside
    it get 1. The sweep operator scores all candidates of a step at once.
    """
    sample_count, term_count = features.shape
    augmented = np.column_stack([features, outcome])
    covariance, no_terms = augmented.T @ augmented / sample_count, np.zeros(term_count, bool)
    searches = [(covariance.copy(), no_terms.copy()) for _ in range(2)]
    for search, can_drop in zip(searches, (False, True), strict=True):
        _search_terms(*search, sample_count, True, can_drop)
    if sample_count > term_count + 2:
        swept, is_included = covariance.copy(), no_terms.copy()
        for term in range(term_count):
            if swept[term, term] > _MIN_RESIDUAL_VARIANCE:
                _sweep_term(swept, is_included, term)
        _search_terms(swept, is_included, sample_count, False, True)
        searches.append((swept, is_included))

    def compute_aic(search: tuple[FloatArray, BoolArray]) -> float:
        return sample_count * np.log(max(search[0][-1, -1], 1e-300)) + 2 * search[1].sum()

    swept, is_included = min(searches, key=compute_aic)
    terms, p_values = np.flatnonzero(is_included), np.ones(term_count)
    degrees_of_freedom = sample_count - 1 - is_included.sum()
    errors = np.sqrt(-swept[terms, terms] * max(swept[-1, -1], 1e-300) / degrees_of_freedom)
    p_values[terms] = 2 * stdtr(degrees_of_freedom, -abs(swept[terms, -1]) / errors)
    return p_values


def fit_lasso(
    features: FloatArray, outcome: FloatArray, groups: IntArray, rng: np.random.Generator
) -> FloatArray:
    """Return the lasso coefficients of `features` for `outcome`, at the cross-validated penalty.

    The five folds are drawn from `rng`, and keep samples with equal `groups` together.
    """
    max_penalty = abs(outcome @ features).max() / len(outcome)
    penalties = max_penalty * np.geomspace(1, _MIN_PENALTY_RATIO, _PENALTY_COUNT)
    errors = np.zeros(_PENALTY_COUNT)
    for is_training, is_test in iterate_folds(assign_group_folds(groups, _LASSO_FOLD_COUNT, rng)):
        x = features - features[is_training].mean(axis=0)
        y = outcome - outcome[is_training].mean()
        path = compute_lasso_path(x[is_training], y[is_training], penalties)
        errors += ((x[is_test] @ path.T - y[is_test, None]) ** 2).sum(axis=0)
    return compute_lasso_path(features, outcome, penalties[: errors.argmin() + 1])[-1]


def compute_lasso_path(
    features: FloatArray, outcome: FloatArray, penalties: FloatArray
) -> FloatArray:
    """Return the coefficients (n_penalties, n_features) at each of the decreasing `penalties`.

    `features` and `outcome` must be centered.
    """
    path = np.zeros((len(penalties), features.shape[1]))
    gram, gradient = features.T @ features / len(features), outcome @ features / len(features)
    _run_coordinate_descent(gram, gradient, penalties, path)
    return path


@njit(cache=True)
def _search_terms(
    swept: FloatArray, is_included: BoolArray, sample_count: int, can_add: bool, can_drop: bool
) -> None:
    """Add or drop the term that lowers the AIC most, in place, until none lowers it."""
    while swept[-1, -1] > _MIN_RESIDUAL_VARIANCE:
        included_count = 0
        for term in range(len(is_included)):
            included_count += is_included[term]
        can_grow = can_add and included_count < sample_count - 3
        best_term, best_change = -1, 0.0
        for term in range(len(is_included)):
            pivot = swept[term, term]
            if can_drop if is_included[term] else can_grow and pivot > _MIN_RESIDUAL_VARIANCE:
                ratio = 1 - swept[-1, term] ** 2 / (pivot * swept[-1, -1])
                change = sample_count * math.log(max(ratio, 1e-300)) + 2 - 4 * is_included[term]
                # With the tolerance, the column order breaks a tie between aliased terms.
                if change < best_change - _AIC_TOLERANCE:
                    best_term, best_change = term, change
        if best_term < 0:
            break
        _sweep_term(swept, is_included, best_term)


@njit(cache=True)
def _sweep_term(matrix: FloatArray, is_included: BoolArray, term: int) -> None:
    """Add or drop `term` in place. `matrix` then holds coefficients and residual covariances."""
    pivot = matrix[term, term]
    for row in range(len(matrix)):
        if row != term:
            factor = matrix[term, row] / pivot
            for column in range(len(matrix)):
                matrix[row, column] -= factor * matrix[term, column]
    for row in range(len(matrix)):
        matrix[term, row] = matrix[row, term] = matrix[term, row] / abs(pivot)
    matrix[term, term] = -1 / pivot
    is_included[term] = not is_included[term]


@njit(cache=True, fastmath=True)
def _run_coordinate_descent(
    gram: FloatArray, gradient: FloatArray, penalties: FloatArray, path: FloatArray
) -> None:
    """Fill `path` by covariance updates, with a warm start from each penalty to the next."""
    coefficients = np.zeros(len(gram))
    for step in range(len(penalties)):
        for _ in range(1000):
            max_change = 0.0
            for term in range(len(gram)):
                if gram[term, term] > 0:
                    partial = gradient[term] + gram[term, term] * coefficients[term]
                    size = max(abs(partial) - penalties[step] * (1 + 1e-12), 0) / gram[term, term]
                    change = (size if partial > 0 else -size) - coefficients[term]
                    if change:
                        coefficients[term] += change
                        max_change = max(max_change, abs(change))
                        for other in range(len(gram)):
                            gradient[other] -= change * gram[term, other]
            if max_change < 1e-5:
                break
        for term in range(len(gram)):
            path[step, term] = coefficients[term]
