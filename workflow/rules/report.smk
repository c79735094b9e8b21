from nigra.runtime.pages import INDEX, format_findings_path, list_incomplete_pages
from nigra.runtime.review_marks import list_review_marks


rule across:
    """Join the analyses' results by participant, and test their associations and added value."""
    input:
        unpack(lambda wildcards: STEP_INPUTS.get_cross_analysis_inputs()),
    output:
        participants=f"{RESULTS}/across/people.parquet",
        summary=f"{RESULTS}/across/summary.json",
        exclusions=f"{RESULTS}/qc/across/left_out.tsv",
    log:
        f"{RESULTS}/logs/across.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 40),
        runtime=RESOURCES.scale_by_size(10, 0.5),
    params:
        code=build_code_param("cross_analysis/analyze.py"),
        undated_is_baseline=SETTINGS["across"]["undated_is_baseline"],
    script:
        "../scripts/cross_analysis/analyze.py"


rule note_changes:
    """Count the data that were added, changed and removed since the previous version."""
    input:
        tables=lambda wildcards: STEP_INPUTS.list_tracked_tables(),
        scans=[rules.convert_images.output.scans] if PLAN.is_set("data.images") else [],
        sentinel=STATE_SENTINEL,
        # After the analyses: data that they reject must not become the reference version.
        after=rules.across.output.summary,
    output:
        summary=f"{RESULTS}/features/changes.json",
    log:
        f"{RESULTS}/logs/note_changes.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 150),
        runtime=RESOURCES.scale_by_size(10, 0.1),
    params:
        code=build_code_param("report/note_changes.py"),
        files=lambda wildcards: INPUT_DIGESTS.list_tracked_files(),
        store=f"{RESULTS}/features/work/fingerprints.parquet",
    script:
        "../scripts/report/note_changes.py"


rule write_report:
    """Write one analysis's page, or the index of all, with its files in figures/ and tables/."""
    input:
        *list_section_inputs(),
        unpack(lambda wildcards: STEP_INPUTS.get_shared_page_inputs(wildcards.page)),
        # Which figures and tables exist depends on the results, so they cannot be outputs.
        build_check_input(
            lambda wildcards: workflow.dag.forcefiles.update(
                list_incomplete_pages(PLAN.results_directory, wildcards.page)
            )
        ),
    output:
        page=report(
            f"{RESULTS}/{format_report_path('{page}')}",
            caption="../report/page.rst",
            category="Report",
        ),
        findings=f"{RESULTS}/{format_findings_path('{page}')}",
    log:
        f"{RESULTS}/logs/write_report_{{page}}.log",
    conda:
        ENVIRONMENT
    threads: lambda wildcards: 2 if wildcards.page == INDEX else 1
    resources:
        mem_mb=RESOURCES.scale_by_size(2000, 30),
        runtime=RESOURCES.scale_by_size(10, 0.1),
    params:
        code=build_code_param("report/page.py"),
        steps=list(ANALYSES),
        unconfirmed_count=len(list_review_marks(workflow.configfiles)),
        cohort_labels={name: spec.label for name, spec in COHORTS.items()},
        content=hash_templates,
        templates=get_template_directory,
    script:
        "../scripts/report/page.py"


rule write_explorer:
    """Write the private page of interactive plots, for one analysis or for all."""
    input:
        *list_explorer_inputs(),
    output:
        page=f"{RESULTS}/private/explorer{{suffix}}.html",
    log:
        f"{RESULTS}/logs/write_explorer{{suffix}}.log",
    wildcard_constraints:
        suffix=f"(_({'|'.join(name for name, spec in ANALYSES.items() if spec.has_explorer)}))?",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=RESOURCES.scale_by_size(1500, 15),
        runtime=RESOURCES.scale_by_size(10, 0.1),
    params:
        code=build_code_param("report/explorer.py"),
        content=hash_templates,
        templates=get_template_directory,
    script:
        "../scripts/report/explorer.py"
