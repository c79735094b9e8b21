"""The stage of the rule fusion_comparison_lattice: comparisons on one coarse lattice."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from nigra.array_types import FloatArray
from nigra.fusion.clustering.biotypes import compute_biotypes
from nigra.fusion.clustering.grid_clustering import cluster_grid_batch
from nigra.fusion.embedding.axes import compute_axes
from nigra.fusion.evaluation.comparison_plan import plan_comparisons
from nigra.fusion.search.convergence import evaluate_lattice
from nigra.fusion.search.lattice import fuse_lattice_batch
from nigra.fusion.search.plan import COMPARISON_LATTICE_SIZE, Settings
from nigra.fusion.snf.grid_inputs import build_grid_inputs
from nigra.fusion.snf.parameter_grid import plan_grid

logger = logging.getLogger(__name__)


def run_comparison_batch(
    z_scores: pd.DataFrame,
    auxiliary: pd.DataFrame,
    preparation: Mapping[str, Any],
    settings: Settings,
    seed: int,
    batch_index: int = 0,
    batch_count: int = 1,
) -> pd.DataFrame:
    """Return the biotypes of a batch of the comparisons, and the components of those with axes.

    The main analysis is repeated on the same lattice, under the directory "", as their reference.

    Parameters
    ----------
    z_scores, auxiliary, preparation : the two tables and the summary of a `PreparedCohort`.
    settings : k, mu, clusters, update and distance, as in the configuration's section fusion.
    seed : seed of k-means and of the Louvain runs.
    batch_index, batch_count : the batch; by default all comparisons.

    Returns
    -------
    The columns directory (`Comparison.directory`), participant, biotype, and any of axis1, axis2
    and so on, which are NaN for a comparison without axes.
    """
    plan = plan_comparisons(preparation, settings["distance"])
    specs = {"": {"distance": settings["distance"]}}
    specs |= {comparison.directory: comparison.spec for comparison in plan}
    axis_directories = {comparison.directory for comparison in plan if comparison.needs_axes}
    tables = {}
    for directory, spec in list(specs.items())[batch_index::batch_count]:
        logger.debug("comparison %s", spec)
        # No name is bound to the distances, so they are freed before the next are computed.
        tables[directory] = _search_lattice(
            *build_grid_inputs(z_scores, auxiliary, preparation, spec),
            settings,
            seed,
            needs_axes=directory in axis_directories,
        )
    return pd.concat(tables, names=["directory"]).reset_index()


def _search_lattice(
    features: pd.DataFrame,
    distances: Sequence[FloatArray],
    settings: Settings,
    seed: int,
    needs_axes: bool,
) -> pd.DataFrame:
    """Return the column biotype, and the components if `needs_axes`, indexed by participant."""
    update, cluster_counts = settings["update"], sorted(settings["clusters"])
    grid, size = plan_grid(len(features), settings["k"], settings["mu"]), COMPARISON_LATTICE_SIZE
    if needs_axes:
        batch = fuse_lattice_batch(distances, grid, size, None, update, cluster_counts, seed)
        result = evaluate_lattice([batch], grid, size, seed)
        components = compute_axes([result.embeddings], features).components
        return components.assign(biotype=result.biotypes)
    lattice = grid.select_lattice(size)
    labels = cluster_grid_batch(distances, lattice, update, cluster_counts, seed)
    consensus = compute_biotypes(
        [labels], features.index, lattice, cluster_counts, seed, is_main_grid=False
    )
    return consensus.biotypes.set_index("participant")
