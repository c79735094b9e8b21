"""Write a report page, with its figures and tables."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake) as logger:
    from pathlib import Path

    from nigra.report.publishing import write_report

    params, page_path = snakemake.params, Path(snakemake.output.page)
    write_report(
        snakemake.wildcards["page"],
        dict(snakemake.input.items()),
        page_path.parents[1],
        Path(params.templates),
        cohort_labels=params.cohort_labels,
        code_digest=params.code,
        analyses=params.steps,
        unconfirmed_count=params.unconfirmed_count,
        process_count=snakemake.threads,
    )
    logger.info("open %s", page_path.resolve())
