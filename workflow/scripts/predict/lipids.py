"""Predict the scores of new lipid samples with a saved model."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.lipids.inference import predict_samples
    from nigra.lipids.model import LipidModel
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import read_json

    result = predict_samples(
        LipidModel.load(snakemake.params.models),
        pd.read_parquet(snakemake.input.lipids),
        pd.read_parquet(snakemake.input.clinical),
        TableSettings(**snakemake.params.table_settings),
        read_json(snakemake.input.imported)["simulated"],
    )

    result.write_files(dict(snakemake.output.items()), "samples")
