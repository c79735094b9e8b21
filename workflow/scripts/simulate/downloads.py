"""Write the demo's PPMI and PDBP downloads, and their ground truth."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.simulate.download import write_ppmi_download
    from nigra.simulate.pdbp import write_pdbp_download

    output, seed, simulation = snakemake.output, snakemake.params.seed, snakemake.params.simulation
    participant_count, separation = simulation["people"], simulation["separation"]
    write_ppmi_download(
        Path(output.download),
        participant_count,
        simulation["layout"],
        seed,
        separation,
        simulation["other_tests"],
    ).to_parquet(output.truth, index=False)
    write_pdbp_download(
        Path(output.pdbp), participant_count, simulation["pdbp_layout"], seed, separation
    ).to_parquet(output.pdbp_truth, index=False)
