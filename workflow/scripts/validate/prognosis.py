"""Evaluate the risks and forecasts of a saved prognosis model on another cohort."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.core.validation.results import run_validation
    from nigra.prognosis.evaluation.external import validate_model
    from nigra.prognosis.inputs.preparation import FEATURE_TABLES
    from nigra.prognosis.model import SavedPrognosis
    from nigra.tables.reader import read_table
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import read_json

    params, inputs = snakemake.params, snakemake.input
    settings = TableSettings(**params.table_settings)
    run_validation(
        lambda: validate_model(
            SavedPrognosis.load(params.models),
            {name: pd.read_parquet(inputs[f"{name}_table"]) for name in FEATURE_TABLES},
            read_table(params.events, settings=settings) if params.events else None,
            read_json(inputs.imported)["simulated"],
        )
    ).write_files(dict(snakemake.output.items()))
