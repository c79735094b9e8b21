"""Fit and audit the model that predicts the biotypes and axes of new participants."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.fusion.inputs.views import load_wide
    from nigra.fusion.preprocessing.view_preprocessor import FittedPreprocessors
    from nigra.fusion.training import fit_model
    from nigra.tables.store import read_by_participant, write_json

    result = fit_model(
        FittedPreprocessors.load(snakemake.input.preprocessors),
        load_wide(snakemake.input.features),
        read_by_participant(snakemake.input.biotypes)["biotype"].to_numpy(),
        read_by_participant(snakemake.input.axes).to_numpy(),
    )

    write_json(result.audit, snakemake.output.audit)
    result.model.write_json(snakemake.output.model)
    write_json(result.accuracy, snakemake.output.summary)
