"""Characterize the biotypes and the axes."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np
    import pandas as pd

    from nigra.fusion.evaluation.profiling import profile_biotypes
    from nigra.fusion.inputs.feature_tables import FEATURE_TABLE_NAMES, read_feature_tables
    from nigra.fusion.inputs.views import load_wide
    from nigra.tables.reader import read_table
    from nigra.tables.settings import TableSettings
    from nigra.tables.store import read_by_participant, write_json, write_tsv

    params, paths, output = snakemake.params, dict(snakemake.input.items()), snakemake.output
    feature_files = {name: paths.get(f"{name}_table") for name in FEATURE_TABLE_NAMES}
    settings = TableSettings(**params.table_settings)

    result = profile_biotypes(
        load_wide(paths["features"]),
        read_by_participant(paths["biotypes"])["biotype"],
        read_by_participant(paths["components"]),
        coassignment=np.load(paths["coassignment"]),
        marker_table=read_table(params.markers, settings=settings) if params.markers else None,
        scan_markers=pd.read_parquet(paths["scan_markers"]),
        cohort_tables=read_feature_tables(feature_files, params.cohorts),
        seed=params.seed,
        view_table=pd.read_parquet(paths["view_table"]),
    )

    result.profiles.to_parquet(output.profiles, index=False)
    result.contrasts.to_parquet(output.contrasts, index=False)
    result.loadings.to_parquet(output.loadings, index=False)
    result.markers.to_parquet(output.markers)
    write_tsv(result.unused_columns, output.unused_columns)
    write_json(result.summary, output.summary)
