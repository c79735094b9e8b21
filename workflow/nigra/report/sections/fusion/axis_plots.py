"""The figures on the diffusion map axes. `is_simulated` labels a figure as simulated."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure

from nigra.report.labels import get_label
from nigra.report.sections.fusion.features import (
    FeatureLookup,
    compute_binned_means,
    get_row_label,
    select_strongest_loading,
)
from nigra.report.style import COLORS, FULL_WIDTH, create_figure, get_marker_style, truncate_label

# Three levels, because a continuous color scale would give each participant's measured value.
_LEVEL_NORM = BoundaryNorm([-0.5, 0.5], colormaps["cividis"].N, extend="both")


def plot_axis_maps(
    components: pd.DataFrame,
    aligned: np.ndarray,
    biotypes: np.ndarray,
    loadings: pd.DataFrame,
    features: FeatureLookup,
    is_simulated: bool,
) -> Figure:
    """Plot the first two axes: their variation over the grid, and their strongest features.

    Parameters
    ----------
    components : the mean embedding, of shape (n_participants, n_axes).
    aligned : the first two axes at each stable grid point, of shape (n_points, n_participants, 2).
    biotypes : labels of shape (n_participants,). The patient nearest each centroid is shown.
    loadings : the correlation `r` of each fused feature with each axis.
    features : the values of those features.
    """
    figure, points = create_figure(FULL_WIDTH, 2.3, is_simulated), components.to_numpy()[:, :2]
    variation_panel, *feature_panels = figure.subplots(1, 3)
    for index, biotype in enumerate(np.unique(biotypes)):
        distances = np.linalg.norm(points - points[biotypes == biotype].mean(axis=0), axis=1)
        central_index = np.where(biotypes == biotype, distances, np.inf).argmin()
        variation_panel.scatter(
            *aligned[:, central_index].T, s=4, alpha=0.4, lw=0, **get_marker_style(index)
        )
        variation_panel.scatter(*points[central_index], s=8, color="k")
    variation_panel.set(xlabel="Axis 1", ylabel="Axis 2", xticks=[], yticks=[])
    for panel, axis in zip(feature_panels, components.columns, strict=False):
        row = select_strongest_loading(loadings[loadings["axis"] == axis])
        marker_size = min(9, 2000 / len(points) + 1)
        scatter = panel.scatter(
            *points.T, marker_size, features.get_values(row), cmap="cividis", norm=_LEVEL_NORM, lw=0
        )
        title = truncate_label(get_row_label(row), 30)
        panel.set(xlabel="Axis 1", ylabel="Axis 2", xticks=[], yticks=[], title=title)
    figure.colorbar(
        scatter, ax=feature_panels, label="SDs from the mean", extendfrac="auto", extendrect=True
    )
    return figure


def plot_extreme_features(
    components: pd.DataFrame, loadings: pd.DataFrame, features: FeatureLookup, is_simulated: bool
) -> Figure:
    """Plot the binned means of the `features` with the extreme `loadings` on each axis."""
    by_axis, figure = loadings.groupby("axis"), create_figure(FULL_WIDTH, 2.3, is_simulated)
    panels = figure.subplots(1, by_axis.ngroups, sharey=True, squeeze=False)[0]
    for panel, (axis, rows) in zip(panels, by_axis, strict=True):
        for index, row_index in enumerate(dict.fromkeys([rows["r"].argmax(), rows["r"].argmin()])):
            row = rows.iloc[row_index]
            bins = compute_binned_means(components[axis].to_numpy(), features.get_values(row))
            label = f"{truncate_label(get_row_label(row), 20)}\nr = {row['r']:.2f}"
            style = get_marker_style(index) | {"markersize": 2.5, "label": label}
            panel.errorbar(bins["position"], bins["mean"], bins["error"], **style)
        panel.set(xlabel=axis.replace("axis", "Axis "), xticks=[])
        panel.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12), fontsize="small")
    panels[0].set_ylabel("SDs from the mean")
    return figure


def plot_pca_comparison(pca: Mapping[str, Any], is_simulated: bool) -> Figure:
    """Plot the axes' correlations with the components of `pca`, and each view's contribution."""
    figure, correlations = create_figure(FULL_WIDTH, 2.1, is_simulated), np.array(pca["r"])
    matrix_panel, view_panel = figure.subplots(1, 2)
    matrix_panel.imshow(correlations, cmap="cividis", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(correlations):
        text_color = "k" if value > 0.55 else "w"
        matrix_panel.text(column, row, f"{value:.2f}", ha="center", va="center", color=text_color)
    matrix_panel.set_yticks(
        range(len(correlations)), [f"Axis {index + 1}" for index in range(len(correlations))]
    )
    bottom = np.zeros(correlations.shape[1])
    for index, (view, fractions) in enumerate(pca["views"].items()):
        color = COLORS[index % len(COLORS)]
        view_panel.bar(
            range(len(fractions)),
            fractions,
            bottom=bottom,
            color=color,
            label=truncate_label(get_label(view)),
        )
        bottom += fractions
    for panel in (matrix_panel, view_panel):
        panel.set_xticks(
            range(correlations.shape[1]),
            [f"PC {index + 1}" for index in range(correlations.shape[1])],
        )
    matrix_panel.set_title("Absolute correlation")
    view_panel.set_ylabel("Contribution to the component")
    figure.legend(loc="outside right center")
    return figure


def plot_patients_and_controls(points: Sequence[Any], is_simulated: bool) -> Figure:
    """Plot `points`, which holds the first two axes of the patients and then of the controls."""
    figure = create_figure(4.2, 2.4, is_simulated)
    panel = figure.subplots()
    for coordinates, name, style_index in zip(
        points, ["Patients", "Controls"], [5, 4], strict=True
    ):
        panel.scatter(
            coordinates[0],
            coordinates[1],
            s=9,
            alpha=0.8,
            lw=0,
            label=name,
            **get_marker_style(style_index),
        )
    panel.set(xlabel="Axis 1", ylabel="Axis 2", xticks=[], yticks=[])
    panel.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
