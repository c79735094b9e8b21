"""Predict the subtypes and trajectories of new patients with a saved model."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.progression.external.sources import load_model_cohorts
    from nigra.progression.inference import predict_cohorts
    from nigra.progression.model import ProgressionModel
    from nigra.tables.settings import TableSettings

    params, paths = snakemake.params, dict(snakemake.input.items())
    model, settings = ProgressionModel.load(params.models), TableSettings(**params.table_settings)
    cohorts = load_model_cohorts(model, paths, params.cohorts, params.visits, settings)
    predict_cohorts(cohorts, model).write_files(dict(snakemake.output.items()), "participants")
