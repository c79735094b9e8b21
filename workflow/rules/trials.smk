rule prognosis_value:
    """Rank the features and prognosis.predictors by what each adds to the clinical baseline."""
    input:
        **PLAN.get_feature_inputs("scores", "assays", "genetics", "dat", "freesurfer"),
        stages_table=rules.features_stages.output.stages,
        milestones_table=rules.features_stages.output.milestones,
        participants=rules.prognosis_prepare.output.participants,
        visits=rules.prognosis_prepare.output.visits,
        events=rules.prognosis_prepare.output.events,
        preparation=rules.prognosis_prepare.output.summary,
    output:
        summary=f"{RESULTS}/prognosis/added_value.json",
        outcomes=f"{RESULTS}/prognosis/work/outcomes.parquet",
        exclusions=f"{RESULTS}/qc/prognosis/added_value_left_out.tsv",
        unused_columns=f"{RESULTS}/qc/prognosis/unused_predictor_columns.tsv",
    log:
        f"{RESULTS}/logs/prognosis_value.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40, "prognosis_value"),
        runtime=RESOURCES.scale_by_size(10, 0.5, "prognosis_value"),
    params:
        code=build_code_param("prognosis/value.py"),
        content=build_content_param("prognosis_value"),
        predictors=wrap_literal_param(SETTINGS["prognosis"]["predictors"]),
        table_settings=build_table_param("prognosis_value"),
        landmark=min(SETTINGS["prognosis"]["landmarks"]),
        horizon=max(SETTINGS["prognosis"]["horizons"]),
    script:
        "../scripts/prognosis/value.py"


rule prognosis_trial:
    """Size the trial of the settings, with and without enrichment and prognostic adjustment."""
    input:
        **PLAN.get_feature_inputs("scores"),
        participants=rules.prognosis_prepare.output.participants,
        visits=rules.prognosis_prepare.output.visits,
        events=rules.prognosis_prepare.output.events,
        preparation=rules.prognosis_prepare.output.summary,
        forecasts=rules.prognosis_fit.output.forecasts,
        risks=rules.prognosis_fit.output.risks,
    output:
        summary=f"{RESULTS}/prognosis/trial.json",
    log:
        f"{RESULTS}/logs/prognosis_trial.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.1),
    params:
        code=build_code_param("prognosis/trial.py"),
        trial=wrap_literal_param(SETTINGS["trial"]),
        folds=SETTINGS["prognosis"]["folds"],
        seed=SETTINGS["seed"],
    script:
        "../scripts/prognosis/trial.py"


rule prognosis_summary:
    """Gather the validation, the ranking of the measurements and the trial sizes."""
    input:
        validation=rules.prognosis_fit.output.summary,
        added_value=rules.prognosis_value.output.summary,
        trial=rules.prognosis_trial.output.summary,
    output:
        summary=f"{RESULTS}/prognosis/summary.json",
    log:
        f"{RESULTS}/logs/prognosis_summary.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500),
        runtime=RESOURCES.scale_by_size(5),
    params:
        code=build_code_param("prognosis/summary.py"),
    script:
        "../scripts/prognosis/summary.py"
