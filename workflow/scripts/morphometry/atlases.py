"""Download or locate the atlases, and resample them onto the working grid."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    import numpy as np

    from nigra.imaging.t1.ants_process import ensure_environment
    from nigra.imaging.t1.atlases.pipeline import prepare_atlases
    from nigra.tables.store import write_json

    params, output = snakemake.params, snakemake.output
    result = prepare_atlases(
        Path(params.atlas_directory) if params.atlas_directory else None,
        Path(params.downloads),
        voxel_mm=params.voxel_mm,
        nucleus_atlas_type=params.nuclei,
    )
    if params.needs_ants:
        # This rule runs locally: a cluster's compute nodes often have no network.
        ensure_environment()
    np.savez_compressed(output.template, allow_pickle=False, **result.template_arrays)
    np.savez_compressed(output.regions, allow_pickle=False, **result.region_arrays)
    np.save(output.map_slices, result.map_slices, allow_pickle=False)
    write_json(result.summary, output.summary)
