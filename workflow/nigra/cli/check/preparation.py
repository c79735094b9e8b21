"""Run the workflow's own import and preparation rules in a temporary directory."""

import json
from copy import deepcopy
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nigra.cli.run.arguments import parse_invocation
from nigra.cli.run.displays import Display
from nigra.cli.run.failures import describe_failures
from nigra.cli.run.monitor import RunMonitor, run_monitored
from nigra.core.modeling.model_files import find_model_directory
from nigra.planning.config import Settings, is_demo
from nigra.planning.registry import ANALYSES, MODEL_ANALYSES
from nigra.planning.workflow_plan import WorkflowPlan

IMPORT_SUMMARY = "features/import.json"


@dataclass
class PreparationReport:
    """The `summaries` that were written, by path under results/, and the jobs' `errors`."""

    summaries: dict[str, Any] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)


def format_summary_path(analysis: str) -> str:
    """Return the path under results/ of the preparation's summary of `analysis`."""
    return f"{analysis}/preparation.json"


def format_validation_path(analysis: str) -> str:
    """Return the path under results/ of the validation of the saved model of `analysis`."""
    return f"validate/{analysis}.json"


def list_saved_models(plan: WorkflowPlan) -> list[str]:
    """Return the analyses that have a model in predict.models."""
    directory = plan.settings["predict"]["models"]
    return [name for name in MODEL_ANALYSES if find_model_directory(directory, name)]


def run_preparations(
    plan: WorkflowPlan, cores: int, ignored_rules: tuple[str, ...] = ()
) -> PreparationReport:
    """Prepare each analysis of `plan`, or apply its saved models if it has any.

    Scans are omitted, since their conversion can take hours. The failures of `ignored_rules` are
    not reported.
    """
    settings = _make_paths_absolute(plan)
    settings["data"]["images"] = None
    if is_demo(settings):
        return PreparationReport()
    plan = WorkflowPlan(settings)
    if not (paths := _list_summary_paths(plan)):
        return PreparationReport()
    with TemporaryDirectory(prefix="nigra-check-") as directory_name:
        directory = Path(directory_name)
        (config_path := directory / "settings.json").write_text(json.dumps(settings))
        arguments = [
            *(f"{plan.results_directory}/{path}" for path in paths),
            *("--directory", directory_name, "--configfile", str(config_path)),
            *("--cores", str(cores), "--keep-going", "--profile", "none"),
        ]
        monitor = RunMonitor(Display())
        has_succeeded = run_monitored(parse_invocation(arguments), monitor)
        if monitor.is_interrupted:
            raise KeyboardInterrupt
        report = PreparationReport()
        for path in paths:
            if (file := directory / plan.results_directory / path).is_file():
                report.summaries[path] = json.loads(file.read_bytes())
        if report.summaries.get(format_summary_path("prognosis"), {}).get("obstacle"):
            ignored_rules += ("prognosis_value",)
        failures = [job for job in monitor.failures.values() if job.name not in ignored_rules]
        if not has_succeeded and (failures or not monitor.failures):
            report.errors = describe_failures(failures, monitor.errors, directory)
    return report


def _list_summary_paths(plan: WorkflowPlan) -> list[str]:
    if names := list_saved_models(plan):
        return list(map(format_validation_path, filter(plan.has_source, names)))
    paths = [IMPORT_SUMMARY] * plan.has_participants + [
        format_summary_path(name)
        for name, spec in ANALYSES.items()
        if plan.has_source(name) and "preparation" in {*spec.preparation_results, *spec.results}
    ]
    # Only the test of added value reads the tables of prognosis.predictors.
    has_predictors = plan.has_source("prognosis") and plan.settings["prognosis"]["predictors"]
    return [*paths, "prognosis/added_value.json"] if has_predictors else paths


def _make_paths_absolute(plan: WorkflowPlan) -> Settings:
    """Return the settings of `plan`, with its input paths made absolute."""

    def convert_paths(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: convert_paths(entry) for key, entry in value.items()}
        return (
            list(map(convert_paths, value))
            if isinstance(value, list)
            else value and str(Path(value).absolute())
        )

    settings = deepcopy(plan.settings)
    for setting in {entry.setting for entry in plan.input_paths}:
        *sections, key = setting.split(".")
        section = reduce(dict.__getitem__, sections, settings)
        section[key] = convert_paths(section[key])
    return settings
