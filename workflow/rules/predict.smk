# The targets predict and validate import into results/inference/, which leaves the feature tables
# of a training run in the same directory as they are.
INFERENCE = STEP_INPUTS.inference


use rule import_cohorts as predict_import_cohorts with:
    output:
        **INFERENCE.redirect_outputs(rules.import_cohorts.output),
    log:
        f"{RESULTS}/logs/predict_import_cohorts.log",


use rule import_lipids as predict_import_lipids with:
    input:
        build_inference_input(get_lipid_import_inputs),
        sentinel=STATE_SENTINEL,
    output:
        **INFERENCE.redirect_outputs(rules.import_lipids.output),
    log:
        f"{RESULTS}/logs/predict_import_lipids.log",


use rule features_stages as predict_features_stages with:
    input:
        **INFERENCE.redirect_inputs(rules.features_stages.input),
    output:
        **INFERENCE.redirect_outputs(rules.features_stages.output),
    log:
        f"{RESULTS}/logs/predict_features_stages.log",


rule predict_progression:
    """Predict the subtypes and trajectories of the participants with a saved model."""
    input:
        build_inference_input(get_visit_inputs),
        sentinel=STATE_SENTINEL,
    output:
        subtypes=f"{RESULTS}/predict/progression_subtypes.parquet",
        forecast=f"{RESULTS}/predict/progression_forecast.parquet",
        summary=f"{RESULTS}/predict/progression.json",
        exclusions=f"{RESULTS}/qc/predict/progression_left_out.tsv",
    log:
        f"{RESULTS}/logs/predict_progression.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(2000, 250, "predict_progression"),
        runtime=RESOURCES.scale_by_size(10, 0.2, "predict_progression"),
    params:
        code=build_code_param("predict/progression.py"),
        content=build_content_param("predict_progression"),
        visits=wrap_literal_param(PROGRESSION["visits"]),
        table_settings=build_table_param("predict_progression"),
        models=build_model_directory_param("progression"),
        cohorts=PLAN.item_cohorts,
    script:
        "../scripts/predict/progression.py"


rule predict_fusion:
    """Predict the biotypes and axes of the participants with a saved model."""
    input:
        build_inference_input(get_view_inputs),
        sentinel=STATE_SENTINEL,
    output:
        biotypes=f"{RESULTS}/predict/fusion_biotypes.parquet",
        summary=f"{RESULTS}/predict/fusion.json",
        exclusions=f"{RESULTS}/qc/predict/fusion_left_out.tsv",
    log:
        f"{RESULTS}/logs/predict_fusion.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(3000, 40, "predict_fusion"),
        runtime=RESOURCES.scale_by_size(10, 0.2, "predict_fusion"),
    params:
        code=build_code_param("predict/fusion.py"),
        content=build_content_param("predict_fusion"),
        views=wrap_literal_param(FUSION["views"]),
        table_settings=build_table_param("predict_fusion"),
        groups=wrap_literal_param(FUSION["groups"]),
        models=build_model_directory_param("fusion"),
        cohorts=PLAN.fusion_cohorts,
    script:
        "../scripts/predict/fusion.py"


rule predict_lipids:
    """Predict the outcomes of the lipid samples with a saved model."""
    input:
        lipids=rules.predict_import_lipids.output.lipids,
        clinical=rules.predict_import_lipids.output.clinical,
        imported=rules.predict_import_lipids.output.summary,
    output:
        scores=f"{RESULTS}/predict/lipid_scores.parquet",
        summary=f"{RESULTS}/predict/lipids.json",
        exclusions=f"{RESULTS}/qc/predict/lipids_left_out.tsv",
    log:
        f"{RESULTS}/logs/predict_lipids.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("predict/lipids.py"),
        table_settings=build_table_param("import_lipids"),
        content=build_content_param("predict_lipids"),
        models=build_model_directory_param("lipids"),
    script:
        "../scripts/predict/lipids.py"


rule predict_datscan:
    """Predict the outcomes of the DaT scans with saved encoders and regressors."""
    input:
        unpack(get_prepared_scans),
        converted=rules.convert_images.output.summary,
    output:
        scores=f"{RESULTS}/predict/datscan_scores.parquet",
        latents=f"{RESULTS}/predict/datscan_latents.parquet",
        summary=f"{RESULTS}/predict/datscan.json",
        exclusions=f"{RESULTS}/qc/predict/datscan_left_out.tsv",
    log:
        f"{RESULTS}/logs/predict_datscan.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_dat_scans(4000, 8),
        runtime=RESOURCES.scale_by_dat_scans(10, 0.02),
    params:
        code=build_code_param("predict/datscan.py"),
        content=build_content_param("predict_datscan"),
        models=build_model_directory_param("datscan"),
        volumes=VOLUME_DIRECTORY,
    script:
        "../scripts/predict/datscan.py"
