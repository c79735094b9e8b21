"""Test whether the subtypes are distinct clusters."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.progression.evaluation.cluster_test import evaluate_clusters
    from nigra.progression.model import ProgressionModel
    from nigra.progression.preprocessing.dataset import LongitudinalDataset
    from nigra.tables.store import write_json

    summary = evaluate_clusters(
        LongitudinalDataset.load(snakemake.input.matrix),
        ProgressionModel.read_json(snakemake.input.model).subtype_model,
        snakemake.params.seed,
    )
    write_json(summary, snakemake.output.summary)
