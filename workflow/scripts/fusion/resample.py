"""Measure the stability of the biotypes and axes in subsamples of the participants."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np
    import pandas as pd

    from nigra.fusion.evaluation.resampling import resample_participants
    from nigra.tables.store import read_by_participant, write_json

    confidence, summary = resample_participants(
        list(np.load(snakemake.input.distances)),
        pd.read_parquet(snakemake.input.stability),
        snakemake.params.update_rule,
        pd.read_parquet(snakemake.input.biotypes),
        read_by_participant(snakemake.input.components).to_numpy(),
        snakemake.params.seed,
    )

    confidence.to_parquet(snakemake.output.confidence, index=False)
    write_json(summary, snakemake.output.summary)
