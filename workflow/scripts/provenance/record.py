"""Write a step's run record, and publish its model."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.runtime.model_store import ModelStore
    from nigra.runtime.provenance import complete_step

    params, step = snakemake.params, snakemake.wildcards["step"]
    store = ModelStore(Path(params.results), step, params.model_files, params.models)
    complete_step(params.record, store, params.obsolete, Path(snakemake.output.record))
