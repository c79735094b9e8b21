from snakemake.utils import min_version

min_version("9.27")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/inputs.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/cohorts.smk"
include: "workflow/rules/stages.smk"
include: "workflow/rules/fusion.smk"
include: "workflow/rules/biotypes.smk"
include: "workflow/rules/progression.smk"
include: "workflow/rules/lipids.smk"
include: "workflow/rules/images.smk"
include: "workflow/rules/morphometry.smk"
include: "workflow/rules/datscan.smk"
include: "workflow/rules/predict.smk"
include: "workflow/rules/validate.smk"
include: "workflow/rules/prognosis.smk"
include: "workflow/rules/trials.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/provenance.smk"


STEP_INPUTS.validate_registry()


rule all:
    """Every analysis whose inputs are set, and the report."""
    default_target: True
    input:
        list_target_inputs(INDEX),


rule features:
    """The cohorts as parquet tables, with an import log."""
    input:
        lambda wildcards: STEP_INPUTS.list_feature_targets(),


rule morphometry:
    """Cortical thickness, volumes and atrophy from the T1 scans, with QC images."""
    input:
        list_target_inputs("morphometry"),


rule fusion:
    """Biotypes and axes by similarity network fusion, their stability, and the comparisons."""
    input:
        list_target_inputs("fusion"),


rule progression:
    """Progression subtypes, their early prediction, progression rates and replication."""
    input:
        list_target_inputs("progression"),


rule lipids:
    """A lipid panel for each outcome, cross-validated against the baselines."""
    input:
        list_target_inputs("lipids"),


rule datscan:
    """Latent variables of the DaT scans, compared with binding ratios as predictors of symptoms."""
    input:
        list_target_inputs("datscan"),


rule prognosis:
    """Personal risks of milestones and forecasts of scores, cross-validated against baselines."""
    input:
        list_target_inputs("prognosis"),


rule predict:
    """Predictions for the participants in the inputs, from the models of an earlier run."""
    input:
        lambda wildcards: STEP_INPUTS.list_predictions(),
        PLAN.get_record_path("predict"),


rule validate:
    """External validation of the models of an earlier run on the inputs, without refitting."""
    input:
        build_check_input(lambda wildcards: STEP_INPUTS.get_validations()),
        f"{RESULTS}/{format_report_path('validate')}",


rule report:
    """The same as all: the report, as one self-contained HTML page."""
    input:
        rules.all.input,
