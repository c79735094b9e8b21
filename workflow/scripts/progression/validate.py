"""Cross-validate the ridge predictor."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from nigra.progression.model import ProgressionModel
    from nigra.progression.prediction.validation import cross_validate_ridge
    from nigra.progression.preprocessing.dataset import LongitudinalDataset
    from nigra.tables.store import write_json

    predictions, summary = cross_validate_ridge(
        LongitudinalDataset.load(snakemake.input.matrix),
        ProgressionModel.read_json(snakemake.input.model).subtype_model,
        snakemake.params.seed,
    )
    predictions.to_parquet(snakemake.output.predictions, index=False)
    write_json(summary, snakemake.output.summary)
