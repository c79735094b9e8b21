"""Validate a saved lipid model on new samples."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.core.validation.results import run_validation
    from nigra.lipids.evaluation.external_validation import validate_lipids
    from nigra.lipids.model import LipidModel
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import read_json

    run_validation(
        lambda: validate_lipids(
            LipidModel.load(snakemake.params.models),
            pd.read_parquet(snakemake.input.lipids),
            pd.read_parquet(snakemake.input.clinical),
            TableSettings(**snakemake.params.table_settings),
            read_json(snakemake.input.imported)["simulated"],
        )
    ).write_files(dict(snakemake.output.items()))
