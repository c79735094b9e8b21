# Builds the plan from the settings, and adapts Snakemake's rules and checkpoints for it.
# The logic is in nigra/planning/.

import math
import os
import sys
from functools import cache
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.logging import logger

ROOT = Path(workflow.current_basedir).resolve().parents[1]

# The library beside these rules is the one that runs, installed or not.
LIBRARY = str(ROOT / "workflow")
sys.path.insert(0, LIBRARY)
os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, [LIBRARY, os.getenv("PYTHONPATH")])))

from nigra.cohorts.registry import COHORTS
from nigra.core.modeling.model_files import find_model_directory
from nigra.exceptions import InputError
from nigra.fusion.evaluation.comparison_plan import plan_comparisons
from nigra.fusion.search import plan as search_plan
from nigra.planning.archiving import archive_earlier_results, list_result_names
from nigra.planning.checkpoints import CheckpointReader, list_missing_images
from nigra.planning.code_digests import CodeDigests, get_cache_path
from nigra.planning.config import merge_repeated_sections, resolve_settings
from nigra.planning.input_digests import FileDigestCache, InputDigests
from nigra.planning.job_resources import JobResources
from nigra.planning.registry import ANALYSES, COHORT_IMPORT, STEPS
from nigra.planning.run_records import RunRecorder
from nigra.planning.step_inputs import SECTION_ORDER, StepInputs, get_main_grid_path
from nigra.planning.workflow_plan import WorkflowPlan
from nigra.progression.prediction.fold_count import FOLD_COUNT
from nigra.runtime.incomplete_outputs import list_incomplete_outputs, require_file_persistence
from nigra.runtime.pages import INDEX, format_report_path, list_pages

try:
    require_file_persistence(workflow.workflow_settings.persistence_backend)
    SETTINGS = resolve_settings(
        merge_repeated_sections(config, map(Path, workflow.configfiles)), ROOT
    )
except InputError as error:
    raise WorkflowError(str(error)) from None

STATE_DIRECTORY = Path(".snakemake/nigra")

# Snakemake keeps params in .snakemake/. If that directory is lost, this file is created again,
# and as an input of the first rules it reruns the results whose params are no longer recorded.
# Raise its number when one of those rules gains an output: Snakemake ignores the changed params
# of a job unless it has a record of each output.
STATE_SENTINEL = str(STATE_DIRECTORY / "created_4")
if not Path(STATE_SENTINEL).exists():
    STATE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    Path(STATE_SENTINEL).touch()

INCOMPLETE_OUTPUTS = list_incomplete_outputs(Path(".snakemake/incomplete"))


class SnakemakeRuleGraph:
    """Implements nigra.planning.checkpoints.RuleGraph."""

    def get_output(self, rule, key):
        if not rules.has(rule) or (path := getattr(rules, rule).output.get(key)) is None:
            raise LookupError(f"nigra/planning/ names {rule}.{key}, which is not a rule's output.")
        return path

    def list_outputs(self):
        # In a module, workflow.rules has other names, and the importing workflow's rules too.
        return {name: rule.output for name, rule in rules._rules.items()}

    @cache
    def wait_for_checkpoint(self, rule):
        # Snakemake looks for incomplete outputs only among the jobs that no checkpoint hides.
        if not workflow.remote_exec:
            workflow.dag.forcefiles.update(INCOMPLETE_OUTPUTS)
        # This raises until the checkpoint has run, so only a completed wait is cached.
        return getattr(checkpoints, rule).get().output


PLAN = WorkflowPlan(SETTINGS, is_cluster_job=workflow.remote_exec)
RULE_GRAPH = SnakemakeRuleGraph()
FILE_DIGESTS = FileDigestCache(STATE_DIRECTORY / "digests.json")
INPUT_DIGESTS = InputDigests(PLAN, FILE_DIGESTS)
CODE_DIGESTS = CodeDigests(ROOT, get_cache_path(STATE_DIRECTORY))
RECORDER = RunRecorder(PLAN, INPUT_DIGESTS, CODE_DIGESTS)
CHECKPOINTS = CheckpointReader(PLAN, RULE_GRAPH)
STEP_INPUTS = StepInputs(PLAN, RULE_GRAPH, CHECKPOINTS, RECORDER)
RESOURCES = JobResources(PLAN, INPUT_DIGESTS, CHECKPOINTS)

