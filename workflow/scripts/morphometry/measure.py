"""Measure one subject's scans in the atlases."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import json
    from pathlib import Path

    from nigra.imaging.t1.atlases.template import ReferenceTemplate
    from nigra.imaging.t1.measurements import load_atlases, measure_subject

    inputs = snakemake.input
    records = measure_subject(
        Path(inputs.registration),
        Path(inputs.maps),
        load_atlases(Path(inputs.regions)),
        ReferenceTemplate.load(inputs.template),
        volume_method=snakemake.params.volume_method,
    )
    Path(snakemake.output.features).write_text(json.dumps(records))
