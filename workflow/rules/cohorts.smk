LIPID_IMPORT_SETTINGS = (
    "table samples classes sample_column participant_column quantity split_dihydro".split()
)


rule import_cohorts:
    """Import the cohorts as feature tables, and log the status of every file and row."""
    input:
        ppmi=rules.simulate.output.download if PLAN.is_demo else [],
        pdbp=rules.simulate.output.pdbp if PLAN.is_demo else [],
        sentinel=STATE_SENTINEL,
    output:
        **{f"{name}_table": path for name, path in PLAN.feature_paths.items()},
        summary=f"{RESULTS}/features/import.json",
        files=f"{RESULTS}/qc/import/files.tsv",
        excluded_rows=f"{RESULTS}/qc/import/set_aside.tsv",
        unmatched=f"{RESULTS}/qc/import/unmatched.tsv",
        excluded_participants=f"{RESULTS}/qc/import/left_out.tsv",
        unused_columns=f"{RESULTS}/qc/import/unused_columns.tsv",
    log:
        f"{RESULTS}/logs/import_cohorts.log",
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=RESOURCES.scale_by_size(2000, 3, "import_cohorts"),
        runtime=RESOURCES.scale_by_size(10, 0.01, "import_cohorts"),
    params:
        code=build_code_param("cohorts/import_cohorts.py"),
        content=build_content_param("import_cohorts"),
        data=wrap_literal_param(PLAN.get_cohort_settings()["data"]),
        visits=wrap_literal_param(PLAN.imported_visits),
        cohort=wrap_literal_param(SETTINGS["cohort"]),
        table_settings=build_table_param("import_cohorts"),
    script:
        "../scripts/cohorts/import_cohorts.py"


rule import_lipids:
    """Import a lipid export and its clinical table, and log every sample and species."""
    input:
        unpack(get_lipid_import_inputs),
        sentinel=STATE_SENTINEL,
    output:
        lipids=f"{RESULTS}/features/lipids.parquet",
        clinical=f"{RESULTS}/features/lipid_samples.parquet",
        summary=f"{RESULTS}/features/lipids.json",
        species=f"{RESULTS}/qc/lipids/species.tsv",
        samples=f"{RESULTS}/qc/lipids/samples.tsv",
    log:
        f"{RESULTS}/logs/import_lipids.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(2000, 40, "import_lipids"),
        runtime=RESOURCES.scale_by_size(10, 0.2, "import_lipids"),
    params:
        code=build_code_param("cohorts/import_lipids.py"),
        content=build_content_param("import_lipids"),
        participants=wrap_literal_param(SETTINGS["data"]["participants"]),
        settings=wrap_literal_param(
            {name: SETTINGS["lipids"][name] for name in LIPID_IMPORT_SETTINGS}
        ),
        table_settings=build_table_param("import_lipids"),
    script:
        "../scripts/cohorts/import_lipids.py"
