"""Agreement between the connected stable regions of the grid and the overall biotypes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from nigra.fusion.clustering.agreement import compute_adjusted_rand_index
from nigra.fusion.clustering.consensus import compute_consensus_labels, compute_stable_coassignment
from nigra.fusion.snf.parameter_grid import ParameterGrid

_MAX_REGION_COUNT = 6
_MAX_SAMPLED_PARTITIONS = 150


def summarize_stable_regions(
    grid: ParameterGrid,
    labels: NDArray[np.int8],
    stable_counts: NDArray[np.intp],
    biotypes: np.ndarray,
    seed: int,
) -> list[dict[str, Any]]:
    """Return the extent, cluster sizes and ARI of the largest stable regions' separate consensus.

    Parameters
    ----------
    grid : the hyperparameter grid.
    labels : array of shape (n_k, n_mu, n_cluster_counts, n_participants).
    stable_counts : the result of `count_stable_points`.
    biotypes : the overall consensus labels, to which the ARI refers.
    seed : seed of the Louvain runs.
    """
    region_ids, _ = ndimage.label(stable_counts)
    regions = []
    for region_id in (-np.bincount(region_ids.ravel())[1:]).argsort(kind="stable")[
        :_MAX_REGION_COUNT
    ] + 1:
        rows, columns = np.nonzero(is_in_region := region_ids == region_id)
        region_labels = compute_consensus_labels(
            compute_stable_coassignment(labels, stable_counts * is_in_region), seed
        )
        regions.append(
            {
                "points": len(rows),
                "k": [grid.k_values[rows.min()], grid.k_values[rows.max()]],
                "mu": [grid.mu_values[columns.min()], grid.mu_values[columns.max()]],
                "sizes": np.bincount(region_labels)[1:].tolist(),
                "ari": compute_adjusted_rand_index(biotypes, region_labels),
            }
        )
    return regions


def sample_partitions(
    labels: NDArray[np.int8], is_stable: NDArray[np.bool_], order: np.ndarray
) -> NDArray[np.int8]:
    """Return an even sample of the `labels` at which `is_stable`, for plotting.

    The shape is (n_cluster_counts, n_sampled, n_participants), with participants in `order`.
    Clusters are numbered by their members' mean position in that order.
    """
    partitions = labels[is_stable]
    partitions = partitions[
        np.unique(np.linspace(0, len(partitions) - 1, _MAX_SAMPLED_PARTITIONS).astype(int))
    ][..., order]
    return np.apply_along_axis(_relabel_by_position, 2, partitions).transpose(1, 0, 2)


def _relabel_by_position(partition: NDArray[np.int8]) -> NDArray[np.int8]:
    mean_positions = np.bincount(partition, np.arange(len(partition))) / np.bincount(
        partition
    ).clip(1)
    return np.asarray(mean_positions.argsort().argsort()[partition], np.int8)
