"""Tune, fit and apply the stacked classifier in one outer fold."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np
    import pandas as pd

    from nigra.progression.model import ProgressionModel
    from nigra.progression.prediction.feature_panels import select_panels
    from nigra.progression.prediction.stacking_validation import evaluate_stack_fold
    from nigra.progression.preprocessing.dataset import LongitudinalDataset

    results = evaluate_stack_fold(
        LongitudinalDataset.load(snakemake.input.matrix),
        ProgressionModel.read_json(snakemake.input.model).subtype_model,
        select_panels(pd.read_parquet(snakemake.input.panels)),
        int(snakemake.wildcards["fold"]),
        snakemake.params.seed,
    )
    np.savez(snakemake.output.results, allow_pickle=False, **dict(results))
