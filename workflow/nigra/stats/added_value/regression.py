"""The weighted linear model behind each test, and its cross-validated gain in R²."""

from dataclasses import dataclass, replace
from typing import Self, TypedDict

import numpy as np

from nigra.array_types import BoolArray, FloatArray
from nigra.stats.intervals import Estimate, compute_normal_interval
from nigra.stats.models.pca import compute_principal_components

# The ridge penalty for each standardized predictor: a prior under which the predictors together
# explain a fifth of the remaining variance. It is fixed, so that no held-out outcome selects it.
_PENALTY_PER_COLUMN = 4.0


@dataclass(frozen=True)
class RegressionData:
    """The arrays of one test, each with one row per participant.

    Attributes
    ----------
    outcome, weights : shape (n_participants,). The weights are inverse variances.
    demographics : the standardized covariates that have no measurement error.
    scores : the standardized baseline scores.
    replicates : the next value of each of `scores`, on any scale; NaN if there is none.
    predictors : the standardized columns of the measurement under test.
    """

    outcome: FloatArray
    weights: FloatArray
    demographics: FloatArray
    scores: FloatArray
    replicates: FloatArray
    predictors: FloatArray

    def select_rows(self, mask: BoolArray) -> Self:
        """Return the participants in `mask`."""
        return replace(self, **{name: values[mask] for name, values in vars(self).items()})

    def apply_weights(self, values: FloatArray) -> FloatArray:
        """Return the rows of `values` times the square roots of the weights, scaled to mean 1."""
        return (values.T * np.sqrt(self.weights / self.weights.mean())).T

    def compute_basis(self, *covariates: FloatArray) -> FloatArray:
        """Return an orthonormal basis of an intercept and `covariates`, after weighting."""
        design = np.column_stack([np.ones(len(self.outcome)), *covariates])
        return compute_principal_components(self.apply_weights(design))[0]


class IncrementalR2(TypedDict):
    """Cross-validated R² without and with the predictors, and their difference."""

    r2_baseline: Estimate
    r2: Estimate
    gain: Estimate


def remove_projection(values: FloatArray, basis: FloatArray) -> FloatArray:
    """Return the residuals of `values` after regression on the orthonormal `basis`."""
    return values - basis @ (basis.T @ values)


def compute_held_out_errors(data: RegressionData) -> FloatArray:
    """Return the exact leave-one-out weighted squared errors of three models of `data.outcome`.

    The result has shape (3, n_participants): the mean, the covariates, and both the covariates and
    the predictors. Only the predictors are penalized, so shrinkage cannot weaken the baseline.
    """
    outcome = data.apply_weights(data.outcome)
    basis = data.compute_basis(data.demographics, data.scores)
    predictors = remove_projection(data.apply_weights(data.predictors), basis)
    components, eigenvalues = compute_principal_components(predictors)
    shrinkage = eigenvalues / (eigenvalues + _PENALTY_PER_COLUMN * predictors.shape[1])
    # Each model's hat matrix is factor @ factor.T.
    factors = [data.compute_basis(), basis, np.hstack([basis, components * np.sqrt(shrinkage)])]
    return np.square(
        [
            remove_projection(outcome, factor) / np.maximum(1 - (factor**2).sum(axis=1), 1e-6)
            for factor in factors
        ]
    )


def compute_incremental_r2(data: RegressionData, is_tested: BoolArray) -> IncrementalR2:
    """Return the leave-one-out R² that `data.predictors` add, with delta-method intervals.

    Every participant is fitted, but only those in the mask `is_tested` are scored.
    """
    mean_errors, baseline_errors, full_errors = compute_held_out_errors(data)[:, is_tested]

    def estimate_fraction(reductions: FloatArray) -> Estimate:
        fraction = reductions.sum() / mean_errors.sum()
        influence = (reductions - fraction * mean_errors) / mean_errors.sum()
        return compute_normal_interval(fraction, float(np.linalg.norm(influence)))

    return {
        "r2_baseline": estimate_fraction(mean_errors - baseline_errors),
        "r2": estimate_fraction(mean_errors - full_errors),
        "gain": estimate_fraction(baseline_errors - full_errors),
    }
