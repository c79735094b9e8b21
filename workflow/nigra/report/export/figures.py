"""Encode figures as PDF and PNG, and cache them so that each is drawn once."""

import base64
import io
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from filelock import FileLock
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator
from matplotlib.transforms import ScaledTranslation
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from nigra.core.files import write_atomically

DPI = 300
_MAX_TICK_INTERVALS = 5
_SIMULATED_DESCRIPTION = "Simulated data"


@dataclass(frozen=True)
class EncodedFigure:
    """The content of a figure's two files."""

    pdf: bytes
    png: bytes

    @property
    def data_url(self) -> str:
        """The PNG as a data URL."""
        return "data:image/png;base64," + base64.b64encode(self.png).decode()

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of the PNG in pixels."""
        return Image.open(io.BytesIO(self.png)).size


type EncodedFigures = dict[str, EncodedFigure]


def encode_figure(figure: Figure, is_simulated: bool) -> EncodedFigure:
    """Lay out `figure` once, letter its panels, and encode it without timestamps.

    Scatter plots are rasterized in the PDF, because vector markers would store each participant's
    exact coordinates in row order. `is_simulated` marks the metadata of both files.
    """
    figure.set_dpi(DPI)
    canvas: Any = FigureCanvasAgg(figure)
    _add_panel_letters(figure)
    _limit_ticks(figure)
    if layout_engine := figure.get_layout_engine():
        layout_engine.execute(figure)
        figure.set_layout_engine(None)
    canvas.draw()
    png, png_metadata = io.BytesIO(), PngInfo()
    if is_simulated:
        png_metadata.add_text("Description", _SIMULATED_DESCRIPTION)
    image = Image.frombytes("RGB", canvas.get_width_height(), canvas.buffer_rgba(), "raw", "RGBX")
    image.save(png, "png", dpi=(DPI, DPI), pnginfo=png_metadata)

    for panel in figure.axes:
        for collection in panel.collections:
            if isinstance(collection, PathCollection):
                collection.set_rasterized(True)
    pdf = io.BytesIO()
    metadata = {"Creator": "Nigra", "Producer": None, "CreationDate": None}
    if is_simulated:
        metadata["Subject"] = _SIMULATED_DESCRIPTION
    figure.savefig(pdf, format="pdf", dpi=DPI, metadata=metadata)
    return EncodedFigure(pdf.getvalue(), png.getvalue())


def is_cached(cache_path: Path, digest: str) -> bool:
    """Whether the zip file `cache_path` holds the figures for `digest`."""
    with suppress(FileNotFoundError, zipfile.BadZipFile), zipfile.ZipFile(cache_path) as archive:
        return archive.comment == digest.encode()
    return False


def load_or_draw_figures(
    cache_path: Path, digest: str, draw_figures: Callable[[], EncodedFigures]
) -> EncodedFigures:
    """Return the figures that the zip file `cache_path` holds for `digest`.

    If it holds none, call `draw_figures` and store the result. A concurrent caller waits for it.
    """
    with FileLock(cache_path.with_suffix(".lock")):
        if is_cached(cache_path, digest):
            with suppress(zipfile.BadZipFile), zipfile.ZipFile(cache_path) as archive:
                keys = dict.fromkeys(name.rpartition(".")[0] for name in archive.namelist())
                return {
                    key: EncodedFigure(archive.read(f"{key}.pdf"), archive.read(f"{key}.png"))
                    for key in keys
                }
        figures = draw_figures()
        with write_atomically(cache_path) as path, zipfile.ZipFile(path, "w") as archive:
            archive.comment = digest.encode()
            for key, figure in figures.items():
                archive.writestr(f"{key}.pdf", figure.pdf)
                archive.writestr(f"{key}.png", figure.png)
        return figures


def _limit_ticks(figure: Figure) -> None:
    """Limit the automatic ticks of `figure`, since text of 7 pt would get twice as many."""
    for panel in figure.axes:
        for axis in (panel.xaxis, panel.yaxis):
            if isinstance(locator := axis.get_major_locator(), AutoLocator):
                locator.set_params(nbins=_MAX_TICK_INTERVALS)


def _add_panel_letters(figure: Figure) -> None:
    """Letter the panels of `figure` in reading order, if it has from 2 to 26."""
    panels: list[Axes] = [
        panel for panel in figure.axes if panel.get_label() != "<colorbar>" and panel.axison
    ]
    if not 1 < len(panels) <= len(ascii_lowercase):
        return
    offset = ScaledTranslation(-8 / 72, 6 / 72, figure.dpi_scale_trans)
    for panel, letter in zip(panels, ascii_lowercase, strict=False):
        panel.text(0, 1, letter, transform=panel.transAxes + offset, size="large", ha="right")
