"""Run one batch of the Monte Carlo cross-validation splits."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.lipids.evaluation.batch_io import save_batch
    from nigra.lipids.evaluation.cross_validation import run_splits
    from nigra.lipids.inputs.dataset import LipidDataset
    from nigra.lipids.selection.selector import SelectionSettings

    params = snakemake.params
    indices = range(int(snakemake.wildcards["batch"]), params.splits, params.batches)
    results = run_splits(
        LipidDataset.load(snakemake.input.dataset),
        pd.read_parquet(snakemake.input.importances),
        SelectionSettings(params.seed, **params.method),
        indices,
    )

    save_batch(results, indices, snakemake.output.results)
