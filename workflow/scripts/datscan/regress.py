"""Regress one outcome on the latent variables and on the baselines."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.datscan.inputs.cross_fitting import HALVES
    from nigra.datscan.regression.evaluation import regress_outcome
    from nigra.tables.store import read_json

    inputs, output = snakemake.input, snakemake.output
    result = regress_outcome(
        snakemake.wildcards["outcome"],
        dict(zip(HALVES, map(pd.read_parquet, inputs.latents), strict=True)),
        read_json(inputs.training),
        pd.read_parquet(inputs.ratios),
        pd.read_parquet(inputs.cohort),
        snakemake.params.seed,
    )

    result.save(output.summary, output.predictions, output.predictor)
