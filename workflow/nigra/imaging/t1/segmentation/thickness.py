"""Cortical thickness by DiReCT (Das et al. 2009), with the settings and conventions of ANTs.

DiReCT (diffeomorphic registration-based cortical thickness) optimizes a velocity field that
deforms the white matter to the pial surface. Thickness is the distance that its border travels.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from scipy.special import ive

from nigra.array_types import BoolArray, FloatArray
from nigra.imaging.t1.segmentation.thickness_kernels import (
    CHUNK_SIZE,
    Field,
    VoxelIndices,
    accumulate_force,
    integrate_step,
    invert_field,
    smooth_field,
)

GRAY_LABEL, WHITE_LABEL, _DEEP_GRAY_LABEL = 2, 3, 4
_STEP_MM, _INTEGRATION_POINT_COUNT, _MAX_THICKNESS_MM, _GRADIENT_SIGMA_MM = 0.025, 10, 10.0, 1.0
_MIN_HITS = 0.001


def compute_cortical_thickness(
    labels: NDArray[np.integer], posteriors: Field, voxel_mm: float
) -> Field:
    """Return the thickness map in mm from six-tissue `labels` and (x, y, z, 6) `posteriors`.

    `voxel_mm` is the isotropic voxel size. As in ANTs' pipeline, deep gray matter counts as white.
    """
    merged = np.where(labels == _DEEP_GRAY_LABEL, WHITE_LABEL, labels)
    white = posteriors[..., WHITE_LABEL - 1] + posteriors[..., _DEEP_GRAY_LABEL - 1]
    return run_direct(merged, posteriors[..., GRAY_LABEL - 1], white, [voxel_mm] * 3)


def run_direct(
    labels: NDArray[np.integer],
    gray: Field,
    white: Field,
    spacing: ArrayLike,
    iteration_count: int = 45,
) -> Field:
    """Run DiReCT, and return the thickness in mm of the `GRAY_LABEL` voxels; 0 elsewhere.

    Parameters
    ----------
    labels : 3D array with `GRAY_LABEL` for cortex and `WHITE_LABEL` for white matter.
    gray, white : the probabilities of those tissues, with the shape of `labels`.
    spacing : the voxel size along each axis, in mm.
    iteration_count : the number of updates of the velocity field.
    """
    result, voxel_sizes = np.zeros(labels.shape, np.float32), np.asarray(spacing, np.float32)
    if not ((labels == GRAY_LABEL).any() and (labels == WHITE_LABEL).any()):
        return result
    gaussian, derivative = _build_gradient_kernels(voxel_sizes)
    image_kernel, velocity_kernel = (
        _build_discrete_gaussian(1.0, 0.01),
        _build_discrete_gaussian(1.5, 0.001),
    )
    (box,) = ndimage.find_objects(np.isin(labels, [GRAY_LABEL, WHITE_LABEL]).astype(np.int8))
    margin = max(gaussian.shape[1], len(velocity_kernel)) // 2 + 2
    crop = tuple(slice(item.start, item.stop + 2 * margin) for item in box)
    cropped_labels, gray, white = (
        np.pad(item, margin)[crop].copy() for item in (labels, gray, white)
    )
    is_gray, border = cropped_labels == GRAY_LABEL, _find_contour(cropped_labels == WHITE_LABEL)
    active, active_planes = _index_voxels(is_gray | border)
    cortex, cortex_planes = _index_voxels(is_gray)
    border_indices, in_cortex = np.flatnonzero(border), is_gray.flat[active[:, 3]]

    velocity, forward, inverse, images = np.zeros((4, *cropped_labels.shape, 4), np.float32)
    images[..., 0], images[..., 1] = white, border
    hits_and_totals, warped_white = (
        np.zeros((*cropped_labels.shape, 2), np.float32),
        white.astype(np.float32),
    )
    scratch = np.empty((-(-len(active) // CHUNK_SIZE), 11, CHUNK_SIZE + 16), np.float32)
    force_arguments = gray[is_gray].astype(np.float32), cortex, cortex_planes, gaussian, derivative
    # At the first integration point the white matter is undeformed, so its force is constant.
    accumulate_force(
        warped_white, *force_arguments, first_force := np.zeros((len(cortex), 3), np.float32)
    )
    smoothed, smoothed_velocity = (
        np.empty((len(cortex), 2), np.float32),
        np.empty((len(active), 4), np.float32),
    )
    for _ in range(iteration_count):
        _view_as_rows(images)[border_indices, 2] = np.linalg.norm(
            _view_as_rows(forward)[border_indices, :3] * voxel_sizes, axis=1
        )
        forward.fill(0)
        inverse.fill(0)
        force, accumulated = first_force.copy(), np.zeros((len(active), 2), np.float32)
        for point in range(2, _INTEGRATION_POINT_COUNT + 1):
            integrate_step(inverse, velocity, images, active, warped_white, accumulated)
            accumulate_force(warped_white, *force_arguments, force)
            invert_field(forward, inverse, active, scratch, labels.size)
            if point < _INTEGRATION_POINT_COUNT:
                invert_field(inverse, forward, active, scratch, labels.size)
        _view_as_rows(hits_and_totals)[border_indices] = _view_as_rows(images)[border_indices, 1:3]
        _view_as_voxels(hits_and_totals)[cortex[:, 3]] = _view_as_voxels(accumulated)[in_cortex]
        smooth_field(hits_and_totals, cortex, cortex_planes, image_kernel, smoothed)
        hits, total = smoothed.T
        thickness_mm = np.where(hits > _MIN_HITS, total / np.maximum(hits, _MIN_HITS), 0)
        velocities = _view_as_rows(velocity).take(cortex[:, 3], axis=0)
        velocities[:, :3] += force * (_STEP_MM / voxel_sizes)
        velocities *= (_MAX_THICKNESS_MM / np.maximum(thickness_mm, _MAX_THICKNESS_MM))[
            :, None
        ] ** 2
        _view_as_voxels(velocity)[cortex[:, 3]] = _view_as_voxels(velocities)
        smooth_field(velocity, active, active_planes, velocity_kernel, smoothed_velocity)
        _view_as_voxels(velocity)[active[:, 3]] = _view_as_voxels(smoothed_velocity)
    result[labels == GRAY_LABEL] = thickness_mm
    return result


def _view_as_rows(field: Field) -> Field:
    return field.reshape(-1, field.shape[-1])


def _view_as_voxels(field: Field) -> NDArray[np.void]:
    """View each voxel as one element, which numpy copies several times faster than a row."""
    return field.view(f"V{4 * field.shape[-1]}").reshape(-1)


def _find_contour(mask: BoolArray) -> BoolArray:
    return mask & ~ndimage.minimum_filter(mask, 3)


def _index_voxels(mask: BoolArray) -> tuple[VoxelIndices, NDArray[np.intp]]:
    """Return the (n, 4) coordinates and flat indices of `mask`, and each x plane's first row."""
    voxels = np.column_stack([*np.nonzero(mask), np.flatnonzero(mask)]).astype(np.int32)
    return voxels, voxels[:, 0].searchsorted(np.arange(len(mask) + 1))


