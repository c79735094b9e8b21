"""Diffusion maps of the stable fused networks (Coifman and Lafon 2006), as mapalign defines them.

The matrix that is embedded is the cosine similarity R @ R.T of sparse rows R. It is never formed.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from nigra.fusion.clustering.eigensolver import compute_gram_eigenpairs

_MAX_COMPONENT_COUNT = 10
_ALPHA = 0.5
_THRESHOLD_PERCENTILE = 90
# In a small cohort the top tenth of a row would hold little more than its diagonal entry.
_MIN_ROW_ENTRIES = 5
# The fraction of the total weight that is added uniformly to a disconnected network.
_CONNECTING_WEIGHT_FRACTION = 0.01
# Across weaker edges, the second eigenvalue rounds to 1 and the map is infinite.
_MIN_EDGE_WEIGHT = 1e-9


def compute_diffusion_embedding(network: NDArray[np.floating]) -> tuple[NDArray[np.float64], bool]:
    """Return the (n_participants, n_components) diffusion map of the square `network`.

    The second value is whether the network was disconnected. A small uniform weight is then
    added, because disconnected components lie infinitely far apart in a diffusion map.
    """
    size, rows = len(network), _select_strongest_entries(network)
    is_disconnected = _count_components(rows) > 1
    if is_disconnected:
        # A constant column adds its square to every similarity.
        weight = math.sqrt(_CONNECTING_WEIGHT_FRACTION) * np.linalg.norm(rows.sum(axis=0)) / size
        rows = sparse.hstack([rows, np.full((size, 1), weight)], format="csr")
    scale = (rows @ rows.sum(axis=0)) ** -_ALPHA
    root_degree = np.sqrt(scale * (rows @ (scale @ rows)))
    # This factor's Gram matrix is symmetric, and similar to the transition matrix.
    rows.data *= np.repeat(scale / root_degree, np.diff(rows.indptr))
    values, vectors = compute_gram_eigenpairs(rows, min(_MAX_COMPONENT_COUNT, size - 2) + 1)
    values, vectors = values[1:].clip(1e-12, None), vectors[:, 1:] / root_degree[:, None]
    vectors *= math.sqrt(size) / np.linalg.norm(vectors, axis=0)
    # Diffusion time 0 stands for the sum over all times.
    return vectors * (values / (1 - values)), is_disconnected


def _select_strongest_entries(network: NDArray[np.floating]) -> sparse.csr_array:
    """Return the rows of `network`, each zeroed below its 90th percentile and of unit length."""
    size = len(network)
    percentile = min(_THRESHOLD_PERCENTILE, 100 * (1 - _MIN_ROW_ENTRIES / size))
    rank = math.ceil((size - 1) * percentile / 100)
    thresholds = np.partition(network, rank, axis=1)[:, [rank]]
    indices = np.flatnonzero(network >= np.maximum(thresholds, np.finfo(network.dtype).tiny))
    starts = indices.searchsorted(size * np.arange(size + 1))
    weights = network.take(indices).astype(np.float64)
    weights /= np.repeat(np.sqrt(np.add.reduceat(weights**2, starts[:-1])), np.diff(starts))
    columns = (indices % size).astype(np.int32)
    return sparse.csr_array((weights, columns, starts.astype(np.int32)), network.shape)


def _count_components(rows: sparse.csr_array) -> int:
    """Count the connected components of the graph `rows` @ `rows`.T, without negligible edges."""
    # Two rows are connected if they are in the bipartite graph of rows and columns.
    size = rows.shape[0]
    starts = np.pad(rows.indptr, (0, size), "edge")
    is_edge = rows.data >= _MIN_EDGE_WEIGHT
    graph = sparse.csr_array((is_edge, rows.indices + size, starts), (2 * size, 2 * size))
    graph.eliminate_zeros()
    return len(np.unique(connected_components(graph, connection="weak")[1][:size]))
