"""The report section on T1 morphometry."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nigra.report.context import (
    Finding,
    Row,
    SectionContext,
    build_count_table,
    build_unused_columns_table,
)
from nigra.report.flow import build_flow_steps, plot_flow
from nigra.report.loader import ReportInputs, Summary
from nigra.report.sections.atrophy_map import plot_atrophy_map
from nigra.report.sections.nuclei import build_side_table, plot_asymmetry, select_sides
from nigra.report.sections.t1_quality import build_quality_table
from nigra.report.style import COLORS, create_figure

NAME = "morphometry"
TITLE = "Morphometry"

_MAX_CORTEX_VOXEL_MM = 1.5
_QUALITY_COUNTS = {
    "outliers": "Scans with features, flagged as outliers in image quality",
    "kept_by_rating": "Scans with features, kept by their ratings despite low image quality",
}
# The prefix of an atlas's name, its label, and its key in references.yaml.
_ATLAS_CITATIONS = [
    ("desikan", "Desikan", "desikan"),
    ("cammoun", "Cammoun", "cammoun"),
    ("pauli", "Pauli", "pauli"),
    ("pd_ica", "PD-ICA", "zeighami"),
]


@dataclass(frozen=True, kw_only=True)
class MorphometryContext(SectionContext):
    """`atlas_citations` has the label and reference key of each published atlas that was used."""

    is_too_coarse: bool = False
    has_nuclei: bool = False
    outlier_count: int = 0
    atlas_citations: Sequence[tuple[str, str]] = ()


def build_context(inputs: ReportInputs) -> MorphometryContext:
    """Return the quality control counts and atlas citations for the morphometry in `inputs`."""
    results = inputs.get_results(NAME)
    if not (summary := results.get("summary")):
        return MorphometryContext(has_results=False)
    counts: list[Row] = [
        ["T1 scans", summary["scans"]],
        ["Scans with features", summary["passed"]],
        ["Participants with features", summary["people"]],
        *([f"Scans excluded: {problem}", count] for problem, count in summary["problems"].items()),
    ]
    quality = summary.get("quality", {})
    counts += [[label, quality[key]] for key, label in _QUALITY_COUNTS.items() if quality.get(key)]
    unused_columns = summary["unused_columns"] if summary["ratings"] else []
    sides = select_sides(results.get("volumes"))
    return MorphometryContext(
        has_results=True,
        tables={
            "scan_counts": build_count_table(counts),
            "image_quality": build_quality_table(results["scans"], quality.get("limits", {})),
            "nuclei": build_side_table(sides),
            "unused_columns": build_unused_columns_table(unused_columns),
        },
        findings=[
            Finding(
                question="How many T1 scans passed quality control?",
                answer=f"{summary['passed']:,} of {summary['scans']:,}",
                sample_size=summary["people"],
            )
        ],
        has_nuclei=not sides.empty,
        outlier_count=quality.get("outliers", 0),
        is_too_coarse=results["atlases"]["voxel_mm"] > _MAX_CORTEX_VOXEL_MM,
        atlas_citations=_list_atlas_citations(results["atlases"]),
    )


def plot_figures(inputs: ReportInputs) -> Iterator[tuple[str, Figure]]:
    """Yield the flow diagram, and the overview if any scan in `inputs` passed quality control."""
    results, is_simulated = inputs.get_results(NAME), inputs.is_simulated
    summary = results["summary"]
    exclusions = [(f"Quality control: {name}", n) for name, n in summary["problems"].items()]
    steps = build_flow_steps("T1 scans", summary["scans"], exclusions)
    yield "participant_flow", plot_flow(steps, is_simulated, "Scans with features")
    if summary["passed"]:
        figure = _plot_overview(results["thickness"], results["scans"], is_simulated)
        yield "thickness_and_volume", figure
    sides = select_sides(results.get("volumes"))
    if len(sides) and sides["asymmetry"].notna().any():
        yield "nucleus_asymmetry", plot_asymmetry(sides, is_simulated)
    if len(slices := results.get("map_slices", ())):
        yield "pd_ica_map", plot_atrophy_map(slices, is_simulated)


def _list_atlas_citations(atlases: Summary) -> list[tuple[str, str]]:
    if atlases["stand_ins"]:
        return []
    return [
        (label, reference_key)
        for prefix, label, reference_key in _ATLAS_CITATIONS
        if any(prefix in atlas for atlas in atlases["found"])
    ]


def _plot_overview(thickness: pd.DataFrame, scans: pd.DataFrame, is_simulated: bool) -> Figure:
    """Plot left against right cortical thickness, and a histogram of intracranial volume."""
    figure = create_figure(5.5, 2.2, is_simulated)
    symmetry_panel, volume_panel = figure.subplots(1, 2)
    atlases = thickness["atlas"]
    coarsest_atlas = min(atlases, key=atlases.value_counts().get, default="")
    means = thickness[atlases == coarsest_atlas].groupby("region")["thickness_mm"].mean()
    pairs = pd.DataFrame(
        {
            side: means.filter(regex=f"^{side}_").rename(lambda region: region.partition("_")[2])
            for side in ("left", "right")
        }
    )
    symmetry_panel.axline((2, 2), slope=1, color="#aab2bc", linewidth=1)
    symmetry_panel.scatter(pairs["left"], pairs["right"], color=COLORS[0], linewidths=0)
    symmetry_panel.set(
        xlabel="Left hemisphere, mm", ylabel="Right hemisphere, mm", title="Mean cortical thickness"
    )
    volumes_ml = scans["intracranial_volume"] / 1000
    bin_edges = np.arange(volumes_ml.min() // 50 * 50, volumes_ml.max() + 51, 50)
    volume_panel.hist(volumes_ml, bin_edges, color=COLORS[0])
    volume_panel.set(xlabel="Intracranial volume, ml", ylabel="Scans")
    volume_panel.locator_params(axis="y", integer=True)
    return figure
