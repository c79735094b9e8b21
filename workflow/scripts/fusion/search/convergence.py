"""Compare the biotypes and axes of a lattice with those of the next coarser one."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np

    from nigra.fusion.inputs.views import load_wide
    from nigra.fusion.search.batch import LatticeBatch
    from nigra.fusion.search.convergence import assess_convergence
    from nigra.fusion.snf.parameter_grid import plan_grid
    from nigra.tables.store import read_json, write_json

    params, output = snakemake.params, snakemake.output
    features = load_wide(snakemake.input.features)

    result, search = assess_convergence(
        [LatticeBatch.load(path) for path in snakemake.input.batches],
        plan_grid(len(features), params.k, params.mu),
        int(snakemake.wildcards["size"]),
        read_json(path) if (path := snakemake.input.get("search")) else None,
        features,
        params.seed,
    )

    np.save(output.labels, result.labels)
    result.embeddings.save(output.embeddings)
    write_json(search, output.search)
