"""Compute the distance matrices once, for all jobs of a grid."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np
    import pandas as pd

    from nigra.fusion.inputs.views import save_wide
    from nigra.fusion.snf.grid_inputs import build_grid_inputs
    from nigra.tables.store import read_json

    features, distances = build_grid_inputs(
        pd.read_parquet(snakemake.input.prepared),
        pd.read_parquet(snakemake.input.auxiliary),
        read_json(snakemake.input.summary),
        snakemake.params.spec,
    )

    save_wide(features, snakemake.output.features)
    np.save(snakemake.output.distances, distances)
