"""Score the stacked classifier over its outer folds."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np
    import pandas as pd

    from nigra.progression.model import ProgressionModel
    from nigra.progression.prediction.feature_panels import select_panels
    from nigra.progression.prediction.stacking_validation import score_stack
    from nigra.progression.preprocessing.dataset import LongitudinalDataset
    from nigra.tables.store import write_json

    summary = score_stack(
        LongitudinalDataset.load(snakemake.input.matrix),
        ProgressionModel.read_json(snakemake.input.model).subtype_model,
        select_panels(pd.read_parquet(snakemake.input.panels)),
        [dict(np.load(path)) for path in snakemake.input.folds],
        snakemake.params.seed,
    )
    write_json(summary, snakemake.output.summary)
