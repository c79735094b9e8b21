"""Rank the features and prognosis.predictors by what each adds to the clinical baseline."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.exceptions import InsufficientDataError
    from nigra.prognosis.added_value.pipeline import analyze_added_value
    from nigra.prognosis.inputs.cohort import PrognosisCohort
    from nigra.tables.reader import read_table
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import read_features, read_json, write_json, write_tsv

    inputs, output, params = snakemake.input, snakemake.output, snakemake.params
    preparation = read_json(inputs.preparation)
    if preparation["obstacle"]:
        raise InsufficientDataError(preparation["obstacle"])
    settings = TableSettings(**params.table_settings)
    result = analyze_added_value(
        PrognosisCohort.read_files(inputs.participants, inputs.visits, inputs.events),
        {
            name.removesuffix("_table"): read_features(path, preparation["cohort"])
            for name, path in inputs.items()
            if name.endswith("_table")
        },
        {name: read_table(path, settings=settings) for name, path in params.predictors.items()},
        scores=preparation["scores"],
        landmark=params.landmark,
        horizon=params.horizon,
    )
    result.dataset.table.to_parquet(output.outcomes)
    write_tsv(result.exclusions, output.exclusions)
    write_tsv(result.unused_columns, output.unused_columns)
    write_json(result.summary | {"simulated": preparation["simulated"]}, output.summary)
