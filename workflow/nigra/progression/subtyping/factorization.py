"""Non-negative matrix factorization (NMF) of the scaled dataset, with named axes."""

import warnings
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from cattrs import override
from scipy.optimize import nnls
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from nigra.array_types import FloatArray, IntArray

# The paper's seeds are part of the subtype definition, and independent of the setting seed.
PAPER_SEED = 42
_KMEANS_SEED = 0


@dataclass(frozen=True)
class NMFEmbedding:
    """A fitted NMF, and the linear map from its components to named axes.

    Attributes
    ----------
    loadings : array of shape (rank, n_months, n_items).
    axis_weights : array of shape (rank, n_axes), where n_axes equals rank.
    item_axis : the index of the axis that each item belongs to, of shape (n_items,).
    """

    loadings: FloatArray
    axis_weights: Annotated[FloatArray, override(rename="adjustment")]
    item_axis: IntArray

    def compute_scores(self, imputed: FloatArray) -> FloatArray:
        """Return NMF scores (n_participants, rank) by non-negative least squares, row by row.

        `imputed` has scaled values without NaN, of shape (n_participants, n_months, n_items).
        """
        basis, triangle = np.linalg.qr(self.loadings.reshape(len(self.loadings), -1).T)
        reduced = imputed.reshape(len(imputed), len(basis)) @ basis
        return np.array([nnls(triangle, row)[0] for row in reduced]).reshape(reduced.shape)

    def transform(self, imputed: FloatArray) -> FloatArray:
        """Map `imputed`, as for `compute_scores`, to coordinates (n_participants, n_axes)."""
        return self.compute_scores(imputed) @ self.axis_weights

    @property
    def visit_weights(self) -> FloatArray:
        """Weights (n_items, n_axes) that project one visit, on a basis common to all months."""
        return np.linalg.pinv(self.loadings.mean(axis=1)) @ self.axis_weights


def fit_embedding(imputed: FloatArray, rank: int, anchor_indices: list[int | None]) -> NMFEmbedding:
    """Fit the NMF, and derive its axes from a k-means clustering of the items.

    Parameters
    ----------
    imputed : scaled values without NaN, of shape (n_participants, n_months, n_items).
    rank : the number of components and axes.
    anchor_indices : for each of the first axes, the index of the item whose cluster it takes, or
        None. The other axes take the remaining clusters, largest first.

    Returns
    -------
    The fitted embedding.
    """
    # Inference does not fit, and so need not import numba.
    from nigra.progression.subtyping.nmf_solver import fit_nmf

    components = fit_nmf(imputed.reshape(len(imputed), -1), rank, PAPER_SEED)
    loadings = components.reshape(rank, *imputed.shape[1:])
    last_loadings = loadings[:, -1].T
    profiles = last_loadings - last_loadings.min(axis=1, keepdims=True)
    profiles /= np.maximum(profiles.max(axis=1, keepdims=True), 1e-12)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        kmeans = KMeans(rank, n_init=10, random_state=_KMEANS_SEED).fit(profiles)
    if len(set(kmeans.labels_)) < rank:
        # The items form fewer than `rank` clusters, so the components themselves are the axes.
        item_clusters, centers, weights = last_loadings.argmax(axis=1), np.eye(rank), np.eye(rank)
    else:
        item_clusters, centers = kmeans.labels_, kmeans.cluster_centers_
        weights = np.array(
            [loadings[..., item_clusters == index].mean(axis=(1, 2)) for index in range(rank)]
        ).T
        weights /= np.maximum(weights.sum(axis=0), 1e-12)

    unassigned = sorted(range(rank), key=lambda cluster: -np.sum(item_clusters == cluster))
    anchored_clusters = {}
    for axis, anchor in enumerate(anchor_indices[: rank - 1]):
        if anchor is not None:
            distances = np.linalg.norm(centers[unassigned] - profiles[anchor], axis=1)
            anchored_clusters[axis] = unassigned.pop(int(distances.argmin()))
    order = [
        anchored_clusters[axis] if axis in anchored_clusters else unassigned.pop(0)
        for axis in range(rank)
    ]
    return NMFEmbedding(loadings, weights[:, order], np.argsort(order)[item_clusters])
