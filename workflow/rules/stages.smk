rule features_stages:
    """Assign the NSD-ISS stage of each visit, and date each participant's milestones."""
    input:
        **PLAN.get_feature_inputs("participants", "scores", "items", "dat", "staging_inputs"),
    output:
        stages=f"{RESULTS}/features/stages.parquet",
        milestones=f"{RESULTS}/features/milestones.parquet",
        summary=f"{RESULTS}/features/stages.json",
    log:
        f"{RESULTS}/logs/features_stages.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.1),
    params:
        code=build_code_param("cohorts/stages.py"),
    script:
        "../scripts/cohorts/stages.py"
