"""Score the cross-validation, and save the model."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.lipids.evaluation.batch_io import load_batches
    from nigra.lipids.inputs.dataset import LipidDataset
    from nigra.lipids.selection.selector import SelectionSettings
    from nigra.lipids.summary import summarize_splits
    from nigra.tables.store import read_json, write_json

    inputs, output, params = snakemake.input, snakemake.output, snakemake.params
    dataset = LipidDataset.load(inputs.dataset)
    results = summarize_splits(
        dataset,
        read_json(inputs.preparation),
        load_batches(inputs.splits, dataset.outcome_names.tolist()),
        SelectionSettings(params.seed, **params.method),
        pd.read_parquet(inputs.lipids, columns=["sample", "participant"]),
    )

    write_json(results.summary, output.summary)
    results.predictions.to_parquet(output.predictions, index=False)
    results.model.write_json(output.model)
    write_json(results.audit, output.audit)
