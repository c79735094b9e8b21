"""The style of every figure: safe for color blindness, and at its printed size."""

import textwrap
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nigra.report.export.fonts import register_fonts

# The Okabe-Ito palette. Markers repeat the distinction for readers who cannot see the colors.
COLORS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000"]
GRAY, LIGHT_GRAY = "#5b6675", "#8b95a1"
MARKERS = ["o", "s", "^", "D", "v", "P"]

# The width of a journal's two columns (183 mm), in inches.
FULL_WIDTH = 7.2

_RC_PARAMS: dict[Any, Any] = {
    "font.size": 7,
    "axes.titlesize": 7,
    # A fixed position saves measuring every tick label.
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.5,
    # TrueType, because journals reject Type 3 fonts and editors cannot change their text.
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 6.5,
    # A dollar sign in a user's feature name must not start a formula.
    "text.parse_math": False,
}


def create_figure(width_inches: float, height_inches: float, is_simulated: bool) -> Figure:
    """Return an empty figure of `width_inches` by `height_inches`.

    A figure wider than FULL_WIDTH is scaled down to it. If `is_simulated`, the figure itself is
    labeled, because images are copied out of the page.
    """
    matplotlib.rcParams.update(_RC_PARAMS | {"font.family": register_fonts()})
    scale = min(1, FULL_WIDTH / width_inches)
    figure = Figure((scale * width_inches, scale * height_inches), layout="constrained")
    if is_simulated:
        figure.suptitle("Simulated data", x=0.995, ha="right", size=7, color="#8a4b00")
    return figure


def get_marker_style(group_index: int) -> dict[str, Any]:
    """Return matplotlib's `color` and `marker` arguments for the group at `group_index`."""
    return {
        "color": COLORS[group_index % len(COLORS)],
        "marker": MARKERS[group_index % len(MARKERS)],
    }


def truncate_label(label: str, width: int = 24) -> str:
    """Return `label` with spaces for underscores, on at most two lines of `width` characters."""
    return textwrap.fill(label.replace("_", " "), width, max_lines=2, placeholder="...")


def add_legend(figure: Figure, *panels: Axes) -> None:
    """Add one legend below `figure`, with each distinct label of `panels`."""
    entries = {
        label: handle
        for panel in panels
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=len(entries) or 1)
