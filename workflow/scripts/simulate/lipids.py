"""Write the demo's lipid export."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.simulate.lipids import write_cohort_lipids

    simulation = snakemake.params.simulation
    write_cohort_lipids(
        Path(snakemake.output.export),
        simulation["people"],
        snakemake.params.seed,
        simulation["separation"],
    )
