"""Register, check and normalize one batch of DaT scans."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.imaging.dat.pipeline import preprocess_batch

    params, output = snakemake.params, snakemake.output
    table = preprocess_batch(
        params.scans,
        Path(params.bids),
        flips=params.flip,
        volumes_path=Path(output.volumes),
        qc_directory=Path(output.qc_images),
    )
    table.assign(batch=int(snakemake.wildcards["batch"])).to_parquet(output.table, index=False)
