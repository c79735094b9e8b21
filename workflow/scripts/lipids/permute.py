"""Run one batch of the permutations."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.lipids.evaluation.batch_io import save_batch
    from nigra.lipids.evaluation.permutations import PERMUTATION_COUNT, run_permutations
    from nigra.lipids.inputs.dataset import LipidDataset
    from nigra.lipids.selection.selector import SelectionSettings

    params = snakemake.params
    indices = range(int(snakemake.wildcards["batch"]), PERMUTATION_COUNT, params.batches)
    results = run_permutations(
        LipidDataset.load(snakemake.input.dataset),
        SelectionSettings(params.seed, **params.method),
        indices,
        params.splits,
    )

    save_batch(results, indices, snakemake.output.results)
