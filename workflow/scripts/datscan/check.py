"""Summarize the QC of the DaT scans, and decide whether enough of them pass."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    import pandas as pd

    from nigra.datscan.inputs.qc_summary import remove_stale_qc_images, summarize_qc
    from nigra.runtime.cleanup import remove_files
    from nigra.runtime.pages import list_page_exports, remove_exports
    from nigra.tables.store import write_json, write_tsv

    table_paths, output = snakemake.input.tables, snakemake.output
    result = summarize_qc(pd.concat(map(pd.read_parquet, table_paths), ignore_index=True))

    result.passed_scans.to_parquet(output.scans, index=False)
    write_tsv(result.table, output.qc_table)
    write_json(result.summary, output.summary)
    batch_names = {Path(path).stem for path in table_paths}
    remove_stale_qc_images(Path(output.qc_table).with_name("pictures"), batch_names)
    if result.skip_reason:
        remove_files(snakemake.params.results)
        remove_exports(list_page_exports(Path(output.summary).parents[1], "datscan"))
