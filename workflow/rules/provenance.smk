rule provenance:
    """Record the settings, versions and input digests behind a step's results; save its model."""
    input:
        lambda wildcards: STEP_INPUTS.list_record_inputs(wildcards.step),
    output:
        record=f"{RESULTS}/{{step}}/run.json",
    log:
        f"{RESULTS}/logs/provenance_{{step}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500),
        runtime=RESOURCES.scale_by_size(5),
    params:
        code=build_code_param("provenance/record.py"),
        record=lambda wildcards: RECORDER.build_record(wildcards.step),
        obsolete=lambda wildcards: STEP_INPUTS.list_obsolete_results(wildcards.step),
        results=wrap_literal_param(RESULTS),
        model_files=lambda wildcards: PLAN.get_model_store(wildcards.step).file_names,
        models=get_predict_setting,
    script:
        "../scripts/provenance/record.py"


rule publish_model:
    """Publish a model whose file is requested by name. An analysis's target does so too."""
    input:
        build_check_input(lambda wildcards: RECORDER.protect_model(wildcards.step)),
        audit=lambda wildcards: PLAN.get_audit_path(wildcards.step),
    output:
        model=update(f"{RESULTS}/models/{{step}}.json"),
    log:
        f"{RESULTS}/logs/publish_model_{{step}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500),
        runtime=RESOURCES.scale_by_size(5),
    params:
        code=build_code_param("provenance/publish_model.py"),
        record=lambda wildcards: RECORDER.build_record(wildcards.step),
        results=wrap_literal_param(RESULTS),
        model_files=lambda wildcards: PLAN.get_model_store(wildcards.step).file_names,
        models=get_predict_setting,
    script:
        "../scripts/provenance/publish_model.py"
