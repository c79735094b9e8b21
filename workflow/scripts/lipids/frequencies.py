"""Test the lipids' selection frequencies against the permutations."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.lipids.evaluation.batch_io import load_batches
    from nigra.lipids.evaluation.selection_frequency import compute_selection_frequencies
    from nigra.lipids.inputs.dataset import LipidDataset
    from nigra.tables.store import write_json

    dataset = LipidDataset.load(snakemake.input.dataset)
    outcomes = dataset.outcome_names.tolist()
    table, summary = compute_selection_frequencies(
        dataset,
        load_batches(snakemake.input.splits, outcomes),
        load_batches(snakemake.input.permutations, outcomes),
    )

    table.to_parquet(snakemake.output.table, index=False)
    write_json(summary, snakemake.output.summary)
