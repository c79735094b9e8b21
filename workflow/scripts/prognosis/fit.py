"""Cross-validate, fit, audit and save the model of prognosis."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.prognosis.fitting import fit_prognosis
    from nigra.prognosis.inputs.cohort import PrognosisCohort
    from nigra.tables.store import read_json, write_json

    inputs, output = snakemake.input, snakemake.output
    preparation = read_json(inputs.preparation)
    cohort = PrognosisCohort.read_files(inputs.participants, inputs.visits, inputs.events)
    result = fit_prognosis(cohort, preparation, snakemake.params.folds, preparation["simulated"])

    result.model.write_json(output.model)
    write_json(result.audit, output.audit)
    result.risks.to_parquet(output.risks, index=False)
    result.forecasts.to_parquet(output.forecasts, index=False)
    write_json(result.summary, output.summary)
