"""Test clusters against a continuum."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.fusion.evaluation.cluster_test import run_cluster_test
    from nigra.fusion.inputs.views import load_wide
    from nigra.tables.store import write_json

    summary = run_cluster_test(
        load_wide(snakemake.input.features),
        pd.read_parquet(snakemake.input.unadjusted),
        snakemake.params.seed,
    )

    write_json(summary, snakemake.output.summary)
