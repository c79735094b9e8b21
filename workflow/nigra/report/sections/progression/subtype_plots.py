"""The figures on subtypes and rates. `is_simulated` labels a figure as simulated."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nigra.report.context import MIN_CELL_SIZE
from nigra.report.filters import get_score_label
from nigra.report.style import COLORS, FULL_WIDTH, LIGHT_GRAY, MARKERS, add_legend, create_figure

SUBTYPE_STYLES: dict[str, dict[str, Any]] = {
    "control": {"color": LIGHT_GRAY, "marker": MARKERS[3]},
    "no subtype": {"color": LIGHT_GRAY, "marker": MARKERS[3]},
    "slow": {"color": COLORS[0], "marker": MARKERS[0]},
    "moderate": {"color": COLORS[1], "marker": MARKERS[1]},
    "fast": {"color": COLORS[3], "marker": MARKERS[2]},
}
_BIOMARKER_COLUMN_COUNT = 5


def draw_scatter(panel: Axes, participants: pd.DataFrame, x_column: str, y_column: str) -> None:
    """Draw `y_column` against `x_column` on `panel`, one marker for each of `participants`."""
    for subtype, style in SUBTYPE_STYLES.items():
        if len(rows := participants[participants["subtype"] == subtype]):
            marker_size = min(10, 1500 / len(participants) + 1)
            panel.scatter(
                rows[x_column],
                rows[y_column],
                marker_size,
                alpha=0.8,
                lw=0,
                label=subtype.capitalize(),
                **style,
            )
    panel.set(xlabel=get_score_label(x_column), ylabel=get_score_label(y_column))


def draw_subtype_plane(panel: Axes, subtypes: pd.DataFrame, axes: Sequence[str]) -> None:
    """Draw the rank 2 NMF coordinates of `subtypes` on `panel`, which decide the subtype.

    The axes have clinical labels only if the three `axes` are the paper's, with motor first.
    """
    draw_scatter(panel, subtypes, "plane2", "plane1")
    is_named = axes[0] == "motor" and set(axes[1:]) == {"cognitive", "sleep"}
    labels = ("Cognitive and sleep", "Motor") if is_named else ("Second axis", "First axis")
    panel.set(xlabel=labels[0], ylabel=labels[1])


def plot_space(
    subtypes: pd.DataFrame, coordinates: pd.DataFrame, axes: Sequence[str], is_simulated: bool
) -> Figure:
    """Plot the rank 2 plane of `subtypes`, and each pair of the three `axes` of `coordinates`."""
    figure = create_figure(FULL_WIDTH, 2.2, is_simulated)
    plane_panel, *pair_panels = figure.subplots(1, 4)
    draw_subtype_plane(plane_panel, subtypes, axes)
    plane_panel.set_title("Two axes")
    pair_panels[1].set_title("Three axes")
    for panel, (y_column, x_column) in zip(pair_panels, combinations(axes, 2), strict=True):
        draw_scatter(panel, coordinates, x_column, y_column)
    add_legend(figure, pair_panels[0])
    return figure


def plot_trajectories(positions: pd.DataFrame, axes: Sequence[str], is_simulated: bool) -> Figure:
    """Plot each subtype's mean of `positions` by month, with one panel for each of `axes`."""
    figure = create_figure(FULL_WIDTH, 2.2, is_simulated)
    panels = figure.subplots(1, len(axes), sharey=True)
    for panel, axis in zip(panels, axes, strict=True):
        means = positions.groupby(["subtype", "month"])[axis].agg(["mean", "sem", "count"])
        means = means[means["count"] >= MIN_CELL_SIZE].reset_index()
        _draw_means_by_month(panel, means.assign(error=1.96 * means["sem"]), get_score_label(axis))
    panels[0].set_ylabel("Position (higher is worse)")
    add_legend(figure, panels[0])
    return figure


