"""Write the private page of interactive plots."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.report.interactive import build_explorer
    from nigra.report.loader import load_report_inputs

    inputs = load_report_inputs(dict(snakemake.input.items()))
    page = build_explorer(inputs, Path(snakemake.params.templates))
    Path(snakemake.output.page).write_text(page, encoding="utf-8")
