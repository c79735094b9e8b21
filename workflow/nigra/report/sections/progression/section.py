"""The context and figures of the section on progression subtypes and rates."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from nigra.core.categories import SUBTYPES
from nigra.report.common.cohort import build_characteristics_table
from nigra.report.context import (
    SectionContext,
    Table,
    build_flow_table,
    build_unused_columns_table,
)
from nigra.report.flow import plot_flow
from nigra.report.labels import get_custom_label, get_inline_label, get_label
from nigra.report.loader import ReportInputs, StepResults, Summary
from nigra.report.sections.progression import (
    prediction_plots,
    prediction_tables,
    rate_tables,
    subtype_plots,
    subtype_profiles,
    subtype_tables,
)
from nigra.report.sections.progression.findings import list_findings

NAME = "progression"
TITLE = "Progression"


@dataclass(frozen=True, kw_only=True)
class ProgressionContext(SectionContext):
    """Labels and flags for the text.

    `headline_rate` is the first axis whose rate of change could be predicted, if any.
    `is_replicated` is True if the replication was requested and had enough data.
    """

    cohort_label: str = ""
    axis_notes: Sequence[str] = ()
    reversed_items: Sequence[str] = ()
    headline_rate: Summary | None = None
    has_stack: bool = False
    is_replicated: bool = False
    risk_covariates: Sequence[str] = ()


def build_context(inputs: ReportInputs) -> ProgressionContext:
    """Return the tables and labels of the progression analysis in `inputs`.

    If it stopped for insufficient data, only the tables of its inputs are returned.
    """
    results = inputs.get_results(NAME)
    if not (preparation := results.get("preparation")):
        return ProgressionContext(has_results=False)
    input_tables = {
        "participant_flow": build_flow_table(preparation["flow"]),
        "unused_columns": build_unused_columns_table(preparation["unused_columns"]),
    }
    if not results.get("summary"):
        return ProgressionContext(has_results=False, tables=input_tables)
    axis_notes = list(results["space"]["notes"])
    if "sleep" in results["space"]["axes"]:
        axis_notes.append(
            "The third axis is named sleep by elimination, as in the original paper. It represents "
            "whatever is neither motor nor cognitive."
        )
    risk_score = results["biomarkers"]["risk_score"]
    headline_rate = next((axis for axis in results["pace"]["axes"] if axis["prediction"]), None)
    subtypes = results["subtypes"]
    members = {
        name.capitalize(): subtypes.loc[subtypes["subtype"] == name, "participant"]
        for name in SUBTYPES
    }
    return ProgressionContext(
        has_results=True,
        tables={
            "baseline_characteristics": build_characteristics_table(inputs, members),
            **input_tables,
            **_build_result_tables(inputs),
            **subtype_profiles.build_tables(results, _select_label_function(inputs)),
        },
        findings=list_findings(results, headline_rate, _is_replicated(results)),
        cohort_label=inputs.cohort_labels.get(preparation["cohort"], "the visits table"),
        axis_notes=axis_notes,
        reversed_items=list(map(_select_label_function(inputs), results["space"]["flipped"])),
        headline_rate=headline_rate,
        has_stack=bool(results.get("stack")),
        is_replicated=_is_replicated(results),
        risk_covariates=[
            get_inline_label(covariate)
            for covariate in (risk_score["covariates"] if risk_score else [])
        ],
    )


def plot_figures(inputs: ReportInputs) -> Iterator[tuple[str, Figure]]:
    """Yield the figures on subtypes, prediction and replication that `inputs` allows."""
    results, is_simulated = inputs.get_results(NAME), inputs.is_simulated
    subtypes, axes = results["subtypes"], results["space"]["axes"]
    get_item_label, flow_steps = _select_label_function(inputs), results["preparation"]["flow"]
    counts = "{patients:,} patients and {controls:,} controls".format_map(results["preparation"])
    outcome = f"Analysed: {counts}" if results["preparation"]["controls"] else "Patients analysed"
    yield "participant_flow", plot_flow(flow_steps, is_simulated, outcome)
    yield (
        "progression_space",
        subtype_plots.plot_space(subtypes, results["coordinates"], axes, is_simulated),
    )
    figure = subtype_plots.plot_trajectories(results["trajectories"], axes, is_simulated)
    yield "subtype_trajectories", figure
    yield from subtype_profiles.plot_figures(results, get_item_label, is_simulated)
    yield "mixture_bic", subtype_plots.plot_bic(results["evidence"]["bic"], is_simulated)
    if len(results["rates"]):
        yield "rates", subtype_plots.plot_rates(results["rates"], subtypes, is_simulated)
    if len(results["time_courses"]):
        yield (
            "biomarker_courses",
            subtype_plots.plot_biomarkers(results["time_courses"], is_simulated),
        )

    prediction, stack = results["prediction"], results.get("stack")
    yield (
        "prediction_performance",
        prediction_plots.plot_performance(prediction, stack, is_simulated),
    )
    figure = prediction_plots.plot_importance(prediction, stack, get_item_label, is_simulated)
    yield "item_importance", figure
    figure = prediction_plots.plot_auc_by_item_count(prediction, stack, is_simulated)
    yield "auc_by_item_count", figure
    if panels := results["biomarkers"]["panels"]:
        yield "panel_roc_curves", prediction_plots.plot_panel_roc_curves(panels, is_simulated)
    if stack and stack["panel_shap"]:
        figure = prediction_plots.plot_shap_heat_map(
            stack["panel_shap"], get_item_label, is_simulated
        )
        yield "panel_importance", figure

    if _is_replicated(results):
        replication, pdbp_subtypes = results["replication"], results["pdbp_subtypes"]
        figure = prediction_plots.plot_replication(pdbp_subtypes, replication, is_simulated)
        yield "replication", figure
        yield "replication_flow", plot_flow(replication["flow"], is_simulated, "Analysed in PDBP")
        if measures := [row for row in replication["comparison"] if "density" in row]:
            labels = [_get_discovery_heading(inputs), "PDBP"]
            yield "cohorts", subtype_plots.plot_densities(measures, labels, is_simulated)


def _is_replicated(results: StepResults) -> bool:
    return "replication" in results and not results["replication"]["obstacle"]


def _select_label_function(inputs: ReportInputs) -> Callable[[str], str]:
    is_download = inputs.get_results(NAME)["preparation"]["cohort"] in inputs.cohort_labels
    return get_label if is_download else get_custom_label


def _get_discovery_heading(inputs: ReportInputs) -> str:
    cohort = inputs.get_results(NAME)["preparation"]["cohort"]
    return inputs.cohort_labels.get(cohort, "Visits table")


def _build_result_tables(inputs: ReportInputs) -> dict[str, Table]:
    results, discovery_heading = inputs.get_results(NAME), _get_discovery_heading(inputs)
    get_item_label = _select_label_function(inputs)
    prediction, stack = results["prediction"], results.get("stack")
    rates, biomarkers = results["pace"], results["biomarkers"]
    dropped_items = [
        [get_item_label(row["item"]), row["reason"]]
        for row in results["preparation"]["dropped_items"]
    ]
    tables = {
        "excluded_items": Table(["Item", "Reason"], dropped_items),
        "axes": subtype_tables.build_axis_table(results["space"], get_item_label),
        "cluster_evidence": subtype_tables.build_evidence_table(results["evidence"]),
        **rate_tables.build_tables(rates["axes"]),
        "auc_by_month": prediction_tables.build_auc_table(prediction, stack),
        "auc_baselines": prediction_tables.build_baseline_table(prediction, stack),
        "predictor_panels": prediction_tables.build_panel_table(biomarkers["panels"], stack),
    }
    if biomarkers["nfl"]:
        tables["neurofilament_light"] = subtype_tables.build_nfl_table(biomarkers["nfl"]["tests"])
    if biomarkers["risk_score"]:
        tables["genetic_risk"] = subtype_tables.build_risk_table(biomarkers["risk_score"]["tests"])
    if _is_replicated(results):
        replication = results["replication"]
        tables |= {
            "replication": prediction_tables.build_replication_table(
                replication, discovery_heading
            ),
            "replication_gains": prediction_tables.build_replication_gain_table(replication),
            "cohorts": prediction_tables.build_cohort_table(
                replication["comparison"], discovery_heading
            ),
            "replication_flow": build_flow_table(replication["flow"]),
        }
    return tables
