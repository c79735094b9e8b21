"""The search of the main grid in one process, through the stages of the workflow's rules."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nigra.fusion.clustering.biotypes import ConsensusResult, compute_biotypes
from nigra.fusion.clustering.grid_clustering import cluster_grid_batch
from nigra.fusion.embedding.axes import AxesResult, compute_axes
from nigra.fusion.embedding.grid_embedding import embed_grid_batch
from nigra.fusion.search.convergence import assess_convergence, is_search_finished
from nigra.fusion.search.lattice import fuse_lattice_batch
from nigra.fusion.search.plan import Settings, plan_lattice_sizes
from nigra.fusion.snf.parameter_grid import plan_grid


def search_grid(
    distances: Sequence[NDArray[np.float64]], features: pd.DataFrame, settings: Settings, seed: int
) -> tuple[ConsensusResult, AxesResult]:
    """Return the biotypes and the axes, by the full or the progressive search.

    Parameters
    ----------
    distances, features : the results of `build_grid_inputs`.
    settings : grid_search, k, mu, clusters and update, as in the configuration's section fusion.
    seed : seed of k-means and of the Louvain runs.
    """
    update, cluster_counts = settings["update"], sorted(settings["clusters"])
    grid = plan_grid(len(features), settings["k"], settings["mu"])
    sizes = plan_lattice_sizes(len(features), settings)
    if not sizes:
        labels = cluster_grid_batch(distances, grid, update, cluster_counts, seed)
        consensus = compute_biotypes([labels], features.index, grid, cluster_counts, seed)
        embeddings = embed_grid_batch(distances, grid, update, consensus.is_stable)
        return consensus, compute_axes([embeddings], features)
    batches, search = [], None
    for size in sizes:
        batches.append(
            fuse_lattice_batch(distances, grid, size, search, update, cluster_counts, seed)
        )
        result, search = assess_convergence(batches, grid, size, search, features, seed)
        if is_search_finished(search):
            break
    consensus = compute_biotypes(
        [result.labels], features.index, grid, cluster_counts, seed, search=search
    )
    return consensus, compute_axes([result.embeddings], features)
