"""The figures on the discrimination and calibration of the risks."""

import numpy as np
from matplotlib.figure import Figure

from nigra.prognosis.labels import get_event_label
from nigra.report.loader import Summary
from nigra.report.sections.prognosis.accuracy_tables import MODEL_LABELS
from nigra.report.style import (
    FULL_WIDTH,
    LIGHT_GRAY,
    add_legend,
    create_figure,
    get_marker_style,
    truncate_label,
)

_MAX_ROW_COUNT, _MAX_CALIBRATION_PANELS = 20, 4


def plot_discrimination(entries: list[Summary], is_simulated: bool) -> Figure:
    """Plot the AUC of the model and the baselines, with one row for each of the risk `entries`."""
    entries = entries[:_MAX_ROW_COUNT]
    figure = create_figure(5.2, 1 + 0.3 * len(entries), is_simulated)
    panel = figure.subplots()
    panel.axvline(0.5, color=LIGHT_GRAY, linewidth=0.6)
    for index, name in enumerate(entries[0]["models"]):
        value, low, high = (
            np.array([entry["models"][name]["auc"][key] for entry in entries])
            for key in ("value", "low", "high")
        )
        positions, style = np.arange(len(entries)) + 0.17 * (index - 1.5), get_marker_style(index)
        panel.hlines(positions, low, high, color=style["color"], linewidth=0.7)
        panel.plot(value, positions, linestyle="none", label=MODEL_LABELS[name], **style)
    labels = [
        f"{truncate_label(get_event_label(entry['event']), 40)}\n{_describe_period(entry)}"
        for entry in entries
    ]
    panel.set_yticks(range(len(entries)), labels)
    panel.set(ylim=(len(entries) - 0.5, -0.5), xlabel="Time-dependent AUC")
    panel.set_xlim(right=1)
    add_legend(figure, panel)
    return figure


def plot_calibration(entries: list[Summary], is_simulated: bool) -> Figure:
    """Plot observed against predicted risk, with one panel for each of the first `entries`."""
    entries = entries[:_MAX_CALIBRATION_PANELS]
    width = FULL_WIDTH * max(len(entries), 1.3) / _MAX_CALIBRATION_PANELS
    figure = create_figure(width, 2.3, is_simulated)
    panels = figure.subplots(1, len(entries), squeeze=False)[0]
    for panel, entry in zip(panels, entries, strict=True):
        predicted = [point["predicted"] for point in entry["calibration_curve"]]
        value, low, high = (
            [point["observed"][key] for point in entry["calibration_curve"]]
            for key in ("value", "low", "high")
        )
        limit, style = min(1.05 * max([*predicted, *high, 0.05]), 1.02), get_marker_style(0)
        panel.plot([0, limit], [0, limit], color=LIGHT_GRAY, linewidth=0.6)
        panel.vlines(predicted, low, high, color=style["color"], linewidth=0.7)
        panel.plot(predicted, value, clip_on=False, **style)
        title = f"{truncate_label(get_event_label(entry['event']), 28)}\n{_describe_period(entry)}"
        panel.set(xlim=(0, limit), ylim=(0, limit), title=title, xlabel="Predicted risk")
    panels[0].set_ylabel("Observed incidence")
    return figure


def _describe_period(entry: Summary) -> str:
    return f"months {entry['landmark']:g} to {entry['landmark'] + entry['horizon']:g}"
