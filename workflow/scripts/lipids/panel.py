"""Run the feature selection on all samples, as the paper does."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.lipids.evaluation.paper_selection import select_on_all_samples
    from nigra.lipids.inputs.dataset import LipidDataset
    from nigra.lipids.selection.selector import SelectionSettings
    from nigra.tables.store import write_json

    params, output = snakemake.params, snakemake.output
    selection = select_on_all_samples(
        LipidDataset.load(snakemake.input.dataset), SelectionSettings(params.seed, **params.method)
    )

    selection.votes.to_parquet(output.votes, index=False)
    selection.importances.to_parquet(output.importances, index=False)
    write_json(selection.signatures, output.summary)
