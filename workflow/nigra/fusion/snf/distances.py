"""Pairwise distances within each view, imputed for participants who lack the view."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.special import ndtr, ndtri

from nigra.array_types import FloatArray


def compute_distances(values: FloatArray, metric: str) -> FloatArray:
    """Return the square distance matrix between the rows of `values`.

    `values` has shape (n_participants, n_features). `metric` is "sqeuclidean", "cityblock" or
    "cosine".
    """
    # The cosine distance of a zero vector is undefined; it counts as orthogonal to all others.
    distances = np.nan_to_num(pdist(np.ascontiguousarray(values), metric), nan=1.0)
    return np.asarray(squareform(distances), np.float64)


def compute_view_distances(views: Sequence[FloatArray], metric: str) -> list[FloatArray]:
    """Return one (n_participants, n_participants) distance matrix for each view.

    If either participant of a pair lacks a view, their distance is imputed at the rank that it has
    in the views that both have. Imputing features instead would put all such participants at the
    view's center, where they would form a cluster.

    Parameters
    ----------
    views : arrays of shape (n_participants, n_features). A row of NaN marks a missing view.
    metric : as in `compute_distances`.
    """
    present_indices = [np.flatnonzero(np.isfinite(view[:, 0])) for view in views]
    observed_distances = [
        compute_distances(view[rows], metric)
        for view, rows in zip(views, present_indices, strict=True)
    ]
    participant_count = len(views[0])
    if all(len(rows) == participant_count for rows in present_indices):
        return observed_distances
    rank_scores = np.zeros((participant_count, participant_count))
    for rows, distances in zip(present_indices, observed_distances, strict=True):
        scores = ndtri((distances.argsort(axis=1).argsort(axis=1) + 0.5) / len(rows))
        rank_scores[np.ix_(rows, rows)] += scores + scores.T
    # Each pair's sum is standardized among the pairs with as many views in common.
    has_view = np.array([np.isfinite(view[:, 0]) for view in views], np.float32)
    common_view_counts = (has_view.T @ has_view).astype(int)
    if (common_view_counts == 0).any():
        # A pair with no common view is compared by the correlation of scores to complete cases.
        profiles = rank_scores[:, has_view.all(axis=0)]
        profiles = profiles - profiles.mean(axis=1, keepdims=True)
        profiles /= np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), 1e-12)
        rank_scores = np.where(common_view_counts == 0, -profiles @ profiles.T, rank_scores)
    np.fill_diagonal(common_view_counts, -1)
    for count in range(len(views) + 1):
        if (pair_mask := common_view_counts == count).any():
            pair_scores = rank_scores[pair_mask]
            rank_scores[pair_mask] = (pair_scores - pair_scores.mean()) / max(
                pair_scores.std(), 1e-12
            )
    return [
        _impute_distances(observed, rows, ndtr(rank_scores))
        for rows, observed in zip(present_indices, observed_distances, strict=True)
    ]


def _impute_distances(
    observed_distances: FloatArray, present_indices: np.ndarray, quantiles: FloatArray
) -> FloatArray:
    """Extend `observed_distances`, which are among `present_indices`, to all participants.

    A missing distance is the pair's entry of `quantiles` among the present participant's
    distances, or among the median sorted distances if both participants are absent.
    """
    absent_indices = np.setdiff1d(np.arange(len(quantiles)), present_indices)
    sorted_distances = np.sort(observed_distances, axis=1)[:, 1:]
    ranks = np.minimum(
        quantiles[absent_indices] * sorted_distances.shape[1], sorted_distances.shape[1] - 1
    ).astype(int)
    distances = np.empty_like(quantiles)
    distances[np.ix_(present_indices, present_indices)] = observed_distances
    cross_distances = sorted_distances[np.arange(len(present_indices)), ranks[:, present_indices]]
    (
        distances[np.ix_(absent_indices, present_indices)],
        distances[np.ix_(present_indices, absent_indices)],
    ) = cross_distances, cross_distances.T
    distances[np.ix_(absent_indices, absent_indices)] = np.median(sorted_distances, axis=0)[
        ranks[:, absent_indices]
    ]
    np.fill_diagonal(distances, 0)
    return distances
