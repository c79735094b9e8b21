"""Ridge regression with its penalty selected by exact leave-one-out cross-validation.

Unlike scikit-learn's `RidgeCV`, each target also selects the exponent of the spectral filter, of
which ordinary ridge is one case; the penalties scale with the largest eigenvalue; and the model
stores the covariance of the leave-one-out residuals between targets, for prediction intervals.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from cattrs import override

from nigra.array_types import FloatArray
from nigra.stats.models.pca import compute_principal_components

# Penalties as multiples of the largest eigenvalue. The last gives an intercept-only model.
_RELATIVE_PENALTIES = np.append(np.logspace(-5, 1, 25), 1e9)
# 1 is ordinary ridge. 2 shrinks the leading components less, which suits correlated items.
_FILTER_EXPONENTS = (1, 2)


@dataclass(frozen=True)
class RidgeModel:
    """A linear model with `weights` (n_features, n_targets) and `intercept` (n_targets,).

    `residual_covariance` (n_targets, n_targets) is that of the leave-one-out residuals.
    """

    weights: FloatArray
    intercept: FloatArray
    residual_covariance: Annotated[FloatArray, override(rename="error")]

    def predict(self, inputs: FloatArray) -> FloatArray:
        """Return predictions (n_samples, n_targets) for `inputs` (n_samples, n_features)."""
        return inputs @ self.weights + self.intercept


def fit_ridge(inputs: FloatArray, targets: FloatArray) -> RidgeModel:
    """Fit `targets` (n_samples, n_targets) to `inputs`, as in `fit_ridge_with_residuals`."""
    return fit_ridge_with_residuals(inputs, targets)[0]


def fit_ridge_with_residuals(
    inputs: FloatArray, targets: FloatArray
) -> tuple[RidgeModel, FloatArray]:
    """Fit `targets` (n_samples, n_targets) to `inputs` (n_samples, n_features).

    A principal component with eigenvalue s is shrunk by the factor s^g / (s^g + c^g). Each target
    selects the exponent g and the penalty c with the lowest leave-one-out error.

    Returns the model, and the leave-one-out residuals (n_samples, n_targets).
    """
    sample_count, input_mean, target_mean = len(inputs), inputs.mean(axis=0), targets.mean(axis=0)
    inputs, targets = inputs - input_mean, targets - target_mean
    scores, eigenvalues = compute_principal_components(inputs)
    ratios = _RELATIVE_PENALTIES[:, None] * eigenvalues[:1].sum() / eigenvalues
    filter_factors = np.concatenate([1 / (1 + ratios**exponent) for exponent in _FILTER_EXPONENTS])
    leverage_complements = np.maximum(1 - 1 / sample_count - scores**2 @ filter_factors.T, 1e-12)
    projections = scores.T @ targets
    residuals, shrunken_projections = np.empty_like(targets), np.empty_like(projections)
    for target, projection in enumerate(projections.T):
        candidate_residuals = (
            targets[:, [target]] - scores @ (filter_factors * projection).T
        ) / leverage_complements
        best = (candidate_residuals**2).sum(axis=0).argmin()
        residuals[:, target] = candidate_residuals[:, best]
        shrunken_projections[:, target] = filter_factors[best] * projection
    weights = inputs.T @ (scores @ (shrunken_projections / eigenvalues[:, None]))
    intercept = target_mean - input_mean @ weights
    return RidgeModel(weights, intercept, residuals.T @ residuals / sample_count), residuals
