"""The supplementary figures of the lipids section: dose, spread of errors, and class radars."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.figure import Figure

from nigra.report.filters import get_outcome_label
from nigra.report.loader import StepResults, Summary
from nigra.report.sections.lipids.plots import create_panel_grid, plot_radars
from nigra.report.style import COLORS, LIGHT_GRAY, truncate_label

_BOX_STATISTICS = ["whislo", "q1", "med", "q3", "whishi"]


def plot_figures(results: StepResults, is_simulated: bool) -> Iterator[tuple[str, Figure]]:
    """Yield the figures for which the lipid analysis's `results` have data."""
    signatures = results["signatures"]["outcomes"]
    bands = {
        outcome: scores["bands"]
        for outcome, scores in results["summary"].items()
        if any("error_quantiles" in band for band in scores["bands"])
    }
    if bands:
        yield "error_spread", _plot_error_spread(bands, is_simulated)
    if doses := {name: entry["dose"] for name, entry in signatures.items() if entry.get("dose")}:
        yield "dose_by_severity", _plot_doses(doses, is_simulated)
    for outcome, signature in signatures.items():
        if radars := signature.get("class_radars"):
            figure = plot_radars(list(radars.values()), signature["sizes"], is_simulated)
            yield f"class_radar_charts/{outcome}", figure


def _plot_error_spread(bands: Mapping[str, list[Summary]], is_simulated: bool) -> Figure:
    figure, panels = create_panel_grid(len(bands), 2.1, is_simulated)
    for panel, (outcome, rows) in zip(panels, bands.items(), strict=True):
        boxes = [
            dict(zip(_BOX_STATISTICS, row["error_quantiles"], strict=True))
            | {"label": " to ".join(f"{end:.3g}" for end in sorted({row["from"], row["to"]}))}
            for row in rows
        ]
        panel.axhline(0, color=LIGHT_GRAY, linestyle=":")
        panel.bxp(boxes, showfliers=False, widths=0.6, medianprops={"color": COLORS[0]})
        panel.tick_params("x", labelrotation=90)
        panel.set(
            xlabel=truncate_label(get_outcome_label(outcome)),
            ylabel="Predicted \N{MINUS SIGN} observed",
        )
    return figure


def _plot_doses(doses: Mapping[str, list[Summary]], is_simulated: bool) -> Figure:
    figure, panels = create_panel_grid(len(doses), 1.6, is_simulated)
    for panel, (outcome, rows) in zip(panels, doses.items(), strict=True):
        positions = np.arange(len(rows))
        means, errors = ([row[key] for row in rows] for key in ("mean", "error"))
        panel.bar(positions, means, 0.6, yerr=errors, color=COLORS[4])
        panel.set_xticks(positions, [f"{row['band']}\nn = {row['people']}" for row in rows])
        panel.set(xlabel=truncate_label(get_outcome_label(outcome)), ylabel="LEDD, mg per day")
    return figure
