"""The stage of the rule fusion_grid: fusing and clustering one batch of the grid."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nigra.core.progress import track_progress
from nigra.fusion.clustering.spectral import SpectralClusterer
from nigra.fusion.snf.parameter_grid import ParameterGrid, iterate_fused_networks


def cluster_grid_batch(
    distances: Sequence[NDArray[np.float64]],
    grid: ParameterGrid,
    update: str,
    cluster_counts: Sequence[int],
    seed: int,
    batch_index: int = 0,
    batch_count: int = 1,
) -> NDArray[np.int8]:
    """Fuse the network at each point of a batch, and cluster it spectrally.

    Parameters
    ----------
    distances : one (n_participants, n_participants) matrix for each view.
    grid : the values of K and mu.
    update : the setting fusion.update.
    cluster_counts : the numbers of clusters, ascending.
    seed : seed of k-means.
    batch_index, batch_count : the batch; by default the entire grid.

    Returns
    -------
    Labels of shape (n_points, n_cluster_counts, n_participants).
    """
    points = grid.get_batch_points(batch_index, batch_count)
    clusterer = SpectralClusterer(cluster_counts, seed)
    networks = iterate_fused_networks(distances, grid, points, update)
    networks = track_progress(networks, len(points), "networks")
    return np.array([clusterer.cluster_network(network) for network in networks], np.int8)
