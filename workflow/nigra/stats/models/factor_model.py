"""A Gaussian factor model, for imputing missing values and quantifying the imputation error.

Unlike scikit-learn's `FactorAnalysis`, it is not fitted by iterative maximum likelihood: the
loadings are shrunken principal components, in closed form. It also conditions on each row's
observed columns, whereas `FactorAnalysis` rejects NaN.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from cattrs import override

from nigra.array_types import FloatArray
from nigra.stats.models.pca import compute_principal_components

_MAX_FACTORS = 8
_PARTICIPANTS_PER_FACTOR, _COLUMNS_PER_FACTOR = 15, 6
_MIN_UNIQUE_FRACTION = 0.05


@dataclass(frozen=True)
class FactorModel:
    """The model `mean + loadings @ factors + noise`, with independent standard normal factors.

    `loadings` is (n_columns, n_factors), and `unique_variances` are those of the independent noise.
    The methods accept any number of the leading columns.
    """

    mean: FloatArray
    loadings: FloatArray
    unique_variances: Annotated[FloatArray, override(rename="unique")]

    def impute_values(self, values: FloatArray) -> FloatArray:
        """Replace NaN in `values` (n_rows, n_columns) by its conditional mean given that row."""
        mean, loadings, unique_variances = self._get_leading_parameters(values)
        evidence = np.nan_to_num(values - mean) / unique_variances @ loadings
        factors = (self._compute_posterior_covariance(values) @ evidence[..., None])[..., 0]
        return np.where(np.isnan(values), mean + factors @ loadings.T, values)

    def compute_imputation_covariance(self, values: FloatArray, weights: FloatArray) -> FloatArray:
        """Return the covariance that imputation adds to `impute_values(values) @ weights`.

        `weights` is (n_columns, n_targets), and the result is (n_rows, n_targets, n_targets).
        """
        _, loadings, unique_variances = self._get_leading_parameters(values)
        is_missing = np.isnan(values)
        missing_loadings = _sum_outer_products(is_missing.astype(float), weights, loadings)
        posterior_covariance = self._compute_posterior_covariance(values)
        unique_covariance = _sum_outer_products(
            np.where(is_missing, unique_variances, 0), weights, weights
        )
        return missing_loadings @ posterior_covariance @ missing_loadings.mT + unique_covariance

    def _get_leading_parameters(
        self, values: FloatArray
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        column_count = values.shape[1]
        return (
            self.mean[:column_count],
            self.loadings[:column_count],
            self.unique_variances[:column_count],
        )

    def _compute_posterior_covariance(self, values: FloatArray) -> FloatArray:
        """Return the posterior covariance of each row's factors, given its observed `values`."""
        _, loadings, unique_variances = self._get_leading_parameters(values)
        precision = _sum_outer_products(np.isfinite(values) / unique_variances, loadings, loadings)
        return np.asarray(np.linalg.inv(precision + np.eye(loadings.shape[1])), np.float64)


def fit_factor_model(values: FloatArray) -> FactorModel:
    """Fit a model to complete `values` (n_participants, n_columns), by PCA of their z-scores."""
    participant_count, column_count = values.shape
    mean, deviations = values.mean(axis=0), np.maximum(values.std(axis=0), 1e-3)
    standardized = (values - mean) / deviations
    scores, eigenvalues = compute_principal_components(standardized)
    supported_count = min(
        participant_count // _PARTICIPANTS_PER_FACTOR, column_count // _COLUMNS_PER_FACTOR
    )
    factor_count = max(1, min(_MAX_FACTORS, supported_count))
    # In a wide table the leading eigenvalues are inflated by about the size of a typical one.
    noise = eigenvalues[factor_count:].sum() / max(1, len(eigenvalues) - factor_count)
    shrinkage = np.sqrt(np.maximum(1 - noise / eigenvalues[:factor_count], 0) / participant_count)
    loadings = standardized.T @ scores[:, :factor_count] * shrinkage
    unique_variances = np.maximum(1 - (loadings**2).sum(axis=1), _MIN_UNIQUE_FRACTION)
    return FactorModel(mean, loadings * deviations[:, None], unique_variances * deviations**2)


def fit_factor_model_in_span(values: FloatArray, vectors: FloatArray) -> FactorModel:
    """Fit a model to complete `values`, with loadings in the span of `vectors` (n_columns, n)."""
    mean, variance = values.mean(axis=0), np.maximum(values.var(axis=0), 1e-6)
    basis = np.linalg.svd(vectors, full_matrices=False)[0]
    scores = (values - mean) @ basis
    variances, rotation = np.linalg.eigh(scores.T @ scores / len(values))
    unique_variances = (values - mean - scores @ basis.T).var(axis=0)
    loadings = basis @ rotation * np.sqrt(variances.clip(0))
    return FactorModel(
        mean, loadings, np.maximum(unique_variances, _MIN_UNIQUE_FRACTION * variance)
    )


def _sum_outer_products(weights: FloatArray, first: FloatArray, second: FloatArray) -> FloatArray:
    """Return `first.T @ diag(row) @ second` for each row of `weights`."""
    outer = (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)
    return (weights @ outer).reshape(len(weights), first.shape[1], second.shape[1])
