"""Predict the biotypes and axes of new participants with a saved fusion model."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.fusion.inference import load_model_sources, predict_biotypes
    from nigra.fusion.model import FusionModel
    from nigra.tables.settings import TableSettings

    params, paths = snakemake.params, dict(snakemake.input.items())
    model, settings = FusionModel.load(params.models), TableSettings(**params.table_settings)
    sources = load_model_sources(model, paths, params.cohorts, params.views, settings)

    result = predict_biotypes(model, sources, params.groups)

    result.write_files(dict(snakemake.output.items()), "participants")
