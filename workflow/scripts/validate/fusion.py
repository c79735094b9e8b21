"""Validate a saved fusion model on new participants."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.core.validation.results import ModelValidation, run_validation
    from nigra.fusion.evaluation.external_validation import validate_fusion
    from nigra.fusion.inference import apply_model, build_model_inputs, load_model_sources
    from nigra.fusion.model import FusionModel
    from nigra.tables.settings import TableSettings

    params, paths = snakemake.params, dict(snakemake.input.items())

    def validate_model() -> ModelValidation:
        model, settings = FusionModel.load(params.models), TableSettings(**params.table_settings)
        sources = load_model_sources(model, paths, params.cohorts, params.views, settings)
        inputs = build_model_inputs(model, sources, params.groups)
        return validate_fusion(model, apply_model(model, inputs))

    run_validation(validate_model).write_files(dict(snakemake.output.items()))
