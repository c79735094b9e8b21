"""Gather the validation, the ranking of the measurements and the trial sizes."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.tables.store import read_results, write_json

    results = read_results(snakemake.input)
    write_json(results.pop("validation") | results, snakemake.output.summary)
