import numpy as np
from PIL import Image

from nigra.imaging.qc_plots import save_qc_image


def test_save_qc_image_wraps_a_long_caption_above_the_slices(tmp_path):
    row = np.full((20, 300, 3), 128, np.uint8)
    heights = []
    for caption in ["passed", "no striatal uptake: binding ratios < 0.05; " * 3]:
        save_qc_image([row], caption, tmp_path / "qc.png")
        pixels = np.asarray(Image.open(tmp_path / "qc.png"))
        np.testing.assert_array_equal(pixels[-len(row) :], row)
        assert not pixels[: -len(row), -1].any(), "The caption reaches the right edge"
        heights.append(len(pixels))
    assert heights[1] > heights[0]
