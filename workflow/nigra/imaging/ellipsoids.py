"""Regions of interest defined as unions of ellipsoids."""

from collections.abc import Iterable, Sequence

import numpy as np

from nigra.array_types import BoolArray, FloatArray


def compute_ellipsoid_mask(
    ellipsoids: Iterable[Sequence[float]], x: FloatArray, y: FloatArray, z: FloatArray
) -> BoolArray:
    """Return the mask of the points (`x`, `y`, `z`), in mm, that lie in any of `ellipsoids`.

    Each ellipsoid is a center (x, y, z) and three semi-axes in the right hemisphere, and is
    mirrored to the left.
    """
    masks = [
        ((abs(x) - cx) / rx) ** 2 + ((y - cy) / ry) ** 2 + ((z - cz) / rz) ** 2 <= 1
        for cx, cy, cz, rx, ry, rz in ellipsoids
    ]
    return np.any(masks, axis=0)
