"""Describe the imports and which analyses can run, from the summaries of their preparation."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from nigra.cli.check.preparation import (
    IMPORT_SUMMARY,
    format_summary_path,
    format_validation_path,
    list_saved_models,
)
from nigra.cli.check.tables import wrap_names
from nigra.cli.console import format_count
from nigra.planning.registry import ANALYSES
from nigra.planning.workflow_plan import WorkflowPlan, format_alternatives

_SCAN_KINDS = {"morphometry": ("t1", "T1"), "datscan": ("dat", "DaT")}
# The lists of names in a preparation's summary, with their labels.
_LISTED_KEYS = {"events": "events", "scores": "forecasts", "used_columns": "clinical columns"}
_DETAIL_INDENT = 6
_FOLLOW_UP_REMEDY = ". To include more, shorten progression.months, as in [0, 12, 24]"
_INAPPLICABLE_MODEL_NOTE = "predict and validate apply the other models; predict then fails."
_UNKNOWN_STATUS = "unknown until the errors below are fixed"


def describe_downloads(plan: WorkflowPlan, summaries: Mapping[str, Any]) -> Iterator[str]:
    """Yield the tables that were read from the downloads, and what was excluded."""
    if plan.downloads and (summary := summaries.get(IMPORT_SUMMARY)):
        yield from ["", "Downloads"]
        yield from wrap_names("tables read", sorted({entry["table"] for entry in summary["used"]}))
        if summary["absent_tables"]:
            yield from wrap_names("tables absent", summary["absent_tables"])
        for key, noun in [("ignored", "file"), ("left_out", "participant")]:
            for entry in summary[key]:
                yield f"  {format_count(entry['count'], noun)} not used: {entry['reason']}"
        yield from (f"  {note}" for note in summary["notes"])


def list_blocking_reasons(plan: WorkflowPlan, summaries: Mapping[str, Any]) -> list[str]:
    """Return why a required analysis cannot run, or a saved model rejects the inputs."""
    return [
        summary["obstacle"] for summary in summaries.values() if summary.get("is_input_error")
    ] + [
        reason
        for name, spec in ANALYSES.items()
        if spec.required_if
        and plan.is_satisfied(spec.required_if)
        and not plan.may_use_t1_scans(name)
        if (reason := summaries.get(format_summary_path(name), {}).get("obstacle"))
    ]


def describe_analyses(
    plan: WorkflowPlan, summaries: Mapping[str, Any], scan_counts: Mapping[str, int]
) -> Iterator[str]:
    """Yield whether each analysis can run. `scan_counts` has the participants by kind of scan."""
    yield from ["", "Analyses"]
    width, is_any_possible = max(map(len, ANALYSES)), False
    for name in ANALYSES:
        summary = summaries.get(format_summary_path(name))
        if name in _SCAN_KINDS and scan_counts:
            kind, label = _SCAN_KINDS[name]
            count = format_count(scan_counts[kind], "participant")
            status = (
                f"{count} with a {label} scan, before QC"
                if scan_counts[kind]
                else f"cannot run: no {label} scan"
            )
        elif not plan.is_available(name):
            status = _describe_missing_input(name)
        elif summary is None and (plan.has_source(name) or not scan_counts):
            status = _UNKNOWN_STATUS
        elif summary is None:
            status = "depends on the T1 scans"
        elif summary.get("obstacle"):
            status = f"cannot run: {summary['obstacle']}"
        else:
            status = f"can run on {_describe_sample(summary)}"
        is_any_possible |= not status.startswith(("cannot run", "no input"))
        yield f"  {name:{width}}  {status}"
        if summary:
            yield from _describe_details(summary, plan.settings["fusion"]["views"])
            if plan.may_use_t1_scans(name) and scan_counts.get("t1"):
                yield f"{'':{_DETAIL_INDENT}}This is without the views that the T1 scans may add."
    if not is_any_possible:
        yield from ["", "No analysis can run on these inputs: a run would only import them."]


def describe_validations(plan: WorkflowPlan, summaries: Mapping[str, Any]) -> Iterator[str]:
    """Yield how many participants each saved model applies to, and if it can be validated."""
    yield from [
        "",
        "Saved models, for predict and validate (unset predict.models to check fitting)",
    ]
    names = list_saved_models(plan)
    for name in names:
        summary = summaries.get(format_validation_path(name))
        if not plan.is_available(name):
            status = _describe_missing_input(name)
        elif summary is None and (name in _SCAN_KINDS or not plan.has_source(name)):
            status = "depends on the scans"
        elif summary is None or summary["is_input_error"]:
            status = _UNKNOWN_STATUS
        elif not summary["participants"]:
            status = f"cannot be applied: {summary['obstacle']}"
        else:
            outcome_count = sum(not outcome["obstacle"] for outcome in summary["outcomes"])
            detail = summary["obstacle"] or f"{format_count(outcome_count, 'outcome')} to validate."
            status = f"applies to {format_count(summary['participants'], 'participant')}. {detail}"
        yield f"  {name:{max(map(len, names))}}  {status}"
        if status.startswith("cannot be applied"):
            yield f"{'':{_DETAIL_INDENT}}{_INAPPLICABLE_MODEL_NOTE}"


def _describe_missing_input(analysis: str) -> str:
    settings = ANALYSES[analysis].source_settings or ("data.images",)
    return f"no input: needs {format_alternatives(settings)}"


def _describe_sample(summary: Mapping[str, Any]) -> str:
    if "patients" in summary:
        counts = (
            format_count(summary["patients"], "patient"),
            format_count(summary["controls"], "control"),
        )
        return " and ".join(counts)
    return format_count(summary["people"], "participant")


def _describe_details(summary: Mapping[str, Any], custom_views: Collection[str]) -> Iterator[str]:
    indent = " " * _DETAIL_INDENT
    for step in summary.get("flow", []):
        if step["left_out"]:
            remedy = _FOLLOW_UP_REMEDY if step["step"].startswith("No visit at month") else ""
            yield f"{indent}{step['left_out']} excluded: {step['step']}{remedy}"
    if "species" in summary:
        yield f"{indent}{summary['species']} species, {summary['samples']} samples"
    for view in summary.get("views", []):
        if view["name"] in custom_views:
            yield from wrap_names(f"view {view['name']}", view["names"], _DETAIL_INDENT)
        else:
            yield f"{indent}view {view['name']}: {format_count(len(view['names']), 'feature')}"
    for key, label in _LISTED_KEYS.items():
        if summary.get(key):
            yield from wrap_names(label, summary[key], _DETAIL_INDENT)
    if unused_columns := summary.get("unused_columns"):
        names = [f"{entry['column']} ({entry['reason']})" for entry in unused_columns]
        yield from wrap_names("not used", names, _DETAIL_INDENT)
    yield from (f"{indent}{note}" for note in summary.get("notes", []))
