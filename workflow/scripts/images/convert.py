"""Convert the new series of the image download, and list every series."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.imaging.conversion.pipeline import convert_download
    from nigra.tables.store import write_json, write_tsv

    params, output = snakemake.params, snakemake.output
    result = convert_download(
        Path(params.images),
        Path(output.series).parent,
        Path(output.scans).parent,
        settings=params.settings,
        code_version=params.code[:16],
        thread_count=snakemake.threads,
    )
    write_tsv(result.series, output.series)
    write_json({"scans": result.scans}, output.scans)
    write_json(result.summary, output.summary)
