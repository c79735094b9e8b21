"""The context and figures of the lipids section."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from nigra.report.context import (
    Finding,
    SectionContext,
    Table,
    build_unused_columns_table,
    describe_gain,
)
from nigra.report.filters import format_interval, format_significant, get_outcome_label
from nigra.report.flow import build_flow_steps, plot_flow
from nigra.report.loader import ReportInputs, StepResults, Summary
from nigra.report.sections.lipids import plots, supplements, tables
from nigra.stats.verdicts import Verdict

NAME = "lipids"
TITLE = "Lipids"

_MIN_RADAR_AXES = 3
_TRANSFORM_LABELS = {
    "raw": "untransformed",
    "log": "log-transformed",
    "percent": "as percentages of the total",
}


@dataclass(frozen=True)
class OutcomeContext:
    """One outcome's results: `scores` from summary.json and `panel` from panels.json."""

    name: str
    scores: Summary
    baseline_rmse: float
    panel: Summary


@dataclass(frozen=True, kw_only=True)
class LipidContext(SectionContext):
    """`improved_outcomes` names the outcomes whose prediction the lipids improve."""

    outcomes: Sequence[OutcomeContext] = ()
    improved_outcomes: Sequence[str] = ()
    split_count: int = 0
    transform_label: str = ""
    preparation_notes: Sequence[str] = ()


def build_context(inputs: ReportInputs) -> LipidContext:
    """Return the tables of the lipid analysis in `inputs`, overall and for each outcome."""
    results = inputs.get_results(NAME)
    if not (summary := results.get("summary")):
        return LipidContext(has_results=False)
    preparation = results["preparation"]
    notes = list(preparation["notes"])
    if preparation["samples"] > preparation["people"]:
        notes.append(
            "Some participants have several samples, which are never split between training and "
            "test sets. The p-values in the selection table treat these samples as independent; "
            "the permutation test does not."
        )
    return LipidContext(
        has_results=True,
        tables={
            "model_errors": tables.build_error_table(summary),
            "sample_counts": tables.build_sample_table(results["imported"], preparation),
            "baseline_characteristics": tables.build_characteristics_table(
                results["signatures"]["cohort"]
            ),
            "unused_columns": build_unused_columns_table(preparation["unused_columns"]),
            **_build_selection_tables(results),
        },
        findings=[_build_finding(results, outcome) for outcome in summary],
        outcomes=[_build_outcome_context(results, outcome) for outcome in summary],
        improved_outcomes=[
            outcome for outcome, scores in summary.items() if scores["verdict"] == Verdict.GAIN
        ],
        split_count=next(iter(summary.values()))["splits"],
        transform_label=_TRANSFORM_LABELS[results["record"]["settings"]["lipids"]["transform"]],
        preparation_notes=notes,
    )


def plot_figures(inputs: ReportInputs) -> Iterator[tuple[str, Figure]]:
    """Yield the error figures, and those named `<kind>/<outcome>` for each outcome."""
    results, is_simulated = inputs.get_results(NAME), inputs.is_simulated
    yield "model_errors", plots.plot_errors(results["summary"], is_simulated)
    yield "errors_by_severity", plots.plot_errors_by_band(results["summary"], is_simulated)
    yield from supplements.plot_figures(results, is_simulated)
    for outcome, signature in results["signatures"]["outcomes"].items():
        figure = plot_flow(list_flow_steps(results, outcome), is_simulated, "Samples analysed")
        yield f"participant_flow/{outcome}", figure
        frequencies = results["frequencies"][results["frequencies"]["outcome"] == outcome]
        panel = results["panels"][outcome]
        yield (
            f"selection_frequencies/{outcome}",
            plots.plot_frequencies(frequencies, panel, is_simulated),
        )
        if lipids := signature["classes"] + signature["species"]:
            figure = plots.plot_tertiles(lipids, signature["bands"], outcome, is_simulated)
            yield f"lipids_by_tertile/{outcome}", figure
        radars = [
            radar
            for radar in signature["radars"].values()
            if len(radar["names"]) >= _MIN_RADAR_AXES
        ]
        if radars:
            yield (
                f"radar_charts/{outcome}",
                plots.plot_radars(radars, signature["sizes"], is_simulated),
            )


def list_flow_steps(results: StepResults, outcome: str) -> list[Summary]:
    """Return the samples of the lipid table in `results`, and their exclusions for `outcome`."""
    imported = results["imported"]
    exclusions = [
        *(
            (reason[:1].upper() + reason[1:], count)
            for reason, count in imported["samples_left_out"].items()
        ),
        *(
            (row["reason"], row["count"])
            for row in results["preparation"]["left_out"]
            if row["outcome"] == outcome
        ),
    ]
    sample_count = imported["samples"] + sum(imported["samples_left_out"].values())
    return build_flow_steps("Samples in the lipid table", sample_count, exclusions)


def _build_finding(results: StepResults, outcome: str) -> Finding:
    scores = results["summary"][outcome]
    baseline = format_significant(scores[f"rmse_{scores['baseline']}"])
    return Finding(
        question=f"Do lipids improve the prediction of {get_outcome_label(outcome)}?",
        answer=describe_gain(scores["verdict"] == Verdict.GAIN),
        measure="RMSE",
        estimate=format_interval(scores["intervals"]["rmse"], len(baseline.partition(".")[2])),
        baseline_label="Covariates" if scores["baseline"] == "covariates_only" else "The mean",
        baseline=baseline,
        sample_size=list_flow_steps(results, outcome)[-1]["remaining"],
    )


def _build_outcome_context(results: StepResults, outcome: str) -> OutcomeContext:
    scores = results["summary"][outcome]
    return OutcomeContext(
        name=outcome,
        scores=scores,
        baseline_rmse=scores[f"rmse_{scores['baseline']}"],
        panel=results["panels"][outcome],
    )


def _build_selection_tables(results: StepResults) -> dict[str, Table]:
    """Return the tables of the paper's selection method, named `<kind>/<outcome>`."""
    votes, importances, signatures = (
        results[name] for name in ("votes", "importances", "signatures")
    )
    return {
        f"{kind}/{outcome}": table
        for outcome in results["summary"]
        for kind, table in {
            "selection_votes": tables.build_vote_table(votes[votes["outcome"] == outcome]),
            "forest_importances": tables.build_importance_table(
                importances[importances["outcome"] == outcome]
            ),
            "group_differences": tables.build_difference_table(signatures["outcomes"][outcome]),
        }.items()
    }
