"""The figures on predicting the progression subtypes.

`prediction` is the summary of ridge regression, and `stack` that of the paper's stacking ensemble
or None. `get_item_label` returns an item's display name. `is_simulated` labels a figure as
simulated.
"""

import textwrap
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nigra.core.categories import SUBTYPES
from nigra.report.loader import Summary
from nigra.report.sections.progression.subtype_plots import SUBTYPE_STYLES, draw_subtype_plane
from nigra.report.style import COLORS, FULL_WIDTH, GRAY, LIGHT_GRAY, add_legend, create_figure

_MAX_ITEMS = 20
_MAX_LABEL_LENGTH = 44
_MODEL_STYLES = [(COLORS[6], "o-"), (COLORS[2], "s--")]


def plot_performance(prediction: Summary, stack: Summary | None, is_simulated: bool) -> Figure:
    """Plot the ROC curves at the first two visits, calibration, and AUC by month.

    The AUC panel compares `prediction` with `stack`.
    """
    figure, first_visits = create_figure(FULL_WIDTH, 2.2, is_simulated), prediction["by_month"][:2]
    *roc_panels, calibration_panel, auc_panel = figure.subplots(1, len(first_visits) + 2)
    for panel, row in zip(roc_panels, first_visits, strict=True):
        _draw_roc_curves(
            panel, row, f"To month {row['month']:g}" if row["month"] else "From baseline"
        )
    _draw_calibration(calibration_panel, prediction["calibration"])
    models = {"Ridge": prediction} | ({"Stacking": stack} if stack else {})
    _draw_aucs(auc_panel, {name: model["by_month"] for name, model in models.items()}, "month")
    auc_panel.set(title="AUC as visits are added", xlabel="Visits up to month")
    auc_panel.set_xticks([row["month"] for row in prediction["by_month"]])
    add_legend(figure, calibration_panel)
    return figure


def plot_importance(
    prediction: Summary,
    stack: Summary | None,
    get_item_label: Callable[[str], str],
    is_simulated: bool,
) -> Figure:
    """Plot the top items by SHAP value, for `prediction` and `stack`."""
    model_names = ["Ridge", "XGBoost"] if stack else ["Ridge"]
    height = 0.9 + 0.115 * min(len(prediction["shap"]), _MAX_ITEMS)
    figure = create_figure(4 * len(model_names), height, is_simulated)
    bar_panels = figure.subplots(1, len(model_names), squeeze=False)[0]
    ridge_shap = _select_top_items(
        {item: [value] for item, value in prediction["shap"].items()}, get_item_label
    )
    bar_panels[0].barh(
        range(len(ridge_shap)), ridge_shap[0], color=GRAY, tick_label=ridge_shap.index
    )
    if stack:
        xgboost_shap, offsets = _select_top_items(stack["shap"], get_item_label), 0
        for column, name in enumerate(SUBTYPES):
            style = {
                "color": SUBTYPE_STYLES[name]["color"],
                "label": name.capitalize(),
            }
            bar_panels[1].barh(
                range(len(xgboost_shap)), xgboost_shap[column], left=offsets, **style
            )
            offsets += xgboost_shap[column]
        bar_panels[1].set_yticks(range(len(xgboost_shap)), xgboost_shap.index)
        bar_panels[1].legend(loc="lower right")
    for panel, name in zip(bar_panels, model_names, strict=True):
        panel.set(title=name, xlabel="Mean |SHAP|")
        panel.tick_params("y", labelsize="small")
        panel.xaxis.set_major_locator(MaxNLocator(3))
        panel.margins(y=0.01)
        panel.invert_yaxis()
    return figure


def plot_auc_by_item_count(
    prediction: Summary, stack: Summary | None, is_simulated: bool
) -> Figure:
    """Plot the AUC of `prediction` and `stack` against the number of top items that they use."""
    figure = create_figure(3.5, 2.2, is_simulated)
    auc_panel = figure.subplots()
    curves = {"Ridge": prediction["top_items"]} | ({"XGBoost": stack["top_items"]} if stack else {})
    _draw_aucs(auc_panel, curves, "items")
    item_counts = [row["items"] for row in prediction["top_items"]]
    auc_panel.set(xlabel="Number of items", xscale="log")
    auc_panel.set_xticks(item_counts, [str(count) for count in item_counts])
    auc_panel.minorticks_off()
    return figure


