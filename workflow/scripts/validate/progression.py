"""Validate a saved progression model on new patients."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.core.validation.results import ModelValidation, run_validation
    from nigra.progression.external.sources import load_model_cohorts
    from nigra.progression.external.validation import validate_cohorts
    from nigra.progression.model import ProgressionModel
    from nigra.tables.settings import TableSettings

    params, paths = snakemake.params, dict(snakemake.input.items())

    def validate_model() -> ModelValidation:
        model = ProgressionModel.load(params.models)
        settings = TableSettings(**params.table_settings)
        cohorts = load_model_cohorts(model, paths, params.cohorts, params.visits, settings)
        path = paths.get("participants_table")
        return validate_cohorts(model, cohorts, pd.read_parquet(path) if path else None)

    run_validation(validate_model).write_files(dict(snakemake.output.items()))
