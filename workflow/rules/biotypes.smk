rule fusion_cluster_test:
    """Test for clusters against the null hypothesis of a continuum."""
    input:
        features=get_main_grid_path(rules.fusion_distances.output.features),
        unadjusted=rules.fusion_prepare.output.unadjusted,
    output:
        summary=f"{RESULTS}/fusion/summary.json",
    log:
        f"{RESULTS}/logs/fusion_cluster_test.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(30, 0.5),
    params:
        code=build_code_param("fusion/cluster_test.py"),
        seed=SETTINGS["seed"],
    script:
        "../scripts/fusion/cluster_test.py"


rule fusion_resample:
    """Resample participants to estimate the confidence of labels and the stability of axes."""
    input:
        distances=get_main_grid_path(rules.fusion_distances.output.distances),
        stability=get_main_grid_path(rules.fusion_consensus.output.stability),
        biotypes=get_main_grid_path(rules.fusion_consensus.output.biotypes),
        components=get_main_grid_path(rules.fusion_axes.output.components),
    output:
        confidence=f"{RESULTS}/fusion/confidence.parquet",
        summary=f"{RESULTS}/fusion/resampling.json",
    log:
        f"{RESULTS}/logs/fusion_resample.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 5),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("fusion/resample.py"),
        seed=SETTINGS["seed"],
        update_rule=FUSION["update"],
    script:
        "../scripts/fusion/resample.py"


rule fusion_profiles:
    """Compute the feature profiles of the biotypes and axes, and test for confounders."""
    input:
        **get_fusion_tables("participants", "freesurfer"),
        features=get_main_grid_path(rules.fusion_distances.output.features),
        biotypes=get_main_grid_path(rules.fusion_consensus.output.biotypes),
        components=get_main_grid_path(rules.fusion_axes.output.components),
        coassignment=get_main_grid_path(rules.fusion_consensus.output.coassignment),
        scan_markers=rules.fusion_prepare.output.markers,
        view_table=rules.fusion_prepare.output.views,
    output:
        profiles=f"{RESULTS}/fusion/profiles.parquet",
        contrasts=f"{RESULTS}/fusion/contrasts.parquet",
        loadings=f"{RESULTS}/fusion/loadings.parquet",
        markers=f"{RESULTS}/fusion/work/markers.parquet",
        summary=f"{RESULTS}/fusion/profiles.json",
        unused_columns=f"{RESULTS}/qc/fusion/unused_marker_columns.tsv",
    log:
        f"{RESULTS}/logs/fusion_profiles.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 15),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("fusion/profiles.py"),
        seed=SETTINGS["seed"],
        cohorts=PLAN.fusion_cohorts,
        content=build_content_param("fusion_profiles"),
        markers=wrap_literal_param(FUSION["markers"]),
        table_settings=build_table_param("fusion_profiles"),
    script:
        "../scripts/fusion/profiles.py"


rule fusion_comparison_lattice:
    """Derive the biotypes and axes of one batch of the comparisons on a coarse lattice."""
    input:
        build_check_input(count_comparison_batches),
        prepared=rules.fusion_prepare.output.prepared,
        auxiliary=rules.fusion_prepare.output.auxiliary,
        summary=rules.fusion_prepare.output.summary,
    output:
        table=f"{RESULTS}/fusion/work/comparisons/{{batch}}.parquet",
    log:
        f"{RESULTS}/logs/fusion_comparison_lattice/{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_fused_pairs(1500, 50),
        runtime=RESOURCES.scale_by_fused_pairs(15, 8 / FUSION["batches"]),
    params:
        code=build_code_param("fusion/search/comparison_lattice.py"),
        settings={name: FUSION[name] for name in ["k", "mu", "clusters", "update", "distance"]},
        batches=count_comparison_batches,
        seed=SETTINGS["seed"],
    script:
        "../scripts/fusion/search/comparison_lattice.py"


rule fusion_compare:
    """Compare the biotypes with those of other views, hyperparameters and methods."""
    input:
        unpack(get_comparison_inputs),
        main_biotypes=get_main_grid_path(rules.fusion_consensus.output.biotypes),
        features=get_main_grid_path(rules.fusion_distances.output.features),
        auxiliary=rules.fusion_prepare.output.auxiliary,
        markers=rules.fusion_profiles.output.markers,
        preparation=rules.fusion_prepare.output.summary,
    output:
        labels=f"{RESULTS}/fusion/comparisons.parquet",
        summary=f"{RESULTS}/fusion/comparisons.json",
    log:
        f"{RESULTS}/logs/fusion_compare.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("fusion/compare.py"),
        seed=SETTINGS["seed"],
        distance=FUSION["distance"],
        comparisons=FUSION["comparisons"],
        k=FUSION["k"],
        mu=FUSION["mu"],
    script:
        "../scripts/fusion/compare.py"


rule fusion_course:
    """Compare the longitudinal scores of each clustering's groups."""
    input:
        **get_fusion_tables("participants", "scores"),
        labels=rules.fusion_compare.output.labels,
    output:
        means=f"{RESULTS}/fusion/course.parquet",
        summary=f"{RESULTS}/fusion/course.json",
    log:
        f"{RESULTS}/logs/fusion_course.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("fusion/course.py"),
        cohorts=PLAN.fusion_cohorts,
    script:
        "../scripts/fusion/course.py"


rule fusion_model:
    """Fit the model that assigns biotypes and axes to new participants."""
    input:
        preprocessors=rules.fusion_prepare.output.preprocessors,
        features=get_main_grid_path(rules.fusion_distances.output.features),
        biotypes=get_main_grid_path(rules.fusion_consensus.output.biotypes),
        axes=get_main_grid_path(rules.fusion_axes.output.axes),
    output:
        model=f"{RESULTS}/fusion/work/model/fusion.json",
        audit=PLAN.get_audit_path("fusion"),
        summary=f"{RESULTS}/fusion/placement.json",
    log:
        f"{RESULTS}/logs/fusion_model.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("fusion/model.py"),
    script:
        "../scripts/fusion/model.py"
