"""Merge the grid's stable clusterings into biotypes."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np

    from nigra.fusion.clustering.biotypes import compute_biotypes
    from nigra.fusion.inputs.views import load_wide
    from nigra.fusion.snf.parameter_grid import plan_grid
    from nigra.tables.store import read_json, write_json

    params, output = snakemake.params, snakemake.output
    participant_ids = load_wide(snakemake.input.features).index

    result = compute_biotypes(
        [np.load(path) for path in snakemake.input.labels],
        participant_ids,
        plan_grid(len(participant_ids), params.k, params.mu),
        params.clusters,
        params.seed,
        is_main_grid=not snakemake.wildcards["comparison_directory"],
        search=read_json(path) if (path := snakemake.input.get("search")) else None,
    )

    result.biotypes.to_parquet(output.biotypes, index=False)
    result.stability.to_parquet(output.stability, index=False)
    np.save(output.stable, result.is_stable)
    np.save(output.coassignment, result.coassignment)
    np.save(output.partitions, result.partitions)
    write_json(result.summary, output.summary)
