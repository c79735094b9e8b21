"""The figures of one model's external validation."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nigra.report.loader import Summary
from nigra.report.sections.validate.tables import (
    get_compound_label,
    list_evaluated_outcomes,
    select_largest_differences,
)
from nigra.report.style import COLORS, FULL_WIDTH, LIGHT_GRAY, create_figure, truncate_label

_MAX_COLUMN_COUNT = 5
_NEGLIGIBLE_DIFFERENCE = 0.1


def plot_figures(model: Summary, name: str, is_simulated: bool) -> Iterator[tuple[str, Figure]]:
    """Yield the figures of the summary `model`, under the keys `<name>_<figure>`."""
    if outcomes := list_evaluated_outcomes(model):
        yield f"{name}_calibration", plot_calibration(outcomes, is_simulated)
    if features := select_largest_differences(model["comparison"]):
        yield f"{name}_cohorts", plot_differences(features, is_simulated)


def plot_calibration(outcomes: Sequence[Summary], is_simulated: bool) -> Figure:
    """Plot the observed against the predicted mean of each bin, one panel per outcome."""
    row_count = -(-len(outcomes) // _MAX_COLUMN_COUNT)
    column_count = -(-len(outcomes) // row_count)
    panel_size = min(FULL_WIDTH / column_count, 2.4)
    height = row_count * (panel_size + 0.2) + 0.2
    figure = create_figure(column_count * panel_size, height, is_simulated)
    for number, outcome in enumerate(outcomes, 1):
        _draw_curve(figure.add_subplot(row_count, column_count, number), outcome)
    return figure


def plot_differences(features: Sequence[Summary], is_simulated: bool) -> Figure:
    """Plot the standardized difference of each of `features`, with its 95% interval."""
    figure = create_figure(0.85 * FULL_WIDTH, 0.7 + 0.17 * len(features), is_simulated)
    panel = figure.subplots()
    values, errors = _split_estimates([feature["difference"] for feature in features])
    panel.axvspan(
        -_NEGLIGIBLE_DIFFERENCE, _NEGLIGIBLE_DIFFERENCE, color=LIGHT_GRAY, alpha=0.2, lw=0
    )
    panel.axvline(0, color=LIGHT_GRAY)
    panel.errorbar(values, range(len(features)), xerr=errors, fmt="o", color=COLORS[0])
    labels = [truncate_label(get_compound_label(feature["name"]), 70) for feature in features]
    panel.set_yticks(range(len(features)), labels)
    panel.set(xlabel="This cohort minus training (SD)", ylim=(len(features) - 0.5, -0.5))
    return figure


def _draw_curve(panel: Axes, outcome: Summary) -> None:
    bins = outcome["calibration_curve"]
    predicted = [entry["predicted"] for entry in bins]
    observed, errors = _split_estimates([entry["observed"] for entry in bins])
    color, marker = (COLORS[5], "s") if outcome["miscalibrated"] else (COLORS[0], "o")
    panel.errorbar(predicted, observed, errors, color=color, marker=marker)
    limits = (*panel.get_xlim(), *panel.get_ylim())
    low, high = min(limits), max(limits)
    panel.plot([low, high], [low, high], "--", color=LIGHT_GRAY, zorder=0)
    is_probability = outcome["kind"] == "probability"
    panel.set(
        title=truncate_label(get_compound_label(outcome["label"]), 26),
        xlabel="Predicted probability" if is_probability else "Predicted mean",
        ylabel="Observed proportion" if is_probability else "Observed mean",
        xlim=(low, high),
        ylim=(low, high),
    )
    panel.locator_params(nbins=4)


def _split_estimates(estimates: Sequence[Summary]) -> tuple[np.ndarray, np.ndarray]:
    """Return the values of `estimates`, and their error bars' lengths, of shape (2, n)."""
    value, low, high = (
        np.array([row[key] for row in estimates]) for key in ("value", "low", "high")
    )
    return value, np.array([value - low, high - value]).clip(0)
