"""Access to preprocessed scans. Needs only numpy."""

from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# One scan on the 91 x 109 x 91 grid, with 0 at the background and 1 in the reference region.
Volume = NDArray[np.float16]
# The same block of several volumes, of shape (scans, x, y, z).
Crops = NDArray[np.float16]


def open_volumes(
    volume_directory: Path | str, batches: Collection[int], rows: Iterable[int]
) -> list[Volume]:
    """Memory-map the scans that the rule datscan_prepare wrote to `volume_directory`.

    `batches` and `rows` are the columns batch and row of a scan table. No voxel is read yet.
    """
    arrays = {
        batch: np.load(Path(volume_directory, f"{batch}.npy"), mmap_mode="r")
        for batch in set(batches)
    }
    return [arrays[batch][row] for batch, row in zip(batches, rows, strict=True)]


def crop_volumes(volumes: Iterable[Volume], crop: tuple[slice, ...]) -> Crops:
    """Return the block `crop` of each of `volumes`, stacked along a new first axis."""
    return np.stack([volume[crop] for volume in volumes])
