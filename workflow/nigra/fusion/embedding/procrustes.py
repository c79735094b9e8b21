"""Generalized Procrustes alignment of many embeddings into one set of axes."""

import numpy as np

from nigra.array_types import FloatArray, IntArray

_MAX_ROUNDS = 200
_RELATIVE_TOLERANCE = 1e-6
_MIN_VARIANCE_EXPLAINED = 0.10
_MIN_AXIS_COUNT = 2


def compute_procrustes_mean(embeddings: FloatArray, weights: IntArray | None = None) -> FloatArray:
    """Rotate and reflect each embedding to the mean until it converges, and return that mean.

    `embeddings` has shape (n_embeddings, n_participants, n_components), and `weights`, which are
    equal by default, (n_embeddings,).
    """
    mean = embeddings[0] - embeddings[0].mean(axis=0)
    for _ in range(_MAX_ROUNDS):
        previous, mean = mean, np.average(align_embeddings(embeddings, mean), 0, weights)
        if np.linalg.norm(mean - previous) <= _RELATIVE_TOLERANCE * np.linalg.norm(mean):
            break
    return np.asarray(mean)


def orient_axes(mean: FloatArray, features: FloatArray) -> FloatArray:
    """Return `mean` with the rotation fixed that Procrustes alignment leaves undetermined.

    The axes are uncorrelated and ordered by variance. Each correlates positively with the column
    of `features` (z-scores, one row per participant) with which it correlates most strongly.
    """
    u, singular_values, _ = np.linalg.svd(mean, full_matrices=False)
    loadings = compute_correlations(u, features)
    strongest_loadings = loadings[np.arange(len(loadings)), np.abs(loadings).argmax(axis=1)]
    return np.asarray(u * singular_values * np.where(strongest_loadings < 0, -1, 1))


def compute_correlations(axes: FloatArray, features: FloatArray) -> FloatArray:
    """Return Pearson's r between the columns of `axes` and `features`, as (n_axes, n_features).

    Both have one row per participant. Rows in which a feature is NaN are ignored for that feature.
    """
    is_observed = np.isfinite(features)
    counts = np.maximum(is_observed.sum(axis=0), 1)
    centered = np.where(is_observed, features - np.nansum(features, axis=0) / counts, 0)
    axes = axes - axes.mean(axis=0)
    axis_sums_of_squares = (axes**2).T @ is_observed - (axes.T @ is_observed) ** 2 / counts
    norms = np.sqrt(axis_sums_of_squares.clip(0) * (centered**2).sum(axis=0))
    return np.asarray(axes.T @ centered / np.maximum(norms, np.finfo(float).tiny))


def align_embeddings(embeddings: FloatArray, axes: FloatArray) -> FloatArray:
    """Return each of `embeddings`, centered and rotated to its least-squares fit to `axes`."""
    centered = embeddings - embeddings.mean(axis=1, keepdims=True)
    u, _, vt = np.linalg.svd(centered.transpose(0, 2, 1) @ axes)
    return np.asarray(centered @ (u @ vt))


def count_retained_axes(variance_explained: FloatArray) -> int:
    """Return the number of leading axes whose `variance_explained` sums to 10%, as in the paper.

    The minimum is two. If the sum never reaches 10%, all axes are retained.
    """
    axis_count = int(np.searchsorted(np.cumsum(variance_explained), _MIN_VARIANCE_EXPLAINED)) + 1
    return min(max(axis_count, _MIN_AXIS_COUNT), len(variance_explained))
