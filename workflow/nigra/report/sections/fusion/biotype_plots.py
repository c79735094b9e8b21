"""The figures on how the biotypes differ. `is_simulated` labels a figure as simulated."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nigra.report.context import MIN_CELL_SIZE
from nigra.report.filters import get_score_label
from nigra.report.labels import get_custom_label, get_label
from nigra.report.sections.fusion.features import (
    FeatureLookup,
    compute_binned_means,
    get_row_label,
    select_strongest_loading,
    sort_scores,
)
from nigra.report.style import (
    COLORS,
    FULL_WIDTH,
    GRAY,
    create_figure,
    get_marker_style,
    truncate_label,
)

_MAX_COLUMNS = 5
_MAX_MARKERS = 4
_COMPACT_LEGEND: dict[str, Any] = {"fontsize": "small", "handlelength": 1, "columnspacing": 0.8}


def plot_profiles(
    profiles: pd.DataFrame, features: FeatureLookup, biotypes: np.ndarray, is_simulated: bool
) -> Figure:
    """Plot `features` by `biotypes`: each view's largest effect in `profiles`."""
    top_features = profiles.sort_values("explained", ascending=False)
    top_features = top_features.drop_duplicates("view").sort_index()
    row_count = -(-len(top_features) // _MAX_COLUMNS)
    figure = create_figure(_get_width(len(top_features)), 0.2 + 1.9 * row_count, is_simulated)
    for panel_number, (_, row) in enumerate(top_features.iterrows(), 1):
        panel = figure.add_subplot(row_count, min(len(top_features), _MAX_COLUMNS), panel_number)
        _draw_box_plots(panel, features.get_values(row), biotypes)
        label = truncate_label(f"{get_row_label(row)}, SDs", 28)
        panel.set(title=truncate_label(get_label(row["view"])), ylabel=label)
    return figure


def plot_markers(
    values: pd.DataFrame,
    loadings: pd.DataFrame,
    components: pd.DataFrame,
    biotypes: np.ndarray,
    is_simulated: bool,
) -> Figure:
    """Plot the first four markers by biotype, and in bins of their most correlated axis.

    Parameters
    ----------
    values : the markers, of shape (n_participants, n_markers).
    loadings : the correlation `r` of each marker with each axis.
    components : the embedding, of shape (n_participants, n_axes).
    biotypes : labels of shape (n_participants,).
    """
    names = values.columns[:_MAX_MARKERS]
    figure = create_figure(_get_width(len(names)), 3.3, is_simulated)
    panels = figure.subplots(2, len(names), squeeze=False).T
    for (upper_panel, lower_panel), name in zip(panels, names, strict=True):
        _draw_box_plots(upper_panel, values[name].to_numpy(), biotypes)
        axis = select_strongest_loading(loadings[loadings["feature"] == name])["axis"]
        bins = compute_binned_means(components[axis].to_numpy(), values[name].to_numpy())
        lower_panel.errorbar(bins["position"], bins["mean"], bins["error"], fmt="o-", color=GRAY)
        label = truncate_label(get_custom_label(name))
        upper_panel.set(ylabel=label)
        lower_panel.set(xlabel=axis.replace("axis", "Axis "), ylabel=label)
    return figure


def plot_clinical_course(means: pd.DataFrame, is_simulated: bool) -> Figure:
    """Plot the `means` of two clinical scores by month, for each grouping of the patients."""
    scores, groupings = sort_scores(means["score"])[:2], means["grouping"].unique()
    figure = create_figure(_get_width(len(groupings) + 1), 0.8 + 1.4 * len(scores), is_simulated)
    panels = figure.subplots(len(scores), len(groupings), sharey="row", sharex=True, squeeze=False)
    for row, column in np.ndindex(panels.shape):
        panel = figure.axes[row * len(groupings) + column]
        panel_means = means[
            (means["score"] == scores[row]) & (means["grouping"] == groupings[column])
        ]
        # Numbered groups in their order, and named ones from mild to malignant.
        lines = list(panel_means.groupby("group"))[
            :: 1 if panel_means["group"].str.isdigit().all() else -1
        ]
        for index, (group, line) in enumerate(lines):
            low, high = line["mean"] - line["error"], line["mean"] + line["error"]
            panel.plot(
                line["month"], line["mean"], label=group.capitalize(), **get_marker_style(index)
            )
            panel.fill_between(
                line["month"], low, high, color=get_marker_style(index)["color"], alpha=0.2, lw=0
            )
        panel.set(xlabel="Month", ylabel=get_score_label(scores[row]))
        panel.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 1.2, 2.4, 3, 6, 10]))
        panel.label_outer()
        if not row and len(panel_means):
            panel.set_title(groupings[column][0].upper() + groupings[column][1:])
        if row == len(scores) - 1 and len(panel_means):
            column_count = len(lines) if panel_means["group"].str.isdigit().all() else 2
            panel.legend(
                loc="upper center",
                bbox_to_anchor=(0.5, -0.28),
                ncols=min(column_count, 3),
                **_COMPACT_LEGEND,
            )
    return figure


def plot_view_balance(rows: Sequence[dict[str, Any]], is_simulated: bool) -> Figure:
    """Plot the NMI and modularity in `rows` by view and method, one bar for each scale."""
    table, figure = pd.DataFrame(rows), create_figure(FULL_WIDTH, 3, is_simulated)
    panels = figure.subplots(2, 2, sharex=True, sharey="row")
    views = table["view"].unique()
    for column, method in enumerate(["Concatenation", "Fusion"]):
        by_scale = table[table["method"] == method].groupby(["total_features", "scale"])
        bar_width = 0.8 / by_scale.ngroups
        for index, ((feature_count, _), scale_rows) in enumerate(by_scale):
            positions, scale_rows = (
                np.arange(len(views)) - 0.4 + (index + 0.5) * bar_width,
                scale_rows.set_index("view"),
            )
            bar_style = {
                "color": COLORS[index % len(COLORS)],
                "label": f"{feature_count:,} features in total",
            }
            for panel, measure in zip(panels[:, column], ["nmi", "modularity"], strict=True):
                panel.bar(positions, scale_rows.loc[views, measure], bar_width, **bar_style)
        panels[0, column].set(title=method, ylim=(0, 1))
        panels[1, column].set_xticks(
            range(len(views)), [truncate_label(get_label(view), 11) for view in views], size="small"
        )
    panels[0, 0].set_ylabel("NMI")
    panels[1, 0].set_ylabel("Modularity")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


def _get_width(column_count: int) -> float:
    return min(FULL_WIDTH, 1 + 1.5 * column_count)


def _draw_box_plots(panel: Axes, values: np.ndarray, biotypes: np.ndarray) -> None:
    """Draw no box for a small biotype, and whiskers that end at percentiles, not at extremes."""
    names = np.unique(biotypes)
    groups = [values[(biotypes == name) & np.isfinite(values)] for name in names]
    keys = ["whislo", "q1", "med", "q3", "whishi"]
    statistics = [
        dict(zip(keys, np.percentile(group, [10, 25, 50, 75, 90]), strict=True))
        if len(group) >= MIN_CELL_SIZE
        else dict.fromkeys(keys, np.nan)
        for group in groups
    ]
    style: dict[str, Any] = {"patch_artist": True, "medianprops": {"color": "k"}, "widths": 0.6}
    artists = panel.bxp(statistics, showfliers=False, showcaps=False, **style)
    panel.set_xticks(range(1, len(names) + 1), map(str, names))
    for index, box in enumerate(artists["boxes"]):
        box.set_facecolor(get_marker_style(index)["color"])
    panel.set_xlabel("Biotype")