RESULTS = PLAN.results_directory.as_posix()
ENVIRONMENT = str(ROOT / "envs/nigra.yaml")
TEMPLATE_DIRECTORY = ROOT / "workflow/report"


wildcard_constraints:
    batch=r"\d+",
    comparison_directory=r"(comparisons/\w+/)?",
    page="|".join([INDEX, *ANALYSES, "validate"]),
    subject="sub-[A-Za-z0-9]+",
    size=r"\d+",
    outcome=r"\w+",
    fold=r"\d+",
    step="|".join(STEPS),


onsuccess:
    archive_results(has_succeeded=True)


onerror:
    archive_results(has_succeeded=False)


def archive_results(has_succeeded):
    """Archive the results of other inputs than this run's, and log where they went."""
    planned_outputs = [path for job in workflow.dag.jobs for path in job.output]
    directories = archive_earlier_results(
        RECORDER, RULE_GRAPH.list_outputs(), planned_outputs, has_succeeded=has_succeeded
    )
    for step, directory in directories.items():
        logger.warning(f"{step}: results from other inputs were moved to {directory}")


def wrap_literal_param(value):
    """Return `value` as a param whose braces, if it has any, are not parsed as wildcards."""
    return lambda wildcards: value


def build_code_param(script):
    """Return a param that changes with `script`, the modules it imports and their resources."""
    return lambda wildcards: CODE_DIGESTS.hash_script(script)


def build_content_param(rule):
    """Return a param that changes with the user's files that the registry lists for `rule`."""
    return lambda wildcards: INPUT_DIGESTS.hash_rule_inputs(rule)


def build_table_param(rule):
    """Return a param with the arguments of TableSettings, for the tables that `rule` reads."""
    return wrap_literal_param(PLAN.get_table_arguments(rule))


def build_model_directory_param(analysis):
    """Return a param with the directory in predict.models that has the model of `analysis`."""
    return wrap_literal_param(str(find_model_directory(SETTINGS["predict"]["models"], analysis)))


def build_result_names_param(step):
    """Return a param with the names of the result files directly in the directory of `step`."""
    directory = PLAN.results_directory
    return lambda wildcards: list_result_names(directory, step, RULE_GRAPH.list_outputs())


def get_predict_setting(wildcards, output):
    """Return predict.models, as a param that Snakemake does not track since it takes `output`."""
    return SETTINGS["predict"]["models"]


def get_template_directory(wildcards, output):
    """Return the templates' directory, untracked too, so that a reinstallation reruns nothing."""
    return str(TEMPLATE_DIRECTORY)


def hash_templates(wildcards):
    """Return the digests of the report's templates and JavaScript."""
    return list(FILE_DIGESTS.hash_files(sorted(TEMPLATE_DIRECTORY.rglob("*.j*"))).values())


def build_check_input(check):
    """Return an input of no files that calls `check(wildcards)`, which may raise or wait.

    Targets need one, since Snakemake ignores an error in a rule's inputs if its outputs exist.
    """

    def run_check(wildcards):
        check(wildcards)
        return []

    return run_check


def list_target_inputs(name):
    """Return the inputs of the target of the analysis `name`, or of INDEX."""
    check_input = build_check_input(lambda wildcards: STEP_INPUTS.validate_target(name))
    return [check_input, *PLAN.list_target_pages(name)]


def list_section_inputs():
    """Return one input function for each analysis, so that one's checkpoint delays no other."""

    def build_input(analysis):
        return unpack(lambda wildcards: STEP_INPUTS.get_section_inputs(analysis, wildcards.page))

    return list(map(build_input, SECTION_ORDER))


def list_explorer_inputs():
    """Return one input function for each analysis that has interactive plots."""

    def build_input(analysis):
        return unpack(
            lambda wildcards: STEP_INPUTS.get_explorer_inputs(
                analysis, wildcards.suffix.removeprefix("_") or INDEX
            )
        )

    return [build_input(name) for name in SECTION_ORDER if ANALYSES[name].has_explorer]
