"""Fit, audit and save the model, and describe its training cohort."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.exceptions import InsufficientDataError
    from nigra.progression.fitting import fit_and_audit
    from nigra.progression.preprocessing.dataset import LongitudinalDataset
    from nigra.tables.store import read_json, write_json

    output, preparation = snakemake.output, read_json(snakemake.input.preparation)
    if skip_reason := preparation["obstacle"]:
        raise InsufficientDataError(skip_reason)
    dataset = LongitudinalDataset.load(snakemake.input.matrix)
    participants_path = snakemake.input.get("participants_table")
    participants = pd.read_parquet(participants_path) if participants_path else None
    result = fit_and_audit(
        dataset, snakemake.params.anchors, preparation["simulated"], participants
    )

    result.full_model.write_json(output.model)
    result.saved_model.write_json(output.saved_model)
    write_json(result.audit, output.audit)
    for name, table in result.tables.items():
        table.to_parquet(output[name], index=False)
    write_json(result.summary, output.summary)
