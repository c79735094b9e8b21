"""The context and figures of the page on external validation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from nigra.report.context import Finding, SectionContext, Table
from nigra.report.filters import format_interval
from nigra.report.loader import ReportInputs, Summary
from nigra.report.sections.validate import plots, tables

NAME = "validate"
TITLE = "External validation"

_MODEL_LABELS = {"datscan": "DaT", "lipids": "lipid"}
_CHECK_MEASURES = {
    "calibration_in_the_large": "observed minus predicted",
    "calibration_slope": "calibration slope",
    "coverage": "interval coverage",
}


@dataclass(frozen=True, kw_only=True)
class ValidationContext(SectionContext):
    """The words for each model's name, and for those models whose training cohort this is."""

    model_labels: Mapping[str, str] = field(default_factory=dict)
    overlapping_models: Sequence[str] = ()


def build_context(inputs: ReportInputs) -> ValidationContext:
    """Return the tables and findings of every model in `inputs`."""
    if not (summary := inputs.get_results(NAME).get("summary")):
        return ValidationContext(has_results=False)
    labels = {name: _MODEL_LABELS.get(name, name) for name in summary["models"]}
    model_tables: dict[str, Table] = {}
    findings: list[Finding] = []
    for name, model in summary["models"].items():
        model_tables |= tables.build_tables(model, name)
        findings += _list_findings(model, labels[name])
    return ValidationContext(
        has_results=True,
        tables=model_tables,
        findings=findings,
        model_labels=labels,
        overlapping_models=[
            labels[name] for name, model in summary["models"].items() if _is_training_cohort(model)
        ],
    )


def plot_figures(inputs: ReportInputs) -> Iterator[tuple[str, Figure]]:
    """Yield each model's calibration curves and cohort differences."""
    for name, model in inputs.get_results(NAME)["summary"]["models"].items():
        yield from plots.plot_figures(model, name, inputs.is_simulated)


def _is_training_cohort(model: Summary) -> bool:
    return bool(model["comparison"] and model["comparison"]["is_training_cohort"])


def _summarize_skip_reason(model: Summary) -> str:
    if model["is_input_error"]:
        # The message may quote a participant's value.
        return (
            "Not validated. The model is unreadable, or it rejected the input's units, features or "
            "origin: validate/summary.json has the message."
        )
    # The first sentence is the cause. The model's part of the page has the remedy.
    reason = model["obstacle"].removeprefix("No outcome can be evaluated. ")
    return f"Not validated. {reason.partition('. ')[0].removesuffix('.')}."


def _summarize_gains(counts: Summary) -> str:
    """Of dozens of outcomes, one may have a gain by chance, so "Yes" needs the corrected count."""
    if counts["corrected_gain"]:
        return f"Yes, for {counts['corrected_gain']} of {counts['evaluated']} outcomes"
    if counts["gain"]:
        return f"No gain shown after correction for {counts['evaluated']} outcomes"
    return "No gain shown"


def _list_findings(model: Summary, label: str) -> list[Finding]:
    """Count the outcomes. The example is the first that the answer counts, not the best."""
    findings = []
    if _is_training_cohort(model):
        question = f"Is this cohort new to the {label} model?"
        findings.append(Finding(question=question, answer="No: it seems to be the training cohort"))
    question = f"Does the {label} model beat its simple baseline here?"
    if model["obstacle"]:
        return [*findings, Finding(question=question, answer=_summarize_skip_reason(model))]
    counts, outcomes = model["counts"], tables.list_evaluated_outcomes(model)
    improved = next((row for row in outcomes if row["is_corrected_gain"]), outcomes[0])
    flagged = next((row for row in outcomes if row["miscalibrated"]), outcomes[0])
    check = next(iter(flagged["miscalibrated"]), "calibration_slope")
    return [
        *findings,
        Finding(
            question=question,
            answer=_summarize_gains(counts),
            measure=_describe_example(improved, tables.get_metric_labels(improved)[1]),
            estimate=tables.format_error(improved, "error"),
            baseline_label=improved["baseline_name"][:1].upper() + improved["baseline_name"][1:],
            baseline=tables.format_error(improved, "baseline_error"),
            sample_size=improved["participants"],
        ),
        Finding(
            question=f"Is the {label} model calibrated here?",
            answer=f"No, for {counts['miscalibrated']} of {counts['evaluated']} outcomes"
            if counts["miscalibrated"]
            else "No miscalibration shown",
            measure=_describe_example(flagged, _CHECK_MEASURES[check]),
            estimate=tables.format_error(flagged, check)
            if check == "calibration_in_the_large"
            else format_interval(flagged[check]),
            sample_size=flagged["participants"],
        ),
    ]


def _describe_example(outcome: Summary, measure: str) -> str:
    return f"Example: {tables.get_compound_label(outcome['label'])}, {measure}"
