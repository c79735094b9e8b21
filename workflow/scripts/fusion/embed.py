"""Compute the diffusion maps of one batch of the stable networks."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np

    from nigra.fusion.embedding.grid_embedding import embed_grid_batch
    from nigra.fusion.snf.parameter_grid import plan_grid

    params = snakemake.params
    distances = list(np.load(snakemake.input.distances, mmap_mode="r").view(np.ndarray))

    batch = embed_grid_batch(
        distances,
        plan_grid(len(distances[0]), params.k, params.mu),
        params.update_rule,
        np.load(snakemake.input.stable),
        int(snakemake.wildcards["batch"]),
        params.batches,
    )

    batch.save(snakemake.output.embeddings)
