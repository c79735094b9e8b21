"""The context and figures of the prognosis section."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from nigra.prognosis.labels import get_event_label
from nigra.report.context import SectionContext, Table, build_unused_columns_table
from nigra.report.filters import format_percent, format_significant
from nigra.report.flow import plot_flow
from nigra.report.labels import get_label
from nigra.report.loader import ReportInputs, Summary
from nigra.report.sections import added_value, trials
from nigra.report.sections.prognosis import accuracy_plots, accuracy_tables
from nigra.report.sections.prognosis.tripod import build_tripod_table
from nigra.stats.verdicts import Verdict

NAME = "prognosis"
TITLE = "Prognosis"


@dataclass(frozen=True, kw_only=True)
class PrognosisContext(SectionContext):
    """What the verdict states.

    Attributes
    ----------
    skip_reason : why the data are insufficient, if they are.
    main_risks : the summary's entry for each main event.
    predicted_events, improved_events : the labels of those with an AUC above 0.5, and above every
        baseline's.
    coverages : the coverage of each forecast's interval.
    has_extended_value : whether the cross-analysis on this page has a longer added-value table.
    trial_endpoint : the trial's endpoint in words.
    """

    skip_reason: str | None = None
    main_risks: Sequence[Summary] = ()
    predicted_events: Sequence[str] = ()
    improved_events: Sequence[str] = ()
    coverages: Sequence[float] = ()
    has_extended_value: bool = False
    trial_endpoint: str = ""


def build_context(inputs: ReportInputs) -> PrognosisContext:
    """Return the tables and findings of the prognosis in `inputs`."""
    results = inputs.get_results(NAME)
    preparation = results.get("preparation", {})
    if not (summary := results.get("summary")):
        return PrognosisContext(has_results=False, skip_reason=preparation.get("obstacle"))
    main_risks = accuracy_tables.select_main_risks(summary)
    source = inputs.cohort_labels.get(preparation["cohort"], "A custom cohort")

    has_extended_value = bool(added_value.get_extended_summary(inputs))

    def list_events(*verdicts: Verdict) -> list[str]:
        return [get_event_label(e["event"]) for e in main_risks if e["verdict"] in verdicts]

    return PrognosisContext(
        has_results=True,
        tables={
            **accuracy_tables.build_tables(summary),
            "leading_predictors": _build_predictor_table(summary["predictors"]),
            "characteristics": _build_characteristics_table(summary["cohort"]),
            "skipped_targets": _build_skipped_table(summary),
            "excluded_columns": Table(
                ["Column", "Reason"], list(preparation["outcome_columns"].items())
            ),
            "unused_columns": build_unused_columns_table(preparation["unused_columns"]),
            "tripod_ai": build_tripod_table(preparation, summary, source),
            **added_value.build_tables(results["added_value"]),
            **trials.build_tables(results["trial"]),
        },
        findings=[
            *accuracy_tables.list_findings(summary),
            *([] if has_extended_value else added_value.list_findings(results["added_value"])),
            *trials.list_findings(results["trial"]),
        ],
        has_extended_value=has_extended_value,
        trial_endpoint=trials.describe_endpoint(results["trial"]),
        main_risks=main_risks,
        predicted_events=list_events(Verdict.GAIN, Verdict.NO_GAIN),
        improved_events=list_events(Verdict.GAIN),
        coverages=[entry["models"]["model"]["coverage"]["value"] for entry in summary["forecasts"]],
    )


def plot_figures(inputs: ReportInputs) -> Iterator[tuple[str, Figure]]:
    """Yield the participant flow, the risks' accuracy, the added value and the trial sizes."""
    results, is_simulated = inputs.get_results(NAME), inputs.is_simulated
    yield "participant_flow", plot_flow(results["preparation"]["flow"], is_simulated)
    if entries := accuracy_tables.select_main_risks(results["summary"]):
        yield "risk_discrimination", accuracy_plots.plot_discrimination(entries, is_simulated)
        yield "risk_calibration", accuracy_plots.plot_calibration(entries, is_simulated)
    yield from added_value.plot_figures(results["added_value"], is_simulated)
    yield from trials.plot_figures(results["trial"], is_simulated)


def _build_predictor_table(predictors: Summary) -> Table:
    rows = [
        [format_name(name), "; ".join(map(get_label, columns))]
        for key, format_name in {"events": get_event_label, "scores": get_label}.items()
        for name, columns in predictors[key].items()
    ]
    return Table(["Outcome", "Leading predictors"], rows)


def _build_characteristics_table(cohort: Summary) -> Table:
    rows = [
        [
            get_label(feature["name"]),
            format_significant(feature["mean"]),
            format_significant(feature["sd"]),
            format_percent(feature["missing"]),
        ]
        for feature in cohort["characteristics"]
    ]
    return Table(["Characteristic", "Mean", "SD", "Missing"], rows, [1, 2, 3])


def _build_skipped_table(summary: Summary) -> Table:
    """Outcomes that share a landmark, a horizon and a reason share a row."""
    untested = [
        {
            **entry,
            "kind": "event",
            "name": entry["event"],
            "reason": "predicted, but with too few outcomes to measure accuracy",
        }
        for entry in summary["risks"]
        if not entry["models"]
    ]
    labels: dict[tuple[str, str], list[str]] = {}
    for entry in [*summary["skipped"], *untested]:
        period = "All"
        if entry["landmark"] is not None:
            period = f"{entry['landmark']:g} to {entry['landmark'] + entry['horizon']:g}"
        label = (get_event_label if entry["kind"] == "event" else get_label)(entry["name"])
        labels.setdefault((period, entry["reason"]), []).append(label)
    rows = [[*key, "; ".join(names)] for key, names in sorted(labels.items())]
    return Table(["Months", "Reason", "Outcomes"], rows)