def plot_biomarkers(means: pd.DataFrame, is_simulated: bool) -> Figure:
    """Plot `means` by month and subtype, one panel per vital sign or assay."""
    measures = means.groupby(["kind", "measure"])
    row_count = -(-measures.ngroups // _BIOMARKER_COLUMN_COUNT)
    figure = create_figure(FULL_WIDTH, 0.5 + 1.35 * row_count, is_simulated)
    for panel_number, ((_, measure), measure_means) in enumerate(measures, 1):
        _draw_means_by_month(
            figure.add_subplot(row_count, _BIOMARKER_COLUMN_COUNT, panel_number),
            measure_means,
            measure,
        )
    for panel in figure.axes[::_BIOMARKER_COLUMN_COUNT]:
        panel.set_ylabel("Mean")
    for panel in figure.axes[:-_BIOMARKER_COLUMN_COUNT]:
        panel.set_xlabel("")
    add_legend(figure, *figure.axes)
    return figure


def plot_bic(scores: Mapping[str, list[float]], is_simulated: bool) -> Figure:
    """Plot the BIC `scores` of the paper's fit and the converged fit, relative to the lowest."""
    figure = create_figure(4.8, 1.9, is_simulated)
    panel, min_bic = figure.subplots(), min(scores["paper"] + scores["converged"])
    fits = {"paper": "The paper's fit", "converged": "Fitted to convergence"}
    for (name, label), color, marker in zip(fits.items(), COLORS[2::3], MARKERS, strict=False):
        differences = np.array(scores[name]) - min_bic
        panel.plot(scores["components"], differences, color=color, marker=marker, label=label)
    panel.set(
        xlabel="Number of components",
        ylabel="BIC minus the lowest BIC",
        xticks=scores["components"],
    )
    figure.legend(loc="outside right center")
    return figure


def plot_rates(rates: pd.DataFrame, subtypes: pd.DataFrame, is_simulated: bool) -> Figure:
    """Plot annual `rates` against baseline level, colored by `subtypes`, one panel per axis."""
    rates = rates.dropna().merge(subtypes[["participant", "subtype"]], "left").fillna("no subtype")
    by_axis = rates.groupby("axis", sort=False)
    figure = create_figure(FULL_WIDTH, 2.3, is_simulated)
    panels = figure.subplots(1, by_axis.ngroups, squeeze=False)[0]
    for panel, (axis, rows) in zip(panels, by_axis, strict=True):
        draw_scatter(panel, rows, "level", "rate")
        margin = 1.96 * rows["rate_se"].median()
        panel.errorbar(
            1.08 * rows["level"].max(), rows["rate"].mean(), margin, color="k", capsize=3
        )
        panel.axhline(0, color=LIGHT_GRAY, linewidth=0.8)
        panel.set(title=get_score_label(axis), xlabel="Level at baseline", ylabel="Annual change")
    add_legend(figure, *panels)
    return figure


def plot_densities(
    measures: Sequence[Mapping[str, Any]], cohort_labels: Sequence[str], is_simulated: bool
) -> Figure:
    """Plot the density of each of `measures`, with one curve for each of `cohort_labels`."""
    figure = create_figure(5.5, 2, is_simulated)
    panels = figure.subplots(1, len(measures), squeeze=False)[0]
    for panel, row in zip(panels, measures, strict=True):
        grid, *curves = row["density"]
        for name, curve, color, line_style in zip(
            cohort_labels, curves, COLORS[2::3], ["-", "--"], strict=True
        ):
            panel.plot(grid, curve, line_style, color=color, label=name)
        panel.set(xlabel=row["measure"], ylabel="Density", yticks=[], ylim=(0, None))
    add_legend(figure, panels[0])
    return figure


def _draw_means_by_month(panel: Axes, means: pd.DataFrame, title: str) -> None:
    for subtype, style in SUBTYPE_STYLES.items():
        if len(rows := means[means["subtype"] == subtype]):
            panel.plot(rows["month"], rows["mean"], ms=2.5, label=subtype.capitalize(), **style)
            limits = rows["mean"] - rows["error"], rows["mean"] + rows["error"]
            panel.vlines(rows["month"], *limits, color=style["color"], linewidth=0.7)
    panel.set_title(title)
    panel.set_xlabel("Month")
    panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 1.2, 2.4, 3, 6, 10]))
