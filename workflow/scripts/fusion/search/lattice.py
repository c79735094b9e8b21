"""Fuse, cluster and embed one batch of the new points of a lattice."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np

    from nigra.fusion.search.lattice import fuse_lattice_batch
    from nigra.fusion.snf.parameter_grid import plan_grid
    from nigra.tables.store import read_json

    params = snakemake.params
    distances = list(np.load(snakemake.input.distances, mmap_mode="r").view(np.ndarray))

    batch = fuse_lattice_batch(
        distances,
        plan_grid(len(distances[0]), params.k, params.mu),
        int(snakemake.wildcards["size"]),
        read_json(path) if (path := snakemake.input.get("search")) else None,
        params.update_rule,
        params.clusters,
        params.seed,
        int(snakemake.wildcards["batch"]),
        params.batches,
    )

    batch.save(snakemake.output.batch)
