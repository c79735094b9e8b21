"""The morphometry section's table and figure of the left and right nuclei."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nigra.report.context import MIN_CELL_SIZE, Row, Table
from nigra.report.filters import format_mean_sd
from nigra.report.style import COLORS, LIGHT_GRAY, create_figure

_SIDE_COLUMNS = ["left_mm3", "right_mm3"]
# The side in the name of a lateralized atlas's label, as in left_putamen or pu_rh.
_SIDE_PATTERN = r"^(left|right|lh|rh|l|r)_|_(left|right|lh|rh|l|r)$"


def select_sides(volumes: pd.DataFrame | None) -> pd.DataFrame:
    """Return left_mm3, right_mm3 and their asymmetry in percent, by nucleus and participant.

    `volumes` is the feature table. A participant's scans are averaged, and the two labels of a
    nucleus in a lateralized atlas are paired by name. The asymmetry is left less right, over their
    mean; it is NaN for a label with one side. A table without sides gives no rows.
    """
    if volumes is None or not set(_SIDE_COLUMNS) <= set(volumes):
        return pd.DataFrame()
    volumes = volumes.dropna(subset=_SIDE_COLUMNS)
    names = volumes["region"].astype("str").str.replace(_SIDE_PATTERN, "", regex=True)
    keys = ["nucleus", "participant"]
    sides = (
        volumes.assign(nucleus=names.str.replace("_", " ").str.capitalize())
        .groupby([*keys, "session"], sort=False, dropna=False)[_SIDE_COLUMNS]
        .sum()
        .groupby(keys, sort=False)
        .mean()
    )
    left, right = (sides[column].where(sides[column] > 0) for column in _SIDE_COLUMNS)
    return sides.assign(asymmetry=200 * (left - right) / (left + right))


def build_side_table(sides: pd.DataFrame) -> Table:
    """Return the mean and SD of `sides`, from `select_sides`, for each nucleus.

    A nucleus with under `MIN_CELL_SIZE` participants has no row.
    """
    rows: list[Row] = [
        [
            str(nucleus),
            *(format_mean_sd(values.mean(), values.std()) for _, values in group.items()),
        ]
        for nucleus, group in (sides.groupby("nucleus", sort=False) if len(sides) else [])
        if len(group) >= MIN_CELL_SIZE
    ]
    return Table(["Nucleus", "Left, mm³", "Right, mm³", "Asymmetry, %"], rows, [1, 2, 3])


def plot_asymmetry(sides: pd.DataFrame, is_simulated: bool) -> Figure:
    """Plot each participant's asymmetry in `sides`, from `select_sides`, by nucleus."""
    asymmetry = sides["asymmetry"].dropna()
    indices, names = pd.factorize(asymmetry.index.get_level_values("nucleus"))
    figure = create_figure(4.5, 0.8 + 0.15 * len(names), is_simulated)
    panel = figure.subplots()
    panel.axvline(0, color=LIGHT_GRAY, linewidth=0.6)
    # In the participants' order, a PDF would link each one's points across the nuclei.
    order = np.argsort(asymmetry.to_numpy())
    panel.scatter(
        asymmetry.iloc[order], indices[order], s=12, color=COLORS[0], alpha=0.5, linewidths=0
    )
    panel.set_yticks(np.arange(len(names)), list(names))
    limit = 1.1 * max(1, asymmetry.abs().max())
    panel.set(
        xlabel="Asymmetry, % (positive: left is larger)",
        xlim=(-limit, limit),
        ylim=(len(names) - 0.5, -0.5),
    )
    return figure
