"""Size the trial of the settings, with and without enrichment and prognostic adjustment."""

from typing import TYPE_CHECKING

from nigra.runtime.job import configure_job

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with configure_job(snakemake):
    import pandas as pd

    from nigra.prognosis.inputs.cohort import PrognosisCohort
    from nigra.prognosis.trials.designs import TrialSettings
    from nigra.prognosis.trials.pipeline import plan_trial
    from nigra.tables.store import get_features_or_empty, read_features, read_json, write_json

    inputs, params = snakemake.input, snakemake.params
    preparation, scores_path = read_json(inputs.preparation), inputs.get("scores_table")
    scores = read_features(scores_path, preparation["cohort"]) if scores_path else None
    summary = plan_trial(
        PrognosisCohort.read_files(inputs.participants, inputs.visits, inputs.events),
        TrialSettings(**params.trial),
        forecasts=pd.read_parquet(inputs.forecasts),
        risks=pd.read_parquet(inputs.risks),
        visit_dates=get_features_or_empty("scores", scores),
        fold_count=params.folds,
        seed=params.seed,
    )
    write_json(summary | {"simulated": preparation["simulated"]}, snakemake.output.summary)
