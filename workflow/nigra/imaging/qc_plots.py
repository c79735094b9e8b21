"""QC images: slices with mask outlines. There are thousands, so they bypass figure rendering."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, to_rgb
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

Array = NDArray[np.generic]
SliceIndex = tuple[int, int]

_FONT_SIZE, _LINE_PIXELS = 12, 18
# An upper bound on the mean width of a character.
_CHARACTER_PIXELS = 6
_TISSUE_COLORMAP = ListedColormap(
    ["black", "#0072B2", "#E69F00", "white", "#009E73", "#CC79A7", "#D55E00"]
)


def render_slices(
    intensities: Array,
    slice_indices: Sequence[SliceIndex],
    outlines: Sequence[tuple[Array, str]],
    colormap_name: str,
    zoom: int,
) -> NDArray[np.uint8]:
    """Render slices of a volume side by side, and return (height, width, 3) RGB pixels.

    Parameters
    ----------
    intensities : 3D array on a RAS grid, scaled from 0 to 1.
    slice_indices : the axis and the index of each slice.
    outlines : 3D boolean masks, each with the color of its outline.
    colormap_name : a matplotlib colormap, or "tissues" for tissue labels divided by 6.
    zoom : pixels per voxel.
    """
    tiles = []
    for axis, index in slice_indices:
        planes = [
            np.rot90(volume.take(index, axis))
            for volume in [intensities, *(mask for mask, _ in outlines)]
        ]
        pixels, *masks = (plane.repeat(zoom, 0).repeat(zoom, 1) for plane in planes)
        tile = (_TISSUE_COLORMAP if colormap_name == "tissues" else colormaps[colormap_name])(
            pixels.astype(float), bytes=True
        )[..., :3]
        for mask, (_, color) in zip(masks, outlines, strict=True):
            tile[mask & ~ndimage.binary_erosion(mask)] = 255 * np.array(to_rgb(color))
        tiles.append(np.pad(tile, [(0, zoom * max(intensities.shape) - len(tile)), (0, 0), (0, 0)]))
    return np.hstack(tiles)


def save_qc_image(rows: Sequence[NDArray[np.uint8]], caption: str, path: Path) -> None:
    """Stack `rows` from `render_slices` under `caption`, and write them to `path`."""
    pixels = np.vstack(rows)
    lines = textwrap.wrap(caption, pixels.shape[1] // _CHARACTER_PIXELS)
    image = Image.fromarray(np.pad(pixels, [(_LINE_PIXELS * len(lines), 0), (0, 0), (0, 0)]))
    ImageDraw.Draw(image).text((4, 2), "\n".join(lines), fill="white", font_size=_FONT_SIZE)
    image.save(path, compress_level=1)
