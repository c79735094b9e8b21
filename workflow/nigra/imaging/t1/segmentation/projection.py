"""Projection-based cortical thickness, after Dahnke et al. (2013).

Thickness is the distance from the white surface at the outer boundary of the cortex, projected back
through it. In a closed sulcus, that boundary is where the distance has its maximum. Distances are
to a subvoxel surface and are followed along its normals, so the volume needs no upsampling.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.segmentation.boundaries import (
    CORTEX_LABEL,
    CSF_LABEL,
    WHITE_LABEL,
    estimate_boundaries,
)
from nigra.imaging.t1.segmentation.surface import extract_surface, sample_volume

_MIN_THICKNESS_MM, _MAX_THICKNESS_MM = 0.5, 6.0
# Excludes the ventricles' walls, whose partial volume has the intensity of cortex.
_MIN_CORTEX_PRIOR = 0.25
# A ray has reached a sulcus's midline if, over _SLOPE_STEP_COUNT steps, distance grows more slowly.
_MIN_DISTANCE_SLOPE, _SLOPE_STEP_COUNT = 0.3, 4
# Intensity falls outwards through the cortex; after this rise from a minimum, a ray has left it.
_MAX_FRACTION_RISE = 0.1
# Lengths in voxels. Partial volume extends _EDGE_HALF_WIDTH to either side of the pial surface.
_STEP, _EDGE_HALF_WIDTH, _PIAL_TOLERANCE, _SEARCH_MARGIN = 0.125, 1.0, 0.25, 2
_MIN_RAY_LENGTH = 3.0


def compute_projection_thickness(
    image: Volume, labels: NDArray[np.uint8], cortex_prior: Volume, voxel_mm: float
) -> tuple[Volume, NDArray[np.uint8]]:
    """Return the thickness map in mm, which is 0 outside the cortex, and the refined `labels`.

    Parameters
    ----------
    image : the bias-corrected T1 scan.
    labels : its six-tissue segmentation, with 0 outside the brain.
    cortex_prior : each voxel's prior probability of cortex.
    voxel_mm : the isotropic voxel size.
    """
    thickness, refined = np.zeros(labels.shape, np.float32), labels.copy()
    if not all((labels == label).any() for label in (CSF_LABEL, CORTEX_LABEL, WHITE_LABEL)):
        return thickness, refined
    (box,) = ndimage.find_objects(labels.clip(0, 1))
    crop = tuple(
        slice(max(item.start - _SEARCH_MARGIN, 0), item.stop + _SEARCH_MARGIN) for item in box
    )
    labels = labels[crop]
    boundaries = estimate_boundaries(image[crop], labels, voxel_mm)
    is_white, fraction = boundaries.white_level_set > 0, boundaries.tissue_fraction
    points, normals = extract_surface(boundaries.white_level_set)

    max_depth = max(_MAX_THICKNESS_MM / voxel_mm, _MIN_RAY_LENGTH)
    is_outside = ~is_white & (labels >= CSF_LABEL) & (labels <= WHITE_LABEL)
    band = ndimage.binary_dilation(is_outside)
    distances = np.full(labels.shape, np.inf, np.float32)
    nearest = np.full(labels.shape, len(points), np.int32)
    distances[band], nearest[band] = KDTree(points, balanced_tree=False).query(
        np.argwhere(band), distance_upper_bound=max_depth + _SEARCH_MARGIN
    )
    depths = _trace_rays(points, normals, nearest, fraction, boundaries.csf_fraction, max_depth)
    depths *= sample_volume(cortex_prior[crop], points + normals) > _MIN_CORTEX_PRIOR

    projected = np.append(depths, np.float32(0))[nearest]
    is_cortex = is_outside & (labels != CSF_LABEL) & (fraction > 0.5) & (projected > 0)
    is_cortex &= distances <= projected + _PIAL_TOLERANCE
    thickness[crop] = is_cortex * (projected * voxel_mm).clip(_MIN_THICKNESS_MM)
    refined[crop][is_white & (labels == CORTEX_LABEL)] = WHITE_LABEL
    refined[crop][is_cortex] = CORTEX_LABEL
    return thickness, refined


@njit(cache=True)
def _trace_rays(
    points: Volume,
    normals: Volume,
    nearest: NDArray[np.int32],
    tissue_fraction: Volume,
    csf_fraction: Volume,
    max_depth: float,
) -> Volume:
    """Return the thickness in voxels, up to `max_depth`, at each of the white surface's `points`.

    A ray along each of `normals` ends in CSF, at a minimum of `tissue_fraction`, or at a maximum of
    the distance from `points`. `nearest` has the index of each voxel's nearest point, or
    len(`points`) if none is in range. The integral of `csf_fraction` near the end is subtracted.
    """
    step_count = int(2 * max_depth / _STEP)
    thickness = np.zeros(len(points), np.float32)
    depths, fractions = np.zeros(step_count), np.ones(step_count)
    for n in range(len(points)):
        end, darkest, edge_depth = 0, 0, np.inf
        for step in range(1, step_count):
            depth, fraction = _sample_ray(n, step, points, normals, nearest, tissue_fraction)
            if np.isnan(fraction):
                break
            depth = min(depth, step * _STEP)
            if step > _SLOPE_STEP_COUNT and (
                depth - depths[step - _SLOPE_STEP_COUNT]
                < _MIN_DISTANCE_SLOPE * _SLOPE_STEP_COUNT * _STEP
            ):
                end = int(np.argmax(depths[:step]))
                break
            depths[step], fractions[step], end = depth, fraction, step
            if fraction < fractions[darkest]:
                darkest = step
            if fractions[darkest] + _MAX_FRACTION_RISE < min(fraction, 1.0):
                end = darkest
                break
            if fraction < 0.5:
                edge_depth = min(edge_depth, depth)
            if depth >= min(edge_depth + _EDGE_HALF_WIDTH, max_depth):
                break
        # Blur conserves the integral of CSF, even in a sulcus narrower than a voxel.
        edge_start, csf_depth = min(edge_depth, depths[end]) - _EDGE_HALF_WIDTH, 0.0
        for step in range(1, end + 1):
            if depths[step] > edge_start:
                _, fraction = _sample_ray(n, step - 0.5, points, normals, nearest, csf_fraction)
                csf_depth += fraction * (depths[step] - depths[step - 1])
        thickness[n] = min(depths[end] - csf_depth, max_depth)
    return thickness


@njit(cache=True, inline="always")
def _sample_ray(
    ray: int,
    step: float,
    points: Volume,
    normals: Volume,
    nearest: NDArray[np.int32],
    volume: Volume,
) -> tuple[float, float]:
    """Return the distance from `points`, and `volume`, at `step` of `ray`; NaN outside `volume`.

    The distance is to the `nearest` points of the eight surrounding voxels: an interpolated
    distance map would flatten the maximum in a closed sulcus.
    """
    x = points[ray, 0] + step * _STEP * normals[ray, 0]
    y = points[ray, 1] + step * _STEP * normals[ray, 1]
    z = points[ray, 2] + step * _STEP * normals[ray, 2]
    size_x, size_y, size_z = volume.shape
    if not (0 <= x < size_x - 1 and 0 <= y < size_y - 1 and 0 <= z < size_z - 1):
        return np.nan, np.nan
    squared_distance, value = np.inf, 0.0
    for i in range(int(x), int(x) + 2):
        for j in range(int(y), int(y) + 2):
            for k in range(int(z), int(z) + 2):
                value += volume[i, j, k] * (1 - abs(x - i)) * (1 - abs(y - j)) * (1 - abs(z - k))
                n = nearest[i, j, k]
                if n < len(points):
                    squared_distance = min(
                        squared_distance,
                        (x - points[n, 0]) ** 2 + (y - points[n, 1]) ** 2 + (z - points[n, 2]) ** 2,
                    )
    return np.sqrt(squared_distance), value
