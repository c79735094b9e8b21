"""The Gaussian mixture model that assigns patients to the slow, moderate and fast subtypes."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, owens_t, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from nigra.array_types import FloatArray, IntArray
from nigra.core.categories import SUBTYPES
from nigra.progression.subtyping.factorization import PAPER_SEED

_CONVERGED_SETTINGS = {"tol": 1e-6, "n_init": 20, "max_iter": 2000}


@dataclass(frozen=True)
class SubtypeMixture:
    """A Gaussian mixture with tied covariance, whose components are in the order of `SUBTYPES`.

    Attributes
    ----------
    weights : mixing proportions, of shape (n_components,).
    means : array of shape (n_components, 2).
    covariance : array of shape (2, 2).
    """

    weights: FloatArray
    means: FloatArray
    covariance: FloatArray

    def predict(self, points: FloatArray) -> IntArray:
        """Return the index of the most probable component for each of `points` (n_points, 2)."""
        return self._compute_discriminants(points).argmax(axis=1)

    def predict_proba(self, points: FloatArray) -> FloatArray:
        """Return the posterior probabilities (n_points, n_components) of `points` (n_points, 2)."""
        return softmax(self._compute_discriminants(points), axis=1)

    def sort_components(self, points: FloatArray, values: FloatArray) -> SubtypeMixture:
        """Return the same mixture, in order of the mean of `values` over each component's `points`.

        A component to which no point is assigned is ranked by the point nearest to its mean.
        """
        labels = self.predict(points)
        distances = np.linalg.norm(points[:, None] - self.means, axis=2)
        mean_values = [
            values[labels == label].mean() if label in labels else values[nearest_index]
            for label, nearest_index in enumerate(distances.argmin(axis=0))
        ]
        order = np.argsort(mean_values, kind="stable")
        return replace(self, weights=self.weights[order], means=self.means[order])

    def predict_proba_with_error(
        self, points: FloatArray, error_covariance: FloatArray
    ) -> FloatArray:
        """Return each label's probability, of shape (n_points, 3), if `points` have Gaussian error.

        `error_covariance` has shape (2, 2) or (n_points, 2, 2). A label is assigned when two
        differences of linear discriminants are positive, which is a bivariate normal probability.
        """
        discriminants, slopes = self._compute_discriminants(points), self._slopes
        probabilities = np.empty_like(discriminants)
        for label in range(len(SUBTYPES)):
            other_labels = np.delete(np.arange(len(SUBTYPES)), label)
            contrast = slopes[label] - slopes[other_labels]
            covariance = contrast @ error_covariance @ contrast.T
            standard_deviation = np.sqrt(np.maximum(covariance.diagonal(axis1=-2, axis2=-1), 1e-18))
            z_scores = (
                discriminants[:, [label]] - discriminants[:, other_labels]
            ) / standard_deviation
            correlation = covariance[..., 0, 1] / standard_deviation.prod(axis=-1)
            probabilities[:, label] = _compute_bivariate_normal_cdf(
                z_scores[:, 0], z_scores[:, 1], correlation
            )
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    @property
    def _slopes(self) -> FloatArray:
        return np.asarray(np.linalg.solve(self.covariance, self.means.T).T, np.float64)

    def _compute_discriminants(self, points: FloatArray) -> FloatArray:
        offsets = np.log(self.weights) - (self._slopes * self.means).sum(axis=1) / 2
        return points @ self._slopes.T + offsets


def fit_mixture(
    points: FloatArray, component_count: int = 3, converged: bool = False
) -> tuple[SubtypeMixture, float]:
    """Fit `component_count` components to `points` (n_points, 2); return the mixture and its BIC.

    The default is the paper's fit: one initialization and a tolerance of 1e-3. With `converged`, it
    has 20 initializations and a tolerance of 1e-6.
    """
    settings = _CONVERGED_SETTINGS if converged else {}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fit = GaussianMixture(
            component_count, covariance_type="tied", random_state=PAPER_SEED, **settings
        )
        fit.fit(points)
    order = fit.means_.sum(axis=1).argsort()
    return SubtypeMixture(fit.weights_[order], fit.means_[order], fit.covariances_), float(
        fit.bic(points)
    )


def _compute_bivariate_normal_cdf(
    first: FloatArray, second: FloatArray, correlation: FloatArray
) -> FloatArray:
    """The standard bivariate normal distribution function, by Owen's (1956) formula."""
    first, second = (np.where(limit == 0, 1e-12, limit) for limit in (first, second))
    correlation = correlation.clip(-1 + 1e-12, 1 - 1e-12)
    root = np.sqrt(1 - correlation**2)
    probability = np.where(first * second < 0, -0.5, 0.0)
    for limit_a, limit_b in [(first, second), (second, first)]:
        probability = (
            probability
            + ndtr(limit_a) / 2
            - owens_t(limit_a, (limit_b - correlation * limit_a) / (limit_a * root))
        )
    # Rounding error would otherwise rank points far from the boundary in an arbitrary order.
    return np.where(probability > 1e-13, probability, 0)
