import io
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from matplotlib.font_manager import findfont
from PIL import Image

from nigra.report.export.figures import EncodedFigure, encode_figure, load_or_draw_figures
from nigra.report.style import FULL_WIDTH, create_figure

FIGURES = {"kind/a.b": EncodedFigure(b"pdf", b"png")}


def encode_scatter_plot(points, label="x", is_simulated=False):
    figure = create_figure(2, 1.5, is_simulated)
    panel = figure.subplots()
    panel.scatter(*points.T)
    panel.set(xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[], xlabel=label)
    return encode_figure(figure, is_simulated)


@pytest.mark.filterwarnings("error:Glyph")
def test_encode_figure_gives_rgb_png_at_300_dpi_and_pdf_with_truetype_fonts():
    actual = encode_scatter_plot(np.zeros((1, 2)), "$µ^{ł ж", is_simulated=True)
    image = Image.open(io.BytesIO(actual.png))
    assert (image.mode, image.size) == ("RGB", (600, 450))
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert image.info["Description"] == "Simulated data"
    assert re.search(rb"/MediaBox \[ 0 0 144 108 \]", actual.pdf)
    assert b"/FontFile2" in actual.pdf
    assert b"/Type3" not in actual.pdf
    assert b"/Subject (Simulated data)" in actual.pdf


def test_encode_figure_stores_neither_row_order_nor_exact_coordinates():
    points = np.array([[0.2101, 0.3203], [0.5407, 0.8109], [0.8311, 0.2513]])
    expected = encode_scatter_plot(points)
    assert encode_scatter_plot(points[::-1] + 1e-6) == expected
    assert encode_scatter_plot(points + 0.02).pdf != expected.pdf
    assert b"Simulated" not in expected.pdf + expected.png


def test_create_figure_has_bold_font():
    label = create_figure(1, 1, False).text(0, 0, "a", weight="bold")
    assert "Bold" in str(findfont(label.get_fontproperties()))


def test_create_figure_scales_down_to_page_width():
    assert tuple(create_figure(2 * FULL_WIDTH, 4, False).get_size_inches()) == (FULL_WIDTH, 2)


def test_load_or_draw_figures_draws_once_for_each_digest(tmp_path):
    calls, path = [], tmp_path / "work/figures.zip"

    def load_figures(digest):
        return load_or_draw_figures(path, digest, lambda: calls.append(digest) or FIGURES)

    with ThreadPoolExecutor(3) as executor:
        assert list(executor.map(load_figures, "aaa")) == [FIGURES] * 3
    load_figures("b")
    path.write_bytes(path.read_bytes()[:20])
    assert load_figures("b") == FIGURES
    assert calls == ["a", "b", "b"]
