"""The stage of the rule fusion_lattice: clustering and embedding a lattice's new points."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nigra.core.progress import track_progress
from nigra.fusion.clustering.spectral import SpectralClusterer
from nigra.fusion.embedding.diffusion_map import compute_diffusion_embedding
from nigra.fusion.search.batch import LatticeBatch
from nigra.fusion.search.convergence import is_search_finished
from nigra.fusion.snf.parameter_grid import ParameterGrid, iterate_fused_networks


def fuse_lattice_batch(
    distances: Sequence[NDArray[np.float64]],
    grid: ParameterGrid,
    size: int,
    previous_search: Mapping[str, Any] | None,
    update: str,
    cluster_counts: Sequence[int],
    seed: int,
    batch_index: int = 0,
    batch_count: int = 1,
) -> LatticeBatch:
    """Fuse each new point of a batch once, and return its clusterings and its diffusion map.

    The stable points are not known yet, but embedding all costs less than fusing those again.

    Parameters
    ----------
    distances : one (n_participants, n_participants) matrix for each view.
    grid : the full grid.
    size : the size of the lattice.
    previous_search : the summary after the previous lattice, whose points are skipped, or None
        for the first lattice. If that search has finished, the batch is empty.
    update : the setting fusion.update.
    cluster_counts : the numbers of clusters, ascending.
    seed : seed of k-means.
    batch_index, batch_count : the batch; by default all new points.
    """
    new_points = set(grid.list_lattice_points(size))
    if is_search_finished(previous_search):
        new_points.clear()
    elif previous_search:
        new_points -= set(grid.list_lattice_points(previous_search["lattice_size"]))
    points = sorted(new_points)[batch_index::batch_count]
    clusterer = SpectralClusterer(cluster_counts, seed)
    networks = iterate_fused_networks(distances, grid, points, update)
    labels, embeddings, disconnected_flags = [], [], []
    for network in track_progress(networks, len(points), "networks"):
        embedding, is_disconnected = compute_diffusion_embedding(network)
        labels.append(clusterer.cluster_network(network))
        embeddings.append(embedding)
        disconnected_flags.append(is_disconnected)
    return LatticeBatch(
        np.array(points),
        np.array(embeddings),
        np.array(disconnected_flags),
        np.array(labels, np.int8),
    )
