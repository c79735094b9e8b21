"""Build the longitudinal dataset."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    import pandas as pd

    from nigra.progression.inputs.loader import read_custom_cohort, read_imported_cohort
    from nigra.progression.preprocessing.item_selection import select_requested_items
    from nigra.progression.preprocessing.pipeline import prepare_dataset
    from nigra.runtime.cleanup import remove_files
    from nigra.runtime.pages import remove_pages
    from nigra.tables.columns.unused import tabulate_unused_columns
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import read_json, write_json, write_tsv

    params, inputs, output = snakemake.params, snakemake.input, snakemake.output
    if params.visits:
        settings = TableSettings(**params.table_settings)
        cohort = read_custom_cohort(params.visits, inputs.get("participants_table"), settings)
    else:
        cohort = read_imported_cohort(
            params.cohort,
            inputs.participants_table,
            inputs.items_table,
            inputs.scores_table,
            read_json(inputs.imported)["simulated"],
            params.requested_items or (),
        )
    cohort = select_requested_items(cohort, params.requested_items)
    result = prepare_dataset(cohort, params.months)

    # Every other result is now outdated, and this run may not request it again.
    step_directory = Path(output.summary).parent
    remove_files(params.results, step_directory)
    if result.dataset is None:
        Path(output.matrix).touch()
        remove_pages(step_directory.parent, "progression")
    else:
        result.dataset.save(output.matrix)
    cohort.visits.save(output.visits)
    write_tsv(pd.DataFrame(result.log.flow), output.flow)
    write_tsv(result.log.tabulate_dropped_items(), output.dropped)
    write_tsv(result.log.to_frame(), output.exclusions)
    write_tsv(tabulate_unused_columns(cohort.unused_columns), output.unused_columns)
    write_json(result.summary, output.summary)
