"""Predict the scores of new DaT scans with a saved model."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.datscan.inference import predict_prepared_scans
    from nigra.datscan.model import DatScanModel
    from nigra.tables.store import read_json

    result = predict_prepared_scans(
        DatScanModel.load(snakemake.params.models),
        pd.concat(map(pd.read_parquet, snakemake.input.tables), ignore_index=True),
        snakemake.params.volumes,
        read_json(snakemake.input.converted)["simulated"],
        snakemake.threads,
    )

    result.write_files(dict(snakemake.output.items()), "scans")
