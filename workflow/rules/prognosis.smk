PROGNOSIS = SETTINGS["prognosis"]
# Beside PPMI, progression.visits is not imported.
PROGNOSIS_COHORT = "ppmi" if PLAN.is_set("data.ppmi") else PLAN.discovery_cohort
PROGNOSIS_INPUTS = STEP_INPUTS.get_cohort_inputs("participants", "scores", "items") | {
    "milestones_table": rules.features_stages.output.milestones
}


checkpoint prognosis_prepare:
    """Build the cohort and its event table, and select the targets that have enough outcomes."""
    input:
        build_check_input(lambda wildcards: STEP_INPUTS.validate_target("prognosis")),
        **PROGNOSIS_INPUTS,
    output:
        participants=f"{RESULTS}/prognosis/work/participants.parquet",
        visits=f"{RESULTS}/prognosis/work/visits.parquet",
        events=f"{RESULTS}/prognosis/events.parquet",
        summary=f"{RESULTS}/prognosis/preparation.json",
        exclusions=f"{RESULTS}/qc/prognosis/left_out.tsv",
    log:
        f"{RESULTS}/logs/prognosis_prepare.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 250, "prognosis_prepare"),
        runtime=RESOURCES.scale_by_size(10, 0.2, "prognosis_prepare"),
    params:
        code=build_code_param("prognosis/prepare.py"),
        content=build_content_param("prognosis_prepare"),
        events=wrap_literal_param(PROGNOSIS["events"]),
        table_settings=build_table_param("prognosis_prepare"),
        trusted_columns=wrap_literal_param(SETTINGS["data"]["feature_columns"]),
        cohort=PROGNOSIS_COHORT,
        settings=wrap_literal_param(
            {key: PROGNOSIS[key] for key in ("groups", "scores", "landmarks", "horizons")}
        ),
        results=build_result_names_param("prognosis"),
    script:
        "../scripts/prognosis/prepare.py"


rule prognosis_fit:
    """Cross-validate the risks and forecasts, and save the model."""
    input:
        participants=rules.prognosis_prepare.output.participants,
        visits=rules.prognosis_prepare.output.visits,
        events=rules.prognosis_prepare.output.events,
        preparation=rules.prognosis_prepare.output.summary,
    output:
        model=f"{RESULTS}/prognosis/work/model/prognosis.json",
        audit=PLAN.get_audit_path("prognosis"),
        risks=f"{RESULTS}/prognosis/risks.parquet",
        forecasts=f"{RESULTS}/prognosis/forecasts.parquet",
        summary=f"{RESULTS}/prognosis/validation.json",
    log:
        f"{RESULTS}/logs/prognosis_fit.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 400),
        runtime=RESOURCES.scale_by_size(10, 3),
    params:
        code=build_code_param("prognosis/fit.py"),
        folds=PROGNOSIS["folds"],
    script:
        "../scripts/prognosis/fit.py"


rule predict_prognosis:
    """Predict the participants' risks and scores with a saved model, and write a page for each."""
    input:
        **get_inference_inputs(
            PROGNOSIS_INPUTS | {"stages_table": rules.features_stages.output.stages}
        ),
    output:
        risks=f"{RESULTS}/predict/prognosis_risks.parquet",
        forecasts=f"{RESULTS}/predict/prognosis_forecasts.parquet",
        observed=f"{RESULTS}/predict/prognosis_observed.parquet",
        participants=f"{RESULTS}/predict/prognosis_participants.parquet",
        summary=f"{RESULTS}/predict/prognosis.json",
        exclusions=f"{RESULTS}/qc/predict/prognosis_left_out.tsv",
        # The pages are no output, since Snakemake would delete the user's files beside them.
        index_page=f"{RESULTS}/private/participants.html",
    log:
        f"{RESULTS}/logs/predict_prognosis.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 250, "predict_prognosis"),
        runtime=RESOURCES.scale_by_size(10, 0.5, "predict_prognosis"),
    params:
        code=build_code_param("predict/prognosis.py"),
        content=build_content_param("predict_prognosis"),
        events=wrap_literal_param(PROGNOSIS["events"]),
        table_settings=build_table_param("predict_prognosis"),
        models=build_model_directory_param("prognosis"),
        template_content=hash_templates,
        templates=get_template_directory,
    script:
        "../scripts/predict/prognosis.py"


rule validate_prognosis:
    """Evaluate the risks and forecasts of a saved model against the participants' follow-up."""
    input:
        **get_inference_inputs(PROGNOSIS_INPUTS),
    output:
        summary=f"{RESULTS}/validate/prognosis.json",
        exclusions=f"{RESULTS}/qc/validate/prognosis_left_out.tsv",
    log:
        f"{RESULTS}/logs/validate_prognosis.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 250, "validate_prognosis"),
        runtime=RESOURCES.scale_by_size(10, 0.2, "validate_prognosis"),
    params:
        code=build_code_param("validate/prognosis.py"),
        content=build_content_param("validate_prognosis"),
        events=wrap_literal_param(PROGNOSIS["events"]),
        table_settings=build_table_param("validate_prognosis"),
        models=build_model_directory_param("prognosis"),
    script:
        "../scripts/validate/prognosis.py"
