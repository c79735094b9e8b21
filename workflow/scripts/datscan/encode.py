"""Compute every scan's latent means and principal component scores."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import numpy as np
    import pandas as pd

    from nigra.datscan.inputs.cross_fitting import HALVES
    from nigra.datscan.inputs.volumes import open_volumes
    from nigra.datscan.regression.feature_spaces import encode_scans
    from nigra.tables.store import read_json, write_json

    inputs, output = snakemake.input, snakemake.output
    scans = pd.read_parquet(inputs.scans)
    volumes = open_volumes(snakemake.params.volumes, scans["batch"], scans["row"])
    trainings = {
        half: [
            (np.load(weights_path), read_json(record_path))
            for weights_path, record_path in zip(
                inputs[f"{half}_weights"], inputs[f"{half}_records"], strict=True
            )
        ]
        for half in HALVES
    }
    encoded = encode_scans(scans, volumes, trainings, snakemake.threads)

    for half, path in zip(HALVES, [output.latents, output.second_latents], strict=True):
        encoded.latents[half].to_parquet(path, index=False)
    write_json(encoded.records, output.summary)
