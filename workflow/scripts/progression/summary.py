"""Collect the headline figures."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.progression.summary import build_summary
    from nigra.tables.store import read_json, write_json

    inputs = snakemake.input
    replication_path = inputs.get("replication")
    summary = build_summary(
        read_json(inputs.space),
        read_json(inputs.prediction),
        read_json(inputs.evidence),
        read_json(replication_path) if replication_path else None,
    )
    write_json(summary, snakemake.output.summary)
