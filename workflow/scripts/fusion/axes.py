"""Align and average the diffusion maps into axes."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np

    from nigra.fusion.embedding.axes import compute_axes
    from nigra.fusion.embedding.batch import EmbeddingBatch
    from nigra.fusion.inputs.views import load_wide
    from nigra.tables.store import write_json

    batches = [EmbeddingBatch.load(path) for path in snakemake.input.embeddings]

    result = compute_axes(batches, load_wide(snakemake.input.features))

    result.axes.reset_index().to_parquet(snakemake.output.axes, index=False)
    result.components.reset_index().to_parquet(snakemake.output.components, index=False)
    np.save(snakemake.output.aligned, result.aligned)
    write_json(result.summary, snakemake.output.summary)
