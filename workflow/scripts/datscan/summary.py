"""Combine the outcomes' results, decode the latent traversal, and save the model."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    from pathlib import Path

    import numpy as np
    import pandas as pd

    from nigra.datscan.reference import build_reference
    from nigra.datscan.regression.evaluation import OutcomeResult
    from nigra.datscan.summary import summarize_outcomes
    from nigra.tables.store import read_json, write_json

    inputs, output = snakemake.input, snakemake.output
    paths = zip(inputs.summaries, inputs.predictions, inputs.predictors, strict=True)
    outcome_results = [OutcomeResult.load(*outcome_paths) for outcome_paths in paths]
    results = summarize_outcomes(
        dict(zip(snakemake.params.outcomes, outcome_results, strict=True)),
        [np.load(path) for path in inputs.weights],
        read_json(inputs.training),
        pd.read_parquet(inputs.latents),
        read_json(inputs.matching)["simulated"],
        build_reference(
            pd.read_parquet(inputs.cohort),
            pd.read_parquet(inputs.ratios),
            snakemake.params.outcomes,
        ),
    )

    write_json(results.summary, output.summary)
    write_json(results.details, output.details)
    results.predictions.to_parquet(output.predictions, index=False)
    np.save(output.traversal, results.traversal)
    results.model.save(Path(output.model).parent)
    write_json({"problem": results.disclosure_problem}, output.audit)
