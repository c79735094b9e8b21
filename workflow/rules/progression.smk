PROGRESSION = SETTINGS["progression"]
IS_REPLICATED = PLAN.is_rule_enabled("progression", "progression_replicate")


checkpoint progression_prepare:
    """Select the participants, items and months of the matrix, if the data suffice."""
    input:
        unpack(get_discovery_inputs),
        sentinel=STATE_SENTINEL,
    output:
        visits=f"{RESULTS}/progression/work/visits.parquet",
        matrix=f"{RESULTS}/progression/work/matrix.npz",
        summary=f"{RESULTS}/progression/preparation.json",
        flow=f"{RESULTS}/progression/flow.tsv",
        dropped=f"{RESULTS}/progression/dropped_items.tsv",
        exclusions=f"{RESULTS}/qc/progression/left_out.tsv",
        unused_columns=f"{RESULTS}/qc/progression/unused_columns.tsv",
    log:
        f"{RESULTS}/logs/progression_prepare.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(2000, 250, "progression_prepare"),
        runtime=RESOURCES.scale_by_size(10, 0.2, "progression_prepare"),
    params:
        code=build_code_param("progression/prepare.py"),
        content=build_content_param("progression_prepare"),
        visits=wrap_literal_param(PROGRESSION["visits"]),
        table_settings=build_table_param("progression_prepare"),
        cohort=PLAN.discovery_cohort,
        months=PROGRESSION["months"],
        requested_items=wrap_literal_param(PROGRESSION["items"]),
        results=build_result_names_param("progression"),
    script:
        "../scripts/progression/prepare.py"


rule progression_fit:
    """Fit the NMF embedding, the subtypes and the early predictor, and save the model."""
    input:
        **(
            get_custom_participants()
            if PROGRESSION["visits"]
            else PLAN.get_feature_inputs("participants")
        ),
        matrix=rules.progression_prepare.output.matrix,
        preparation=rules.progression_prepare.output.summary,
    output:
        model=f"{RESULTS}/progression/work/full_model.json",
        saved_model=f"{RESULTS}/progression/work/model/progression.json",
        audit=PLAN.get_audit_path("progression"),
        subtypes=f"{RESULTS}/progression/subtypes.parquet",
        coordinates=f"{RESULTS}/progression/coordinates.parquet",
        trajectories=f"{RESULTS}/progression/trajectories.parquet",
        items_used=f"{RESULTS}/progression/items.parquet",
        summary=f"{RESULTS}/progression/space.json",
    log:
        f"{RESULTS}/logs/progression_fit.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("progression/fit.py"),
        anchors=wrap_literal_param(PROGRESSION["anchors"]),
    script:
        "../scripts/progression/fit.py"


rule progression_validate:
    """Cross-validate the default predictor of subtypes."""
    input:
        matrix=rules.progression_prepare.output.matrix,
        model=rules.progression_fit.output.model,
    output:
        predictions=f"{RESULTS}/progression/predictions.parquet",
        summary=f"{RESULTS}/progression/prediction.json",
    log:
        f"{RESULTS}/logs/progression_validate.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("progression/validate.py"),
        seed=SETTINGS["seed"],
    script:
        "../scripts/progression/validate.py"


rule progression_evidence:
    """Test for clusters against the null hypothesis of a continuum."""
    input:
        matrix=rules.progression_prepare.output.matrix,
        model=rules.progression_fit.output.model,
    output:
        summary=f"{RESULTS}/progression/evidence.json",
    log:
        f"{RESULTS}/logs/progression_evidence.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("progression/evidence.py"),
        seed=SETTINGS["seed"],
    script:
        "../scripts/progression/evidence.py"


rule progression_pace:
    """Estimate and predict each patient's progression rate."""
    input:
        visits=rules.progression_prepare.output.visits,
        model=rules.progression_fit.output.model,
    output:
        rates=f"{RESULTS}/progression/pace.parquet",
        summary=f"{RESULTS}/progression/pace.json",
    log:
        f"{RESULTS}/logs/progression_pace.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("progression/pace.py"),
        seed=SETTINGS["seed"],
    script:
        "../scripts/progression/pace.py"