def plot_panel_roc_curves(feature_panels: Sequence[Summary], is_simulated: bool) -> Figure:
    """Plot the three subtypes' ROC curves for each of `feature_panels`."""
    figure = create_figure(min(FULL_WIDTH, 0.6 + 1.7 * len(feature_panels)), 2.1, is_simulated)
    panels = figure.subplots(1, len(feature_panels), sharey=True, squeeze=False)[0]
    for panel, row in zip(panels, feature_panels, strict=True):
        _draw_roc_curves(panel, row, textwrap.fill(row["panel"], 22))
        panel.label_outer()
    return figure


def plot_shap_heat_map(
    shap: Mapping[str, list[float]], get_item_label: Callable[[str], str], is_simulated: bool
) -> Figure:
    """Plot the inputs with the largest mean absolute `shap` values, by subtype."""
    figure, table = create_figure(4.8, 3.2, is_simulated), _select_top_items(shap, get_item_label)
    panel = figure.subplots()
    image = panel.imshow(table, cmap="cividis", vmin=0, aspect="auto")
    panel.set_yticks(range(len(table)), table.index)
    panel.set_xticks(range(len(SUBTYPES)), map(str.capitalize, SUBTYPES))
    figure.colorbar(image, label="Mean |SHAP|")
    return figure


def plot_replication(subtypes: pd.DataFrame, summary: Summary, is_simulated: bool) -> Figure:
    """Plot PDBP's `subtypes` under the frozen model, with ROC and calibration from `summary`."""
    figure = create_figure(FULL_WIDTH, 2.4, is_simulated)
    plane_panel, roc_panel, calibration_panel = figure.subplots(1, 3)
    draw_subtype_plane(plane_panel, subtypes, summary["axes"])
    plane_panel.set_title("Subtypes")
    _draw_roc_curves(roc_panel, summary["by_month"][0], "From baseline")
    _draw_calibration(calibration_panel, summary["calibration"])
    add_legend(figure, plane_panel)
    return figure


def _draw_roc_curves(panel: Axes, row: Summary, title: str) -> None:
    for name, curve, auc, line_style in zip(
        SUBTYPES, row["roc"], row["by_subtype"], ["-", "--", "-."], strict=True
    ):
        if curve and auc:
            false_positive_rates, label = (
                [0, *np.linspace(0, 1, len(curve))],
                f"{name.capitalize()} {auc['value']:.2f}",
            )
            panel.plot(
                false_positive_rates,
                [0, *curve],
                line_style,
                color=SUBTYPE_STYLES[name]["color"],
                label=label,
            )
    _draw_diagonal(panel, title, "False-positive rate", "Sensitivity")
    if panel.get_legend_handles_labels()[0]:
        panel.legend(loc="lower right", fontsize="small", handlelength=1.2, borderaxespad=0)


def _draw_calibration(panel: Axes, calibration: Summary) -> None:
    for name, bins in zip(SUBTYPES, calibration["bins"], strict=True):
        if bins:
            predicted, observed, _ = zip(*bins, strict=True)
            panel.plot(
                predicted, observed, linewidth=1, label=name.capitalize(), **SUBTYPE_STYLES[name]
            )
    _draw_diagonal(panel, "Calibration at baseline", "Predicted probability", "Observed proportion")


def _draw_diagonal(panel: Axes, title: str, x_label: str, y_label: str) -> None:
    panel.plot([0, 1], [0, 1], ":", color=LIGHT_GRAY, linewidth=1)
    panel.set(xlabel=x_label, ylabel=y_label, xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    panel.set_title(title)


def _draw_aucs(panel: Axes, models: Mapping[str, Sequence[Summary]], x_key: str) -> None:
    for (name, rows), (color, line_style) in zip(models.items(), _MODEL_STYLES, strict=False):
        table = pd.DataFrame(
            [{x_key: row[x_key], **row["auc"]} for row in rows if row["auc"]],
            columns=[x_key, "value", "low", "high"],
            dtype=float,
        )
        panel.plot(table[x_key], table["value"], line_style, color=color, label=name)
        panel.fill_between(table[x_key], table["low"], table["high"], color=color, alpha=0.12, lw=0)
    panel.set_ylabel("AUC (95% CI)")
    panel.legend(loc="lower right")


def _select_top_items(
    shap: Mapping[str, list[float]], get_item_label: Callable[[str], str]
) -> pd.DataFrame:
    table = pd.DataFrame(shap).T
    table = table.loc[table.sum(axis="columns").nlargest(_MAX_ITEMS).index]
    return table.rename(lambda name: get_item_label(name)[:_MAX_LABEL_LENGTH])
