"""The figures on the biotypes' stability. `is_simulated` labels a figure as simulated."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from nigra.report.style import COLORS, FULL_WIDTH, create_figure, get_marker_style

_MAX_AXES = 3


def plot_stability_maps(stability: pd.DataFrame, is_simulated: bool) -> Figure:
    """Plot `stability` over K and mu for each cluster count, with the stable points outlined."""
    figure = create_figure(FULL_WIDTH, 2.4, is_simulated)
    maps = stability.groupby("clusters")
    panels = figure.subplots(1, maps.ngroups, sharey=True, squeeze=False)[0]
    low, high = stability["z_rand"].min(), stability["z_rand"].max()
    for panel, (cluster_count, points) in zip(panels, maps, strict=True):
        grid = points.pivot(index="k", columns="mu", values="z_rand")
        image = panel.imshow(
            grid, origin="lower", aspect="auto", vmin=low, vmax=high, cmap="cividis"
        )
        _draw_outline(panel, points.pivot(index="k", columns="mu", values="stable").to_numpy())
        for axis, values, tick_format in (
            (panel.xaxis, grid.columns, ".2g"),
            (panel.yaxis, grid.index, "d"),
        ):
            tick_indices = np.unique(np.linspace(0, len(values) - 1, 5).round().astype(int))
            axis.set_ticks(
                tick_indices, [format(value, tick_format) for value in values[tick_indices]]
            )
        panel.set(title=f"{cluster_count} clusters", xlabel="Kernel width μ (log scale)")
    panels[0].set_ylabel("Nearest neighbours K")
    figure.colorbar(image, ax=panels, label="Stability (z-Rand index)")
    return figure


def _draw_outline(panel: Axes, mask: NDArray[np.bool_]) -> None:
    padded = np.pad(mask, 1)
    rows, columns = np.nonzero(padded[1:, 1:-1] != padded[:-1, 1:-1])
    panel.hlines(rows - 0.5, columns - 0.5, columns + 0.5, color=COLORS[5], linewidth=0.8)
    rows, columns = np.nonzero(padded[1:-1, 1:] != padded[1:-1, :-1])
    panel.vlines(columns - 0.5, rows - 0.5, rows + 0.5, color=COLORS[5], linewidth=0.8)


def plot_coassignment(
    coassignment: NDArray[np.floating],
    partitions: NDArray[np.integer],
    cluster_counts: NDArray[np.integer],
    biotypes: NDArray[np.integer],
    is_simulated: bool,
) -> Figure:
    """Plot the clusterings at the stable grid points, and the co-assignment matrix.

    Parameters
    ----------
    coassignment : fractions of shape (n_participants, n_participants).
    partitions : labels of shape (n_cluster_counts, n_points, n_participants), with the
        participants sorted by biotype.
    cluster_counts : the cluster count of each entry of `partitions`.
    biotypes : labels of shape (n_participants,), in the order of `coassignment`.
    """
    within_biotype_sums = np.where(biotypes[:, None] == biotypes, coassignment, 0).sum(axis=1)
    order = np.lexsort((-within_biotype_sums, biotypes))
    partition_order = biotypes.argsort(kind="stable").argsort()[order]
    figure = create_figure(FULL_WIDTH, 3, is_simulated)
    layout = figure.add_gridspec(len(cluster_counts), 2, width_ratios=[1, 1.15])
    for row, (cluster_count, labels) in enumerate(zip(cluster_counts, partitions, strict=True)):
        panel = figure.add_subplot(layout[row, 0])
        panel.imshow(
            labels[:, partition_order], cmap="Greys", vmin=-0.4, aspect="auto", interpolation="none"
        )
        panel.set(xticks=[], yticks=[], ylabel=f"{cluster_count} clusters")
    panel.set_xlabel("Patients, ordered as in the matrix")
    panel = figure.add_subplot(layout[:, 1])
    image = panel.imshow(coassignment[np.ix_(order, order)], vmin=0, vmax=1, cmap="cividis")
    names, sizes = np.unique(biotypes, return_counts=True)
    boundaries = sizes.cumsum() - 0.5
    for boundary in boundaries[:-1]:
        panel.axhline(boundary, color="white", linewidth=1)
        panel.axvline(boundary, color="white", linewidth=1)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_ticks(boundaries - sizes / 2, [str(name) for name in names])
        axis.set_label_text("Patients, by biotype")
    figure.colorbar(image, label="Co-assignment frequency")
    return figure


def plot_axes(axes: pd.DataFrame, biotypes: NDArray[np.integer], is_simulated: bool) -> Figure:
    """Plot each pair of the first three `axes`, one marker per patient, colored by `biotypes`."""
    pairs = list(combinations(range(min(axes.shape[1], _MAX_AXES)), 2))
    figure = create_figure(*((4.6, 2.6) if len(pairs) == 1 else (FULL_WIDTH, 2.1)), is_simulated)
    panels = figure.subplots(1, len(pairs), squeeze=False)[0]
    for panel, (x_index, y_index) in zip(panels, pairs, strict=True):
        for index, biotype in enumerate(np.unique(biotypes)):
            members = axes.to_numpy()[biotypes == biotype]
            panel.scatter(
                members[:, x_index],
                members[:, y_index],
                s=min(14, 3000 / len(axes) + 2),
                **get_marker_style(index),
                alpha=0.8,
                linewidths=0,
                label=f"Biotype {biotype} (n = {len(members)})",
            )
        panel.set(xlabel=f"Axis {x_index + 1}", ylabel=f"Axis {y_index + 1}")
        panel.xaxis.set_major_locator(MaxNLocator(5))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def plot_confidence(assignments: pd.DataFrame, is_simulated: bool) -> Figure:
    """Plot a histogram of the confidence in `assignments`, by biotype."""
    figure, groups = (
        create_figure(4.6, 1.9, is_simulated),
        assignments.groupby("biotype")["confidence"],
    )
    panel = figure.subplots()
    panel.hist(
        [confidences for _, confidences in groups],
        np.linspace(0, 1, 11).tolist(),
        color=[get_marker_style(index)["color"] for index in range(groups.ngroups)],
        label=[f"Biotype {biotype}" for biotype, _ in groups],
    )
    panel.set(xlabel="Confidence (fraction of subsamples with the same biotype)", ylabel="Patients")
    panel.legend(loc="upper left")
    return figure
