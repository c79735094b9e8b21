"""The stage of the rule fusion_convergence: the stopping rule of the progressive search."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nigra.fusion.clustering.agreement import compute_adjusted_rand_index
from nigra.fusion.clustering.consensus import compute_consensus_labels, compute_stable_coassignment
from nigra.fusion.clustering.stability import compute_stability_maps, count_stable_points
from nigra.fusion.embedding.axes import compute_axes
from nigra.fusion.embedding.batch import EmbeddingBatch, select_embedding_points
from nigra.fusion.embedding.procrustes import compute_correlations
from nigra.fusion.search.batch import LatticeBatch, gather_points
from nigra.fusion.search.plan import get_coarser_size
from nigra.fusion.snf.parameter_grid import ParameterGrid

logger = logging.getLogger(__name__)

# The agreement of two successive lattices at which the search has converged.
_TOLERANCE = {"ari": 0.98, "axes_r": 0.998}


@dataclass(frozen=True)
class LatticeResult:
    """The results on one lattice.

    Attributes
    ----------
    labels : of shape (n_points, n_cluster_counts, n_participants), for `compute_biotypes`.
    embeddings : the diffusion maps of the stable points, for `compute_axes`.
    biotypes : of shape (n_participants,), the consensus of the stable points.
    """

    labels: NDArray[np.int8]
    embeddings: EmbeddingBatch
    biotypes: NDArray[np.intp]


def is_search_finished(search: Mapping[str, Any] | None) -> bool:
    """Return whether the summary `search` has converged or covers the grid. None has not."""
    return search is not None and (search["converged"] or search["points"] == search["grid_points"])


def evaluate_lattice(
    batches: Sequence[LatticeBatch], grid: ParameterGrid, size: int, seed: int
) -> LatticeResult:
    """Select the stable points of the lattice of `size`, all of whose points are in `batches`.

    `grid` is the full grid, and `seed` that of the Louvain runs.
    """
    lattice, points = grid.select_lattice(size), grid.list_lattice_points(size)
    point_labels = gather_points(batches, points).labels
    labels = lattice.assemble_batches([point_labels])
    maps = compute_stability_maps(labels, lattice.spacing)
    stable_counts = count_stable_points(maps, lattice.spacing)
    rows, columns = np.transpose(select_embedding_points(stable_counts > 0))
    indices = rows * len(lattice.mu_values) + columns
    stable = gather_points(batches, [points[index] for index in indices])
    weights = stable_counts[rows, columns]
    return LatticeResult(
        point_labels,
        EmbeddingBatch(stable.points, stable.embeddings, stable.is_disconnected, weights),
        compute_consensus_labels(compute_stable_coassignment(labels, stable_counts), seed),
    )


def assess_convergence(
    batches: Sequence[LatticeBatch],
    grid: ParameterGrid,
    size: int,
    previous_search: Mapping[str, Any] | None,
    features: pd.DataFrame,
    seed: int,
) -> tuple[LatticeResult, dict[str, Any]]:
    """Compare the biotypes and axes of the lattice of `size` with those of the next coarser one.

    Parameters
    ----------
    batches : the results of `fuse_lattice_batch` for this and every earlier lattice.
    grid : the full grid.
    size : the size of the lattice.
    previous_search : the summary after the previous lattice, or None for the first lattice. If
        that search has finished, it is returned with the result of its last lattice.
    features : the participants' z-scores under (view, feature) columns.
    seed : seed of the Louvain runs.

    Returns
    -------
    The result on the finest lattice, and the summary under the key search of consensus.json.
    """
    if previous_search and is_search_finished(previous_search):
        result = evaluate_lattice(batches, grid, previous_search["lattice_size"], seed)
        return result, dict(previous_search)
    result, coarser_size = evaluate_lattice(batches, grid, size, seed), get_coarser_size(size)
    levels = previous_search["levels"] if previous_search else [_describe_level(grid, coarser_size)]
    search = grid.describe_full_search() | {
        "method": "progressive",
        "lattice_size": size,
        "points": len(result.labels),
        "levels": levels,
        "tolerance": dict(_TOLERANCE),
    }
    if len(result.labels) == levels[-1]["points"]:
        # The coarsest lattice is already the full grid, so there are no two levels to compare.
        return result, search
    coarser_result = evaluate_lattice(batches, grid, coarser_size, seed)
    agreement = {
        "ari": compute_adjusted_rand_index(result.biotypes, coarser_result.biotypes),
        "axes_r": _correlate_axes(result, coarser_result, features),
    }
    has_converged = all(agreement[name] >= limit for name, limit in _TOLERANCE.items())
    level = _describe_level(grid, size) | agreement
    logger.info(
        "%d x %d lattice against the previous one: ARI %.3f, axes r %.3f; %s",
        *(level[name] for name in ("k_count", "mu_count", "ari", "axes_r")),
        "converged" if has_converged else "not converged",
    )
    return result, search | agreement | {"converged": has_converged, "levels": [*levels, level]}


def _describe_level(grid: ParameterGrid, size: int) -> dict[str, Any]:
    lattice = grid.select_lattice(size)
    return {
        "k_count": len(lattice.k_values),
        "mu_count": len(lattice.mu_values),
        "points": lattice.point_count,
        "ari": None,
        "axes_r": None,
    }


def _correlate_axes(finer: LatticeResult, coarser: LatticeResult, features: pd.DataFrame) -> float:
    """Return the lowest |r| between a retained axis of `finer` and the same axis of `coarser`."""
    axes = compute_axes([finer.embeddings], features).axes
    coarser_axes = compute_axes([coarser.embeddings], features).components
    correlations = compute_correlations(axes.to_numpy(), coarser_axes.to_numpy())
    return float(abs(correlations.diagonal()).min())
