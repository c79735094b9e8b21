LIPIDS = SETTINGS["lipids"]
LIPID_METHOD = {name: LIPIDS[name] for name in ["transform", "elimination", "classes_only"]}
SPLIT_BATCH_COUNT = min(LIPIDS["batches"], LIPIDS["splits"])
PERMUTATION_BATCH_COUNT = min(LIPIDS["batches"], 10)


rule lipids_prepare:
    """Select the samples, species, outcomes and covariates."""
    input:
        lipids=rules.import_lipids.output.lipids,
        clinical=rules.import_lipids.output.clinical,
        imported=rules.import_lipids.output.summary,
    output:
        dataset=f"{RESULTS}/lipids/work/dataset.npz",
        summary=f"{RESULTS}/lipids/preparation.json",
        exclusions=f"{RESULTS}/qc/lipids/left_out.tsv",
        unused_columns=f"{RESULTS}/qc/lipids/unused_columns.tsv",
    log:
        f"{RESULTS}/logs/lipids_prepare.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("lipids/prepare.py"),
        requested_columns=wrap_literal_param(
            {name: LIPIDS[name] for name in ["outcomes", "covariates"]}
        ),
        table_settings=build_table_param("import_lipids"),
    script:
        "../scripts/lipids/prepare.py"


rule lipids_panel:
    """Run the paper's feature selection on all samples, and describe the selected lipids."""
    input:
        dataset=rules.lipids_prepare.output.dataset,
    output:
        votes=f"{RESULTS}/lipids/votes.parquet",
        importances=f"{RESULTS}/lipids/importances.parquet",
        summary=f"{RESULTS}/lipids/signatures.json",
    log:
        f"{RESULTS}/logs/lipids_panel.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("lipids/panel.py"),
        seed=SETTINGS["seed"],
        method=wrap_literal_param(LIPID_METHOD),
    script:
        "../scripts/lipids/panel.py"


rule lipids_splits:
    """Select features, fit and predict in one batch of the Monte Carlo cross-validation."""
    input:
        dataset=rules.lipids_prepare.output.dataset,
        importances=rules.lipids_panel.output.importances,
    output:
        results=f"{RESULTS}/lipids/work/splits/{{batch}}.npz",
    log:
        f"{RESULTS}/logs/lipids_splits/{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(20, 0.5 * LIPIDS["splits"] / SPLIT_BATCH_COUNT),
    params:
        code=build_code_param("lipids/splits.py"),
        seed=SETTINGS["seed"],
        method=wrap_literal_param(LIPID_METHOD),
        splits=LIPIDS["splits"],
        batches=SPLIT_BATCH_COUNT,
    script:
        "../scripts/lipids/splits.py"


rule lipids_permute:
    """Repeat the feature selection on one batch of permuted outcomes."""
    input:
        dataset=rules.lipids_prepare.output.dataset,
    output:
        results=f"{RESULTS}/lipids/work/permutations/{{batch}}.npz",
    log:
        f"{RESULTS}/logs/lipids_permute/{{batch}}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(20, 0.5 * LIPIDS["splits"] / PERMUTATION_BATCH_COUNT),
    params:
        code=build_code_param("lipids/permute.py"),
        seed=SETTINGS["seed"],
        method=wrap_literal_param(LIPID_METHOD),
        splits=LIPIDS["splits"],
        batches=PERMUTATION_BATCH_COUNT,
    script:
        "../scripts/lipids/permute.py"


rule lipids_scores:
    """Compare the cross-validated predictions with their baselines, and save the model."""
    input:
        dataset=rules.lipids_prepare.output.dataset,
        splits=expand(rules.lipids_splits.output.results, batch=range(SPLIT_BATCH_COUNT)),
        preparation=rules.lipids_prepare.output.summary,
        lipids=rules.import_lipids.output.lipids,
    output:
        summary=f"{RESULTS}/lipids/summary.json",
        predictions=f"{RESULTS}/lipids/predictions.parquet",
        model=f"{RESULTS}/lipids/work/model/lipids.json",
        audit=PLAN.get_audit_path("lipids"),
    log:
        f"{RESULTS}/logs/lipids_scores.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("lipids/scores.py"),
        seed=SETTINGS["seed"],
        method=wrap_literal_param(LIPID_METHOD),
    script:
        "../scripts/lipids/scores.py"


rule lipids_frequencies:
    """Compare each lipid's selection frequency with its permutation null distribution."""
    input:
        dataset=rules.lipids_prepare.output.dataset,
        splits=expand(rules.lipids_splits.output.results, batch=range(SPLIT_BATCH_COUNT)),
        permutations=expand(
            rules.lipids_permute.output.results, batch=range(PERMUTATION_BATCH_COUNT)
        ),
    output:
        table=f"{RESULTS}/lipids/frequencies.parquet",
        summary=f"{RESULTS}/lipids/panels.json",
    log:
        f"{RESULTS}/logs/lipids_frequencies.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("lipids/frequencies.py"),
    script:
        "../scripts/lipids/frequencies.py"