def _build_gradient_kernels(voxel_sizes: Field) -> tuple[Field, Field]:
    """Return a Gaussian kernel and its derivative per mm, each with one row per axis."""
    # Narrower than this, a sampled Gaussian is a single voxel either way.
    sigmas: FloatArray = np.maximum(_GRADIENT_SIGMA_MM / voxel_sizes, 0.3)[:, None]
    radius = int(np.ceil(3 * sigmas.max()))
    taps = np.arange(-radius, radius + 1)
    gaussian = np.exp(-0.5 * (taps / sigmas) ** 2)
    derivative = (
        gaussian * taps / (gaussian * taps**2).sum(axis=1, keepdims=True) / voxel_sizes[:, None]
    )
    return (gaussian / gaussian.sum(axis=1, keepdims=True)).astype(np.float32), derivative.astype(
        np.float32
    )


def _build_discrete_gaussian(variance: float, max_error: float) -> Field:
    """Return ITK's Bessel kernel of `variance` in voxels², truncated at a mass of `max_error`."""
    half = ive(np.arange(32), variance)
    half = half[: (2 * half.cumsum() - half[0]).searchsorted(1 - max_error) + 1]
    kernel = np.concatenate([half[:0:-1], half])
    return (kernel / kernel.sum()).astype(np.float32)
