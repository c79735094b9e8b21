"""Gaussian mixtures with a shared covariance, fitted to many small samples at once."""

from dataclasses import dataclass

import numpy as np

from nigra.array_types import FloatArray, IntArray

_MIN_COMPONENT_SIZE = 1e-9
_COVARIANCE_REGULARIZATION = 1e-4


@dataclass(frozen=True)
class TiedMixtures:
    """One mixture for each sample, which is the first axis of every field.

    `weights` is (samples, components), `means` is (samples, components, dimensions), and
    `precisions` holds the inverse of each mixture's covariance.
    """

    weights: FloatArray
    means: FloatArray
    precisions: FloatArray
    log_likelihoods: FloatArray


def fit_tied_mixtures(
    samples: FloatArray,
    initial_labels: IntArray,
    iteration_count: int,
    basis: FloatArray | None = None,
) -> TiedMixtures:
    """Run EM from several starts, and return the likeliest mixture for each sample.

    `samples` is (samples, dimensions, points), with variances near 1. `initial_labels` is
    (samples, starts, points). With `basis`, of shape (components, functions), the weights are
    equal and the means are linear combinations of the basis functions.
    """
    # Single precision makes the exponentials, which dominate the time, several times faster.
    points = samples[:, None].astype(np.float32)
    dimension_count, point_count = samples.shape[1:]
    component_count = int(initial_labels.max()) + 1 if basis is None else len(basis)
    posteriors = np.eye(component_count, dtype=np.float32)[initial_labels].mT
    moments = (samples @ samples.mT / point_count)[:, None]
    regularized_moments = moments + _COVARIANCE_REGULARIZATION * np.eye(dimension_count)
    for _ in range(iteration_count):
        sizes = posteriors.sum(axis=-1, keepdims=True).astype(float) + _MIN_COMPONENT_SIZE
        sums = (posteriors @ points.mT).astype(float)
        if basis is None:
            weights, means = sizes / point_count, sums / sizes
        else:
            weights = np.full_like(sizes, 1 / component_count)
            means = basis @ np.linalg.solve(basis.T @ (sizes * basis), basis.T @ sums)
        precisions = np.linalg.inv(regularized_moments - means.mT @ (sizes * means) / point_count)
        slopes = means @ precisions
        intercepts = np.log(weights) - (slopes * means).sum(axis=-1, keepdims=True) / 2
        logits = slopes.astype(np.float32) @ points + intercepts.astype(np.float32)
        max_logits = logits.max(axis=-2, keepdims=True)
        posteriors = np.exp(logits - max_logits)
        totals = posteriors.sum(axis=-2, keepdims=True)
        posteriors /= totals
    shared_terms = (
        np.linalg.slogdet(precisions / (2 * np.pi))[1] - (precisions * moments).sum(axis=(-2, -1))
    ) * (point_count / 2)
    log_likelihoods = shared_terms + (max_logits + np.log(totals)).sum(axis=(-2, -1), dtype=float)
    best = np.arange(len(samples)), log_likelihoods.argmax(axis=1)
    return TiedMixtures(weights[best][..., 0], means[best], precisions[best], log_likelihoods[best])
