"""The figure of the PD-ICA map, in the morphometry section."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from nigra.report.style import FULL_WIDTH, create_figure

_BACKGROUND_FRACTION = 0.05


def plot_atrophy_map(slices: NDArray[Any], is_simulated: bool) -> Figure:
    """Plot the `slices` of `extract_map_slices` side by side, with left on the left."""
    template, weights = (np.concatenate(slices[name]).T for name in ("template", "weights"))
    figure = create_figure(FULL_WIDTH * (len(slices) + 1) / 7, 1.75, is_simulated)
    panel = figure.subplots()
    anatomy = np.ma.masked_less(template, _BACKGROUND_FRACTION * template.max())
    panel.imshow(anatomy, "gray", origin="lower", vmin=0)
    limit = np.abs(weights).max()
    is_signed = weights.min() < 0
    image = panel.imshow(
        np.ma.masked_equal(weights, 0),
        "RdBu_r" if is_signed else "viridis",
        origin="lower",
        interpolation="nearest",
        vmin=-limit if is_signed else 0,
        vmax=limit,
    )
    centers = (np.arange(len(slices)) + 0.5) * slices["template"].shape[1]
    panel.set_xticks(centers, [f"z = {z_mm:.0f} mm" for z_mm in slices["z_mm"]])
    panel.set(yticks=[], frame_on=False)
    panel.tick_params(length=0)
    figure.colorbar(image, label="Weight", shrink=0.7, pad=0.01)
    return figure
