rule validate_progression:
    """Evaluate the subtypes and trajectories that a saved model predicts from baseline."""
    input:
        build_inference_input(get_visit_inputs),
        sentinel=STATE_SENTINEL,
    output:
        summary=f"{RESULTS}/validate/progression.json",
        exclusions=f"{RESULTS}/qc/validate/progression_left_out.tsv",
    log:
        f"{RESULTS}/logs/validate_progression.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(2000, 250, "validate_progression"),
        runtime=RESOURCES.scale_by_size(10, 0.2, "validate_progression"),
    params:
        code=build_code_param("validate/progression.py"),
        content=build_content_param("validate_progression"),
        visits=wrap_literal_param(PROGRESSION["visits"]),
        table_settings=build_table_param("validate_progression"),
        models=build_model_directory_param("progression"),
        cohorts=PLAN.item_cohorts,
    script:
        "../scripts/validate/progression.py"


rule validate_fusion:
    """Evaluate the agreement between views under a saved fusion model."""
    input:
        build_inference_input(get_view_inputs),
        sentinel=STATE_SENTINEL,
    output:
        summary=f"{RESULTS}/validate/fusion.json",
        exclusions=f"{RESULTS}/qc/validate/fusion_left_out.tsv",
    log:
        f"{RESULTS}/logs/validate_fusion.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(3000, 40, "validate_fusion"),
        runtime=RESOURCES.scale_by_size(10, 0.2, "validate_fusion"),
    params:
        code=build_code_param("validate/fusion.py"),
        content=build_content_param("validate_fusion"),
        views=wrap_literal_param(FUSION["views"]),
        table_settings=build_table_param("validate_fusion"),
        groups=wrap_literal_param(FUSION["groups"]),
        models=build_model_directory_param("fusion"),
        cohorts=PLAN.fusion_cohorts,
    script:
        "../scripts/validate/fusion.py"


rule validate_lipids:
    """Evaluate a saved lipid model against the samples' outcomes."""
    input:
        lipids=rules.predict_import_lipids.output.lipids,
        clinical=rules.predict_import_lipids.output.clinical,
        imported=rules.predict_import_lipids.output.summary,
    output:
        summary=f"{RESULTS}/validate/lipids.json",
        exclusions=f"{RESULTS}/qc/validate/lipids_left_out.tsv",
    log:
        f"{RESULTS}/logs/validate_lipids.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("validate/lipids.py"),
        table_settings=build_table_param("import_lipids"),
        content=build_content_param("validate_lipids"),
        models=build_model_directory_param("lipids"),
    script:
        "../scripts/validate/lipids.py"


rule validate_datscan:
    """Evaluate a saved DaT model against the scores near each scan."""
    input:
        unpack(get_prepared_scans),
        **get_inference_inputs(STEP_INPUTS.get_cohort_inputs("participants", "scores")),
        converted=rules.convert_images.output.summary,
    output:
        summary=f"{RESULTS}/validate/datscan.json",
        exclusions=f"{RESULTS}/qc/validate/datscan_left_out.tsv",
    log:
        f"{RESULTS}/logs/validate_datscan.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_dat_scans(4000, 8),
        runtime=RESOURCES.scale_by_dat_scans(10, 0.02),
    params:
        code=build_code_param("validate/datscan.py"),
        content=build_content_param("validate_datscan"),
        models=build_model_directory_param("datscan"),
        volumes=VOLUME_DIRECTORY,
        max_gap_days=IMAGES["max_gap_days"],
    script:
        "../scripts/validate/datscan.py"


rule validate_summary:
    """Collect the validations, and the reasons why the other saved models have none."""
    input:
        unpack(lambda wildcards: STEP_INPUTS.get_validations()),
    output:
        summary=f"{RESULTS}/validate/summary.json",
    log:
        f"{RESULTS}/logs/validate_summary.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500),
        runtime=RESOURCES.scale_by_size(5),
    params:
        code=build_code_param("validate/summary.py"),
        skip_reasons=lambda wildcards: INFERENCE.describe_models_without_data(),
    script:
        "../scripts/validate/summary.py"
