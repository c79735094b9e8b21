"""The context and figures of the section on biotypes and axes from similarity network fusion."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from nigra.report.common.cohort import build_characteristics_table
from nigra.report.context import SectionContext, Table
from nigra.report.filters import get_feature_label
from nigra.report.flow import plot_flow
from nigra.report.loader import ReportInputs, StepResults, Summary
from nigra.report.sections.fusion import axis_plots, biotype_plots, stability_plots, tables
from nigra.report.sections.fusion.features import FeatureLookup
from nigra.report.sections.fusion.findings import list_findings
from nigra.report.sections.fusion.marker_comparisons import build_marker_comparison_table
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL

NAME = "fusion"
TITLE = "Biotypes and axes"

_MIN_CONFIDENCE = 0.9


@dataclass(frozen=True, kw_only=True)
class FusionContext(SectionContext):
    """Counts and flags for the text.

    `recoverable_count` is the number of excluded patients that fusion.partial_views would retain.
    `confident_fraction` is the fraction of patients with a confidence of at least 0.9.
    `confounds` names the possible confounders that differ significantly between the biotypes.
    `adjusted_views` pairs each set of covariates with the views that were adjusted for it.
    """

    recoverable_count: int = 0
    feature_labels: Mapping[str, list[str]] = field(default_factory=dict)
    view_names: Sequence[str] = ()
    feature_count: int = 0
    differing_feature_count: int = 0
    grid_point_count: int = 0
    omitted_fraction: float = 0
    confident_fraction: float = 0
    confounds: Sequence[str] = ()
    combat_views: Sequence[str] = ()
    adjusted_views: Sequence[tuple[list[str], list[str]]] = ()


def build_context(inputs: ReportInputs) -> FusionContext:
    """Return the tables and counts of the fusion in `inputs`.

    If fusion stopped for insufficient data, only the tables of its inputs are returned.
    """
    results = inputs.get_results(NAME)
    if not (preparation := results.get("preparation")):
        return FusionContext(has_results=False)
    input_tables = tables.build_input_tables(preparation, results.get("profile_summary"))
    recoverable_count = tables.count_recoverable_patients(preparation)
    feature_labels = {
        view["name"]: [get_feature_label(view["name"], name) for name in view["names"]]
        for view in preparation["views"]
    }
    if not results.get("summary"):
        return FusionContext(
            has_results=False,
            tables=input_tables,
            recoverable_count=recoverable_count,
            feature_labels=feature_labels,
        )
    profiles, consensus = results["profiles"].query("clustered"), results["consensus"]
    members = {
        f"Biotype {biotype}": participant_ids
        for biotype, participant_ids in results["biotypes"].groupby("biotype")["participant"]
    }
    return FusionContext(
        has_results=True,
        tables={
            "baseline_characteristics": build_characteristics_table(inputs, members),
            **input_tables,
            **_build_result_tables(results),
        },
        findings=list_findings(results),
        recoverable_count=recoverable_count,
        feature_labels=feature_labels,
        view_names=list(results["prepared"]["view"].unique()),
        feature_count=len(profiles),
        differing_feature_count=int((profiles["q"] < SIGNIFICANCE_LEVEL).sum()),
        grid_point_count=len(consensus["k"]) * len(consensus["mu"]),
        omitted_fraction=1 - results["resampling"]["kept_share"],
        confident_fraction=(results["confidence"]["confidence"] >= _MIN_CONFIDENCE).mean(),
        confounds=list_significant_confounds(results["profile_summary"]["confounds"]),
        combat_views=[view["name"] for view in preparation["views"] if view["combat"]],
        adjusted_views=_group_views_by_covariates(preparation["views"]),
    )


def plot_figures(inputs: ReportInputs) -> Iterator[tuple[str, Figure]]:
    """Yield the figures on stability, biotypes and axes that the results in `inputs` allow."""
    results, is_simulated = inputs.get_results(NAME), inputs.is_simulated
    axes, components = (results[name].set_index("participant") for name in ("axes", "components"))
    loadings, profiles = (results[name].query("clustered") for name in ("loadings", "profiles"))
    biotypes, stability = results["biotypes"]["biotype"].to_numpy(), results["stability"]
    features = FeatureLookup(results["prepared"], axes.index)

    flow_steps = tables.label_flow_steps(results["preparation"])
    yield "participant_flow", plot_flow(flow_steps, is_simulated, "Patients analysed")
    yield "hyperparameter_stability", stability_plots.plot_stability_maps(stability, is_simulated)
    figure = stability_plots.plot_coassignment(
        results["coassignment"],
        results["partitions"],
        stability["clusters"].unique(),
        biotypes,
        is_simulated,
    )
    yield "coassignment", figure
    yield "biotypes_on_axes", stability_plots.plot_axes(axes, biotypes, is_simulated)
    yield (
        "assignment_confidence",
        stability_plots.plot_confidence(results["confidence"], is_simulated),
    )

    yield (
        "biotype_profiles",
        biotype_plots.plot_profiles(profiles, features, biotypes, is_simulated),
    )
    if (markers := results["markers"]).shape[1]:
        marker_loadings = results["loadings"].query("not clustered")
        figure = biotype_plots.plot_markers(
            markers, marker_loadings, components, biotypes, is_simulated
        )
        yield "markers", figure
    if len(course_means := results["course_means"]):
        yield "clinical_course", biotype_plots.plot_clinical_course(course_means, is_simulated)
    if balance := results["comparisons"]["balance"]:
        yield "view_influence", biotype_plots.plot_view_balance(balance, is_simulated)

    figure = axis_plots.plot_axis_maps(
        components, results["aligned"], biotypes, loadings, features, is_simulated
    )
    yield "axis_maps", figure
    figure = axis_plots.plot_extreme_features(components, loadings, features, is_simulated)
    yield "axis_features", figure
    yield (
        "pca_comparison",
        axis_plots.plot_pca_comparison(results["profile_summary"]["pca"], is_simulated),
    )
    if controls := results["comparisons"]["controls"]:
        yield (
            "patients_and_controls",
            axis_plots.plot_patients_and_controls(controls["points"], is_simulated),
        )


def list_significant_confounds(confounds: Sequence[Summary]) -> list[str]:
    """Return the titles of the `confounds` that differ between biotypes after FDR correction."""
    return [row["title"] for row in confounds if (row["q"] or 1) < SIGNIFICANCE_LEVEL]


def _group_views_by_covariates(views: Sequence[Summary]) -> list[tuple[list[str], list[str]]]:
    names_by_covariates: dict[tuple[str, ...], list[str]] = {}
    for view in views:
        if covariates := tuple(view.get("covariates", ())):
            names_by_covariates.setdefault(covariates, []).append(view["name"])
    return [(list(covariates), names) for covariates, names in names_by_covariates.items()]


def _build_result_tables(results: StepResults) -> dict[str, Table]:
    preparation, comparisons = results["preparation"], results["comparisons"]
    profiles, contrasts = results["profiles"], results["contrasts"]
    course_tests, controls = results["course"]["tests"], comparisons["controls"]
    view_names = [view["name"] for view in preparation["views"]]
    return {
        "search_levels": tables.build_search_table(results["consensus"]["search"]["levels"]),
        "stable_regions": tables.build_region_table(results["consensus"]["regions"]),
        "differing_features": tables.build_feature_table(profiles, contrasts),
        "confounders": tables.build_confound_table(
            results["profile_summary"]["confounds"], preparation["partial_views"]
        ),
        "markers": tables.build_marker_table(profiles, contrasts, results["loadings"]),
        "slope_tests": tables.build_course_table(course_tests),
        "annual_change": tables.build_slope_table(course_tests),
        "axes": tables.build_axis_table(
            results["embedding"]["axes"], results["resampling"]["axes"]
        ),
        "held_out_scores": tables.build_held_out_table(comparisons["held_out"] or []),
        "alternative_groupings": tables.build_comparison_table(
            comparisons["partitions"], view_names
        ),
        "markers_by_grouping": build_marker_comparison_table(comparisons["partitions"]),
        "patients_and_controls": tables.build_control_table(controls["groups"] if controls else []),
    }
