"""The figures of the DaT SPECT section. `is_simulated` labels a figure as simulated."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nigra.array_types import FloatArray
from nigra.report.filters import get_score_label
from nigra.report.loader import Summary
from nigra.report.style import COLORS, FULL_WIDTH, GRAY, add_legend, create_figure, get_marker_style

_FEATURE_SET_LABELS = {
    "r2": "Latent variables",
    "r2_binding_ratios": "Binding ratios",
    "r2_pca": "PCA",
    "r2_age_sex": "Age and sex",
    "r2_ratios_age_sex": "Ratios, age and sex",
}
_MIN_PLOTTED_R2 = -0.5


def plot_r2(summary: Mapping[str, Summary], is_simulated: bool) -> Figure:
    """Plot the R² of each feature set for each outcome in `summary`, in all groups and patients."""
    figure = create_figure(FULL_WIDTH, 0.9 + 0.6 * len(summary), is_simulated)
    all_groups_panel, patient_panel = figure.subplots(1, 2, sharey=True, sharex=True)
    for row, outcome in enumerate(summary.values()):
        all_groups_panel.plot(
            outcome["r2_paper_protocol"], row - 0.3, "kx", label="Paper's protocol"
        )
        for panel, result in [(all_groups_panel, outcome), (patient_panel, outcome["patients"])]:
            for index, (name, label) in enumerate(_FEATURE_SET_LABELS.items()):
                if result and (r2 := result["intervals"].get(name)):
                    y = row - 0.18 + 0.12 * index
                    panel.plot([r2["low"], r2["high"]], [y] * 2, color=COLORS[index])
                    panel.plot(r2["value"], y, linestyle="", label=label, **get_marker_style(index))
    for panel, title in [(all_groups_panel, "All groups"), (patient_panel, "Patients only")]:
        panel.axvline(0, color=GRAY, linewidth=0.8)
        panel.set(title=title, xlabel="R² in held-out participants")
    all_groups_panel.set_yticks(range(len(summary)), map(get_score_label, summary))
    all_groups_panel.set(
        ylim=(len(summary) - 0.5, -0.6),
        xlim=(max(_MIN_PLOTTED_R2, all_groups_panel.get_xlim()[0]), 1),
    )
    add_legend(figure, all_groups_panel)
    return figure


def plot_r2_by_latent_size(outcomes: Mapping[str, Summary], is_simulated: bool) -> Figure:
    """Plot the best R² of each of `outcomes` by latent size, as in the paper's first figure."""
    figure = create_figure(4.8, 2, is_simulated)
    panel = figure.subplots()
    best_r2 = pd.DataFrame(
        {
            name: pd.DataFrame(details["paper_recipes"]).groupby("inputs", sort=False)["r2"].max()
            for name, details in outcomes.items()
        }
    )
    bar_width = 0.8 / len(best_r2)
    for index, (inputs, row) in enumerate(best_r2.iterrows()):
        label = f"{str(inputs).removeprefix('latents')} latent variables"
        panel.bar(
            np.arange(len(row)) - 0.4 + bar_width * (index + 0.5),
            row,
            bar_width,
            color=get_marker_style(index)["color"],
            label=label,
        )
    panel.set_xticks(range(len(outcomes)), map(get_score_label, outcomes))
    panel.set(ylabel="R², paper's protocol")
    add_legend(figure, panel)
    return figure


def plot_shap_dependence(shap: Summary, is_simulated: bool) -> Figure:
    """Plot the SHAP values of the most important latent variables in `shap`."""
    figure = create_figure(FULL_WIDTH, 2, is_simulated)
    panels = figure.subplots(1, len(shap["variables"]), sharey=True)
    for panel, variable in zip(panels, shap["variables"], strict=True):
        value, effect, partner = np.array(variable["points"]).T
        figure.colorbar(
            panel.scatter(value, effect, 5, partner, cmap="cividis", lw=0),
            label=f"Latent variable {variable['partner']}",
        )
        panel.set(xlabel=f"Latent variable {variable['variable']}")
    panels[0].set(ylabel="SHAP value, in score points")
    return figure


def plot_traversal(slices: FloatArray, variables: Sequence[int], is_simulated: bool) -> Figure:
    """Plot decoded striata over a grid of the two latent `variables`.

    `slices` has the shape (5, 5, x, y), for -2 to 2 SDs of each variable.
    """
    figure = create_figure(4.8, 3.4, is_simulated)
    panel, ticks = figure.subplots(), np.arange(-2, 3)
    mosaic = np.block([[image_slice.T for image_slice in row] for row in slices])
    image = panel.imshow(
        mosaic,
        cmap="magma",
        origin="lower",
        extent=(-2.5, 2.5, -2.5, 2.5),
        aspect=slices.shape[3] / slices.shape[2],
        interpolation="bilinear",
    )
    panel.set(
        xlabel=f"Latent variable {variables[0]}, in SDs",
        ylabel=f"Latent variable {variables[1]}, in SDs",
        xticks=ticks,
        yticks=ticks,
    )
    figure.colorbar(image, label="Uptake relative to the reference region")
    return figure


def plot_losses(training: Mapping[str, Summary], is_simulated: bool) -> Figure:
    """Plot the reconstruction error and KL divergence by epoch, for each size in `training`."""
    figure = create_figure(FULL_WIDTH, 2.1, is_simulated)
    panels = figure.subplots(1, 2)
    for panel, term, title in zip(
        panels,
        ["error", "divergence"],
        ["Squared error per scan", "KL divergence per scan"],
        strict=True,
    ):
        for index, (latent_size, record) in enumerate(training.items()):
            losses, color = pd.DataFrame(record["losses"]), get_marker_style(index)["color"]
            panel.plot(
                losses["epoch"],
                losses[term],
                ".-",
                color=color,
                label=f"{latent_size} latent variables",
            )
            panel.plot(losses["epoch"], losses[f"held_out_{term}"], ":", color=color)
        panel.set(xlabel="Epoch", ylabel=title, ylim=(0, None))
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    add_legend(figure, panels[0])
    return figure
