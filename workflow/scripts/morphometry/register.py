"""Build one subject's template, and register it and its scans to MNI space."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.imaging.t1.atlases.template import ReferenceTemplate
    from nigra.imaging.t1.registration.pipeline import register_subject

    params = snakemake.params
    register_subject(
        params.scans,
        Path(params.bids),
        ReferenceTemplate.load(snakemake.input.template),
        Path(snakemake.output.registration),
        seed=params.seed,
        labeled_heads_directory=Path(params.labeled_heads) if params.labeled_heads else None,
    )
