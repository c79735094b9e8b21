"""The stage of the rule fusion_embed: diffusion maps of one batch of the stable networks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nigra.core.progress import track_progress
from nigra.fusion.embedding.batch import EmbeddingBatch, select_embedding_points
from nigra.fusion.embedding.diffusion_map import compute_diffusion_embedding
from nigra.fusion.snf.parameter_grid import ParameterGrid, iterate_fused_networks


def embed_grid_batch(
    distances: Sequence[NDArray[np.float64]],
    grid: ParameterGrid,
    update: str,
    is_stable: NDArray[np.bool_],
    batch_index: int = 0,
    batch_count: int = 1,
) -> EmbeddingBatch:
    """Fuse a batch of the stable networks again, and return their diffusion maps.

    Parameters
    ----------
    distances : one (n_participants, n_participants) matrix for each view.
    grid : the values of K and mu.
    update : the setting fusion.update.
    is_stable : mask of shape (n_k, n_mu).
    batch_index, batch_count : the batch; by default all selected points.
    """
    points = select_embedding_points(is_stable)[batch_index::batch_count]
    networks = iterate_fused_networks(distances, grid, points, update)
    results = list(map(compute_diffusion_embedding, track_progress(networks, len(points), "maps")))
    return EmbeddingBatch(
        np.array(points),
        np.array([embedding for embedding, _ in results]),
        np.array([is_disconnected for _, is_disconnected in results]),
        np.ones(len(points), np.intp),
    )
