"""Estimate and predict progression rates."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.progression.inputs.visits import Visits
    from nigra.progression.model import ProgressionModel
    from nigra.progression.rates.rate_analysis import analyze_rates
    from nigra.tables.store import write_json

    rates, summary = analyze_rates(
        Visits.load(snakemake.input.visits),
        ProgressionModel.read_json(snakemake.input.model),
        snakemake.params.seed,
    )
    rates.to_parquet(snakemake.output.rates, index=False)
    write_json(summary, snakemake.output.summary)