rule progression_biomarkers:
    """Relate the subtypes to clinical scales, diagnoses, vital signs, assays and genetics."""
    input:
        unpack(get_biomarker_inputs),
        **({} if PROGRESSION["visits"] else PLAN.get_feature_inputs("scores", "staging_inputs")),
        matrix=rules.progression_prepare.output.matrix,
        model=rules.progression_fit.output.model,
        subtypes=rules.progression_fit.output.subtypes,
        coordinates=rules.progression_fit.output.coordinates,
    output:
        time_courses=f"{RESULTS}/progression/courses.parquet",
        panels=f"{RESULTS}/progression/work/panels.parquet",
        summary=f"{RESULTS}/progression/biomarkers.json",
    log:
        f"{RESULTS}/logs/progression_biomarkers.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("progression/biomarkers.py"),
        seed=SETTINGS["seed"],
        cohort=PLAN.discovery_cohort,
    script:
        "../scripts/progression/biomarkers.py"


rule progression_replicate:
    """Fit a model on the items that both cohorts have, and apply it to PDBP."""
    input:
        **PLAN.get_feature_inputs("participants", "items", "scores"),
        visits=rules.progression_prepare.output.visits,
        matrix=rules.progression_prepare.output.matrix,
        subtypes=rules.progression_fit.output.subtypes,
    output:
        subtypes=f"{RESULTS}/progression/pdbp_subtypes.parquet",
        summary=f"{RESULTS}/progression/replication.json",
        exclusions=f"{RESULTS}/qc/progression/pdbp_left_out.tsv",
    log:
        f"{RESULTS}/logs/progression_replicate.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(3000, 250),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("progression/replicate.py"),
        seed=SETTINGS["seed"],
        anchors=wrap_literal_param(PROGRESSION["anchors"]),
        stack=PROGRESSION["stack"],
    script:
        "../scripts/progression/replicate.py"


rule progression_stack:
    """Tune and fit the paper's stacked classifier in one outer cross-validation fold."""
    input:
        matrix=rules.progression_prepare.output.matrix,
        model=rules.progression_fit.output.model,
        panels=rules.progression_biomarkers.output.panels,
    output:
        results=f"{RESULTS}/progression/work/stack/{{fold}}.npz",
    log:
        f"{RESULTS}/logs/progression_stack/{{fold}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("progression/stack.py"),
        seed=SETTINGS["seed"],
    script:
        "../scripts/progression/stack.py"


rule progression_stack_scores:
    """Compute the stacked classifier's metrics over its outer folds."""
    input:
        matrix=rules.progression_prepare.output.matrix,
        model=rules.progression_fit.output.model,
        panels=rules.progression_biomarkers.output.panels,
        folds=expand(rules.progression_stack.output.results, fold=range(FOLD_COUNT)),
    output:
        summary=f"{RESULTS}/progression/stack.json",
    log:
        f"{RESULTS}/logs/progression_stack_scores.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("progression/stack_scores.py"),
        seed=SETTINGS["seed"],
    script:
        "../scripts/progression/stack_scores.py"


rule progression_summary:
    """Collect the main metrics and verdicts."""
    input:
        **({"replication": rules.progression_replicate.output.summary} if IS_REPLICATED else {}),
        prediction=rules.progression_validate.output.summary,
        evidence=rules.progression_evidence.output.summary,
        space=rules.progression_fit.output.summary,
    output:
        summary=f"{RESULTS}/progression/summary.json",
    log:
        f"{RESULTS}/logs/progression_summary.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500),
        runtime=RESOURCES.scale_by_size(5),
    params:
        code=build_code_param("progression/summary.py"),
    script:
        "../scripts/progression/summary.py"
