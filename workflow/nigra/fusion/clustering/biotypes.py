"""The stage of the rule fusion_consensus: from the grid's clusterings to biotypes."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nigra.fusion.clustering.consensus import (
    compute_chance_level,
    compute_consensus_labels,
    compute_stable_coassignment,
)
from nigra.fusion.clustering.stability import (
    compute_stability_maps,
    count_stable_points,
    tabulate_stability,
)
from nigra.fusion.clustering.stable_regions import sample_partitions, summarize_stable_regions
from nigra.fusion.snf.parameter_grid import ParameterGrid

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ConsensusResult:
    """The outputs of the rule fusion_consensus.

    Attributes
    ----------
    biotypes : the columns participant and biotype. Biotype 1 is the largest.
    stability : z_rand, stable and weight for each k, mu and clusters.
    is_stable : mask of shape (n_k, n_mu).
    coassignment : of shape (n_participants, n_participants), over the stable points.
    partitions : a sample of the stable clusterings, for the report.
    summary : the content of consensus.json.
    """

    biotypes: pd.DataFrame
    stability: pd.DataFrame
    is_stable: NDArray[np.bool_]
    coassignment: NDArray[np.float32]
    partitions: NDArray[np.int8]
    summary: dict[str, Any]


def compute_biotypes(
    batches: Sequence[NDArray[np.int8]],
    participant_ids: pd.Index,
    grid: ParameterGrid,
    cluster_counts: Sequence[int],
    seed: int,
    is_main_grid: bool = True,
    search: Mapping[str, Any] | None = None,
) -> ConsensusResult:
    """Select the stable points of the grid, and merge their clusterings by consensus.

    Parameters
    ----------
    batches : the result of `cluster_grid_batch` for each batch, in order.
    participant_ids : the identifiers along the batches' last axis.
    grid, cluster_counts : as given to `cluster_grid_batch`.
    seed : seed of the Louvain runs.
    is_main_grid : whether to also summarize each stable region and log the biotypes' sizes.
    search : the summary of a progressive search of `grid`, whose last lattice `batches` then hold.
    """
    if search:
        grid = grid.select_lattice(search["lattice_size"])
    labels = grid.assemble_batches(batches)
    maps = compute_stability_maps(labels, grid.spacing)
    stable_counts = count_stable_points(maps, grid.spacing)
    is_stable = stable_counts > 0
    coassignment = compute_stable_coassignment(labels, stable_counts)
    biotypes = compute_consensus_labels(coassignment, seed)
    summary = {
        "sizes": np.bincount(biotypes)[1:].tolist(),
        "k": grid.k_values,
        "mu": grid.mu_values,
        "grid_note": grid.note,
        "stable_points": int(is_stable.sum()),
        "chance_level": compute_chance_level(coassignment),
    }
    if is_main_grid:
        summary["search"] = search or grid.describe_full_search()
        summary["regions"] = summarize_stable_regions(grid, labels, stable_counts, biotypes, seed)
        logger.info("biotypes of %s patients. %s", summary["sizes"], grid.note or "")
    if search and not search["converged"] and search["points"] < search["grid_points"]:
        logger.warning(
            "the progressive search did not converge within %d of %d grid points (ARI %.3f, axes "
            "r %.3f). grid_search: full evaluates all of them.",
            *(search[name] for name in ("points", "grid_points", "ari", "axes_r")),
        )
    return ConsensusResult(
        pd.DataFrame({"participant": participant_ids, "biotype": biotypes}),
        tabulate_stability(grid, cluster_counts, maps, stable_counts),
        is_stable,
        coassignment.astype(np.float32),
        sample_partitions(labels, is_stable, biotypes.argsort(kind="stable")),
        summary,
    )
