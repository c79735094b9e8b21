"""Spectral clustering as scikit-learn defines it, for several cluster counts at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nigra.fusion.clustering.eigensolver import compute_leading_eigenpairs
from nigra.stats.models.kmeans import draw_kmeans_uniforms, fit_kmeans


class SpectralClusterer:
    """Clusters networks into each of `cluster_counts` clusters.

    The k-means draws are made once from `seed`, so a result depends only on its network.
    """

    def __init__(self, cluster_counts: Sequence[int], seed: int) -> None:
        self._cluster_counts = list(cluster_counts)
        rng = np.random.default_rng(seed)
        self._draws = [draw_kmeans_uniforms(count, rng) for count in self._cluster_counts]

    def cluster_network(self, network: NDArray[np.float32]) -> NDArray[np.int8]:
        """Return labels of shape (n_cluster_counts, n_participants) for a square `network`."""
        embedding = compute_spectral_embedding(network, max(self._cluster_counts) - 1)
        return np.stack(
            [
                fit_kmeans(embedding[: count - 1], draws)
                for count, draws in zip(self._cluster_counts, self._draws, strict=True)
            ]
        )


def compute_spectral_embedding(
    network: NDArray[np.float32], dimension_count: int
) -> NDArray[np.float32]:
    """Return the leading non-constant eigenvectors of the random walk on `network`.

    The shape is (`dimension_count`, n_participants). Self-loops are ignored.
    """
    adjacency = network.copy()
    np.fill_diagonal(adjacency, 0)
    degree = adjacency.sum(axis=1)
    root_degree = np.sqrt(np.maximum(degree / degree.max(), np.float32(1e-12)))
    scale = 1 / (root_degree * np.sqrt(degree.max()))
    adjacency *= scale[:, None] * scale
    # Deflate the trivial eigenvector to the bottom of the spectrum. In a disconnected network
    # the eigenvalue 1 is repeated, and the solver would return mixtures with it.
    trivial_vector = root_degree / np.linalg.norm(root_degree)
    adjacency -= np.outer(trivial_vector, 2 * trivial_vector)
    _, vectors = compute_leading_eigenpairs(adjacency, dimension_count)
    return np.ascontiguousarray(vectors.T / root_degree, np.float32)
