"""Build the cohort and its event table, and plan what can be predicted."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake) as logger:
    from pathlib import Path

    from nigra.prognosis.inputs.preparation import FEATURE_TABLES, prepare_cohort
    from nigra.runtime.cleanup import remove_files
    from nigra.runtime.pages import (
        INDEX,
        format_report_path,
        list_page_exports,
        list_pages,
        remove_exports,
    )
    from nigra.tables.reader import read_table
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import read_features, read_json, write_json, write_tsv

    params, inputs, output = snakemake.params, snakemake.input, snakemake.output
    settings = TableSettings(**params.table_settings)
    result = prepare_cohort(
        {name: read_features(inputs[f"{name}_table"], params.cohort) for name in FEATURE_TABLES},
        read_table(params.events, settings=settings) if params.events else None,
        params.settings,
        params.trusted_columns,
    )
    for note in result.summary["notes"]:
        logger.warning(note)

    # Every other result is now outdated, and this run may not request it again.
    step_directory = Path(output.summary).parent
    remove_files(params.results, step_directory)
    if result.summary["obstacle"]:
        # The index's explorer shows no prognosis, and its job does not wait for this checkpoint.
        results_directory = step_directory.parent
        remove_exports(list_page_exports(results_directory, "prognosis"))
        remove_files(list_pages(results_directory, "prognosis"))
        remove_files([format_report_path(INDEX)], results_directory)
    result.cohort.write_files(output.participants, output.visits, output.events)
    write_tsv(result.log.to_frame(), output.exclusions)
    origin = {"cohort": params.cohort, "simulated": read_json(inputs.imported)["simulated"]}
    write_json(result.summary | origin, output.summary)
