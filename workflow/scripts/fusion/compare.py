"""Compare the biotypes with those of other views, settings and methods."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.fusion.evaluation.comparison_plan import index_by_directory, plan_comparisons
    from nigra.fusion.evaluation.comparisons import (
        GridResults,
        compare_biotypes,
        split_lattice_results,
    )
    from nigra.fusion.inputs.views import load_wide
    from nigra.fusion.search.plan import COMPARISON_LATTICE_SIZE
    from nigra.fusion.snf.parameter_grid import plan_grid
    from nigra.tables.store import read_by_participant, read_json, write_json

    params, paths = snakemake.params, snakemake.input
    preparation = read_json(paths.preparation)
    plan = plan_comparisons(preparation, params.distance) if params.comparisons else []
    features, lattice = load_wide(paths.features), None
    if lattice_paths := paths.get("lattices"):
        biotypes, components = split_lattice_results(map(pd.read_parquet, lattice_paths))
        grid = plan_grid(len(features), params.k, params.mu)
        lattice = grid.select_lattice(COMPARISON_LATTICE_SIZE)
    else:
        biotypes = {
            directory: read_by_participant(path)["biotype"]
            for directory, path in index_by_directory(plan, paths.biotypes).items()
        }
        components = {
            directory: read_by_participant(path)
            for directory, path in index_by_directory(plan, paths.components).items()
        }
    results = GridResults(
        features,
        pd.read_parquet(paths.auxiliary),
        read_by_participant(paths.main_biotypes)["biotype"],
        biotypes,
        components,
        pd.read_parquet(paths.markers),
    )

    labels, summary = compare_biotypes(plan, results, preparation["scales"], params.seed, lattice)

    labels.to_parquet(snakemake.output.labels, index=False)
    write_json(summary, snakemake.output.summary)
