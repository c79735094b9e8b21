"""Fuse and cluster one batch of the grid."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np

    from nigra.fusion.clustering.grid_clustering import cluster_grid_batch
    from nigra.fusion.snf.parameter_grid import plan_grid

    params = snakemake.params
    distances = list(np.load(snakemake.input.distances, mmap_mode="r").view(np.ndarray))

    labels = cluster_grid_batch(
        distances,
        plan_grid(len(distances[0]), params.k, params.mu),
        params.update_rule,
        params.clusters,
        params.seed,
        int(snakemake.wildcards["batch"]),
        params.batches,
    )

    np.save(snakemake.output.labels, labels)
