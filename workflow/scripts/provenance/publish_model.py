"""Publish one analysis's model in models/, when its file is requested by name."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.runtime.model_store import ModelStore

    params, step = snakemake.params, snakemake.wildcards["step"]
    store = ModelStore(Path(params.results), step, params.model_files, params.models)
    store.publish_shared(params.record)
