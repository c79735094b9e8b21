"""Collect every saved model's validation."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.core.validation.summary import summarize_validations
    from nigra.tables.store import read_results, write_json

    validations = read_results(dict(snakemake.input.items()))
    summary = summarize_validations(validations, snakemake.params.skip_reasons)
    write_json(summary, snakemake.output.summary)
