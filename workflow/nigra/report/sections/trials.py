"""The part of the prognosis on trial sizes. `trial` is the content of prognosis/trial.json."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from nigra.report.context import Finding, Table
from nigra.report.filters import (
    NumericText,
    format_number,
    format_percent,
    format_sample_saving,
)
from nigra.report.loader import Summary
from nigra.report.sections.added_value import get_endpoint_label
from nigra.report.style import COLORS, FULL_WIDTH, create_figure

_ANALYSIS_LABELS = {
    ("score", "none"): "t test",
    ("score", "baseline"): "Adjusted for baseline",
    ("score", "prognostic"): "Adjusted for baseline and score",
    ("event", "none"): "Log-rank test",
    ("event", "prognostic"): "Stratified by score",
}


def describe_endpoint(trial: Summary) -> str:
    """Return the endpoint of `trial` in words."""
    label = get_endpoint_label(trial["endpoint"], trial["kind"])
    return f"time to the event “{label}”" if trial["kind"] == "event" else f"change in {label}"


def build_tables(trial: Summary) -> dict[str, Table]:
    """Return the size of each design, and the estimates behind it, by file name."""
    sizes, assumptions = [], []
    for design in trial["designs"]:
        labels = [_format_enrollment(design), _ANALYSIS_LABELS[trial["kind"], design["adjustment"]]]
        sizes.append(
            [
                *labels,
                *(_format_size(design[key]) for key in ("per_arm", "screened")),
                *(format_sample_saving(design[key]) for key in ("saved", "saved_by_score")),
            ]
        )
        if trial["kind"] == "event":
            estimates = [
                format_percent(design["event_fraction"]),
                format_number(design["expected_events"], 0),
            ]
        else:
            estimates = [format_number(design[key]) for key in ("change", "effect", "sd")]
        assumptions.append([*labels, format_percent(design["dropout"]), *estimates])
    size_headings = ["Per arm (95% CI)", "Screened (95% CI)", "Saving", "Saving by adjustment"]
    estimate_headings = (
        ["Placebo arm with the event", "Events in both arms"]
        if trial["kind"] == "event"
        else ["Mean change", "Treatment effect", "Residual SD"]
    )
    return {
        "trial_sizes": Table(["Enrolled", "Analysis", *size_headings], sizes, range(2, 6)),
        "trial_assumptions": Table(
            ["Enrolled", "Analysis", "Dropout", *estimate_headings], assumptions, range(2, 6)
        ),
    }


def list_findings(trial: Summary) -> list[Finding]:
    """Return the summary table's row: the plain design, beside the one that adjusts most."""
    question = f"How large is a trial on the {describe_endpoint(trial)}?"
    if not trial["designs"]:
        # The reason's first sentence is the cause, and the others are the remedy.
        cause = trial["reason"].partition(". ")[0].removesuffix(".")
        return [Finding(question="How large must a trial be?", answer=f"Not estimated. {cause}")]
    plain, *others = [design for design in trial["designs"] if design["share"] == 1]
    return [
        Finding(
            question=question,
            answer=f"For {trial['slowing']:.0%} slowing in {trial['months']:g} months",
            measure="Patients per arm",
            estimate=_format_size(plain["per_arm"]),
            baseline_label=_ANALYSIS_LABELS[trial["kind"], others[-1]["adjustment"]]
            if others
            else "",
            baseline=_format_count(others[-1]["per_arm"]["value"]) if others else "",
            sample_size=trial["people"],
        )
    ]


def plot_figures(trial: Summary, is_simulated: bool) -> Iterator[tuple[str, Figure]]:
    """Yield the figure "trial_sizes", if `trial` has several designs of bounded size."""
    designs = [design for design in trial["designs"] if design["per_arm"]["value"]]
    if len(designs) < 2:
        return
    figure = create_figure(FULL_WIDTH, 0.9 + 0.2 * len(designs), is_simulated)
    panels = figure.subplots(1, 2, sharey=True)
    axis_labels = {"per_arm": "Patients per arm", "screened": "Patients screened"}
    for panel, (key, axis_label) in zip(panels, axis_labels.items(), strict=True):
        sizes = [design[key] for design in designs]
        # An unbounded or very wide interval runs to the edge of the panel.
        limit = 1.05 * max(min(s["high"] or float("inf"), 3 * s["value"]) for s in sizes)
        for row, size in enumerate(sizes):
            panel.plot([size["low"], size["high"] or limit], [row, row], color=COLORS[0])
            panel.plot(size["value"], row, "o", color=COLORS[0])
        panel.set(xlabel=axis_label, xlim=(0, limit), ylim=(len(designs) - 0.5, -0.5))
    labels = [
        f"{_format_enrollment(design)}: {_ANALYSIS_LABELS[trial['kind'], design['adjustment']]}"
        for design in designs
    ]
    panels[0].set_yticks(range(len(designs)), labels)
    yield "trial_sizes", figure


def _format_enrollment(design: Summary) -> str:
    return "Everyone" if design["share"] == 1 else f"Top {design['share']:.0%}"


def _format_count(count: int | None) -> str:
    return NumericText("unbounded" if count is None else f"{count:,}", value=count)


def _format_size(size: Summary) -> str:
    value, low, high = (_format_count(size[key]) for key in ("value", "low", "high"))
    return NumericText(f"{value} ({low} to {high})", **size)
