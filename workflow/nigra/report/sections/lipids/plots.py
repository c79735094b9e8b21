"""The figures of the lipids section. `is_simulated` labels a figure as simulated."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nigra.report.filters import get_outcome_label
from nigra.report.labels import get_label
from nigra.report.loader import Summary
from nigra.report.style import (
    COLORS,
    FULL_WIDTH,
    GRAY,
    add_legend,
    create_figure,
    get_marker_style,
    truncate_label,
)

_MODEL_STYLES = {
    "nested": ("Selected within each split", COLORS[0], "o-"),
    "mean_only": ("Mean alone", GRAY, "s:"),
    "covariates_only": ("Covariates alone", COLORS[2], "^-"),
    "paper_protocol": ("Paper's protocol", COLORS[1], "D--"),
    "nested_without_age": ("Within each split, without age", COLORS[4], "v--"),
}
_MAX_COLUMNS, _MAX_BARS = 4, 15


def plot_errors(summary: Mapping[str, Summary], is_simulated: bool) -> Figure:
    """Plot each model's RMSE with its confidence interval, one panel per outcome of `summary`."""
    figure, panels = create_panel_grid(len(summary), 1.3, is_simulated)
    for panel, (outcome, scores) in zip(panels, summary.items(), strict=True):
        for row, (name, (label, color, line_style)) in enumerate(list(_MODEL_STYLES.items())[:4]):
            rmse = scores["intervals"]["rmse" if name == "nested" else f"rmse_{name}"]
            margin = rmse["high"] - rmse["value"]
            panel.errorbar(
                rmse["value"], -row, xerr=margin, fmt=line_style[0], color=color, label=label
            )
        panel.set(
            title=truncate_label(get_outcome_label(outcome)),
            xlabel="RMSE",
            yticks=[],
            ylim=(-3.6, 0.6),
        )
    add_legend(figure, panels[0])
    return figure


def plot_errors_by_band(summary: Mapping[str, Summary], is_simulated: bool) -> Figure:
    """Plot each model's RMSE by band of severity, one panel per outcome of `summary`."""
    figure, panels = create_panel_grid(len(summary), 1.8, is_simulated)
    for panel, (outcome, scores) in zip(panels, summary.items(), strict=True):
        midpoints = [(band["from"] + band["to"]) / 2 for band in scores["bands"]]
        for name, (label, color, line_style) in _MODEL_STYLES.items():
            panel.plot(
                midpoints,
                [band[name] for band in scores["bands"]],
                line_style,
                color=color,
                label=label,
            )
        panel.set(
            xlabel=f"{truncate_label(get_outcome_label(outcome))} (band midpoint)",
            ylabel="RMSE",
            ylim=(0, None),
        )
    add_legend(figure, panels[0])
    return figure


def plot_frequencies(frequencies: pd.DataFrame, thresholds: Summary, is_simulated: bool) -> Figure:
    """Plot one outcome's highest selection `frequencies`, and the permutation `thresholds`."""
    figure = create_figure(FULL_WIDTH, 2.4, is_simulated)
    for panel, kind in zip(figure.subplots(1, 2), ["class", "species"], strict=True):
        top_rows = frequencies[frequencies["kind"] == kind].nlargest(_MAX_BARS, "frequency")[::-1]
        colors = np.where(top_rows["above_chance"], COLORS[0], "#aab2bc")
        panel.barh(range(len(top_rows)), top_rows["frequency"], color=colors)
        panel.set_yticks(range(len(top_rows)), [get_label(name)[:30] for name in top_rows["name"]])
        panel.axvline(thresholds[f"{kind}_threshold"], color="k", linestyle="--", linewidth=1)
        panel.set(title=kind.capitalize(), xlabel="Fraction of splits", xlim=(0, 1.02))
    return figure


def plot_tertiles(
    lipids: Sequence[Summary], tertile_labels: Sequence[str], outcome: str, is_simulated: bool
) -> Figure:
    """Plot the mean of each of `lipids` by tertile of `outcome`, overall and by sex.

    `tertile_labels` label the x axis.
    """
    figure, panels = create_panel_grid(len(lipids), 1.2, is_simulated)
    for panel, lipid in zip(panels, lipids, strict=True):
        for index, (group, line) in enumerate(lipid["lines"].items()):
            table = pd.DataFrame(line, ["mean", "error"], tertile_labels, dtype=float).T
            style = (
                get_marker_style(index - 1) | {"ls": "--"}
                if index
                else {"color": "k", "marker": "."}
            )
            positions = np.arange(len(tertile_labels)) + 0.05 * (index - 1)
            label = group.capitalize() if index else "All participants"
            panel.plot(positions, table["mean"], ms=2.5, label=label, **style)
            limits = table["mean"] - table["error"], table["mean"] + table["error"]
            panel.vlines(positions, *limits, color=style["color"], linewidth=0.7)
        panel.set(title=lipid["name"][:30], xlim=(-0.25, len(tertile_labels) - 0.75), xticks=[])
    for panel in panels[-_MAX_COLUMNS:]:
        panel.set_xticks(range(len(tertile_labels)), tertile_labels)
        panel.set_xlabel(truncate_label(get_outcome_label(outcome)))
    for panel in panels[::_MAX_COLUMNS]:
        panel.set_ylabel("Concentration")
    add_legend(figure, panels[0])
    return figure


def plot_radars(
    signatures: Sequence[Summary], group_sizes: Mapping[str, int], is_simulated: bool
) -> Figure:
    """Plot a radar chart of each of `signatures`. The legend shows the `group_sizes`."""
    figure = create_figure(FULL_WIDTH, 2.9, is_simulated)
    for panel_number, signature in enumerate(signatures, 1):
        panel = figure.add_subplot(1, len(signatures), panel_number, projection="polar")
        angles = np.linspace(0, 2 * np.pi, len(signature["names"]) + 1)
        for index, (group, means) in enumerate(signature["groups"].items()):
            polygon = np.array([*means, means[0]], float)
            panel.plot(
                angles,
                polygon,
                label=f"{group.capitalize()} (n = {group_sizes[group]})",
                **get_marker_style(index),
            )
        radius = max(
            1, np.ceil(np.nanmax(abs(np.array(list(signature["groups"].values()), float))) * 2) / 2
        )
        panel.set_xticks(
            angles[:-1], [truncate_label(get_label(name), 16) for name in signature["names"]]
        )
        panel.set(ylim=(-1.3 * radius, radius), yticks=[-radius, 0, radius])
        for label, cosine in zip(panel.get_xticklabels(), np.cos(angles), strict=False):
            label.set(ha="center" if abs(cosine) < 0.1 else "left" if cosine > 0 else "right")
        panel.tick_params("x", pad=-2)
        panel.tick_params("y", labelsize="small")
    add_legend(figure, figure.axes[0])
    return figure


def create_panel_grid(
    panel_count: int, row_height_inches: float, is_simulated: bool
) -> tuple[Figure, list[Any]]:
    """Return a figure of `panel_count` panels in rows of `row_height_inches`, and the panels."""
    row_count, column_count = (
        -(-panel_count // _MAX_COLUMNS),
        min(max(panel_count, 2), _MAX_COLUMNS),
    )
    figure = create_figure(FULL_WIDTH, 0.5 + row_height_inches * row_count, is_simulated)
    return figure, [
        figure.add_subplot(row_count, column_count, index + 1) for index in range(panel_count)
    ]
