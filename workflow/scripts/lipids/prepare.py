"""Select the samples, species, outcomes and covariates of the lipid analysis."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.lipids.inputs.dataset import prepare_dataset
    from nigra.tables.columns.unused import tabulate_unused_columns
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import read_json, write_json, write_tsv

    inputs, output = snakemake.input, snakemake.output
    dataset, summary, exclusions = prepare_dataset(
        pd.read_parquet(inputs.lipids),
        pd.read_parquet(inputs.clinical),
        read_json(inputs.imported),
        snakemake.params.requested_columns,
        TableSettings(**snakemake.params.table_settings),
    )

    dataset.save(output.dataset)
    write_json(summary, output.summary)
    write_tsv(exclusions, output.exclusions)
    write_tsv(tabulate_unused_columns(summary["unused_columns"]), output.unused_columns)
