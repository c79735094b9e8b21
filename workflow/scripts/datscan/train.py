"""Train one variational autoencoder on one half of the participants."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import json
    from pathlib import Path

    import numpy as np
    import pandas as pd

    from nigra.datscan.inputs.cross_fitting import get_half_mask
    from nigra.datscan.inputs.volumes import open_volumes
    from nigra.datscan.vae.training import Checkpoint, TrainingSettings, fit_autoencoder

    params, output = snakemake.params, snakemake.output
    scans = pd.read_parquet(snakemake.input.scans)
    settings = TrainingSettings(params.seed, params.model, **params.overrides)
    checkpoint_key = repr([settings.architecture, params.scans, params.seed, params.code])
    checkpoint = Checkpoint(Path(output.weights).with_suffix(".checkpoint"), checkpoint_key)
    weights, record = fit_autoencoder(
        open_volumes(params.volumes, scans["batch"], scans["row"]),
        get_half_mask(scans["participant"], snakemake.wildcards["half"]),
        int(snakemake.wildcards["size"]),
        settings,
        snakemake.threads,
        snakemake.resources["gpu"],
        checkpoint,
    )

    np.savez(output.weights, allow_pickle=False, **weights)
    Path(output.record).write_text(json.dumps(record))
    checkpoint.delete_file()
