"""Search the coarse lattice for one batch of the comparisons."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.fusion.search.comparison_lattices import run_comparison_batch
    from nigra.tables.store import read_json

    table = run_comparison_batch(
        pd.read_parquet(snakemake.input.prepared),
        pd.read_parquet(snakemake.input.auxiliary),
        read_json(snakemake.input.summary),
        snakemake.params.settings,
        snakemake.params.seed,
        int(snakemake.wildcards["batch"]),
        snakemake.params.batches,
    )

    table.to_parquet(snakemake.output.table, index=False)
