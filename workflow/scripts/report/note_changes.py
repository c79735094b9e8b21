"""Count the data that changed since the previous version."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.runtime.change_tracking import track_changes
    from nigra.tables.store import write_json

    inputs, params = snakemake.input, snakemake.params
    summary = track_changes(params.files, inputs.tables, inputs.scans, Path(params.store))
    write_json(summary, snakemake.output.summary)
