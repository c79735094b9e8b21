"""Axial slices of the PD-ICA map on the template, for the report's figure."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nigra.imaging.t1.atlases.files import AtlasFiles
from nigra.imaging.t1.atlases.template import ReferenceTemplate

_SLICE_COUNT = 6


def extract_map_slices(files: AtlasFiles, template: ReferenceTemplate) -> NDArray[Any]:
    """Return slices that divide the weight of the PD-ICA map in `files` evenly.

    Each record has its MNI coordinate `z_mm`, and the `template` image and the map's `weights` as
    RAS arrays. There are no records if `files` lacks the map.
    """
    grid = template.grid
    plane = (np.float32, grid.shape[:2])
    dtype = np.dtype([("z_mm", np.float32), ("template", plane), ("weights", plane)])
    if not files.has_files("pd_ica"):
        return np.empty(0, dtype)
    weights = grid.resample_volume(*files.read_image("pd_ica"), 0)
    cumulative = np.abs(weights).sum(axis=(0, 1), dtype=float).cumsum()
    fractions = (np.arange(_SLICE_COUNT) + 0.5) / _SLICE_COUNT
    indices = np.unique(np.searchsorted(cumulative, fractions * cumulative[-1]))
    return np.array(
        [
            (grid.affine[2, 3] + grid.voxel_mm * k, template.image[..., k], weights[..., k])
            for k in indices
        ],
        dtype,
    )
