"""Write the demo's scans, their ground truth and the synthetic atlases."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.simulate.images import write_ida_download
    from nigra.simulate.scans.atlases import write_synthetic_atlases

    output, simulation = snakemake.output, snakemake.params.simulation
    truth = write_ida_download(
        Path(output.download),
        simulation["people"],
        snakemake.params.seed,
        simulation["separation"],
        simulation["dat_people"],
        simulation["t1_people"],
    )
    truth.to_parquet(output.truth, index=False)
    write_synthetic_atlases(Path(output.atlases))
