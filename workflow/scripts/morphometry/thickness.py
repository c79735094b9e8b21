"""Segment and check one subject's scans, and compute the thickness maps of those that pass."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    from nigra.imaging.t1.atlases.template import ReferenceTemplate
    from nigra.imaging.t1.segmentation.pipeline import segment_subject

    segment_subject(
        Path(snakemake.input.registration),
        ReferenceTemplate.load(snakemake.input.template),
        Path(snakemake.output.maps),
        Path(snakemake.output.qc_images),
        thickness_method=snakemake.params.method,
    )
