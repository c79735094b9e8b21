"""Cortical thinning of known size, planted in a 1 mm head with FreeSurfer's labels."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

# FreeSurfer's labels of cerebral white matter, corpus callosum, and the structures they enclose.
INNER_LABELS = [2, 41, 77, 4, 43, 10, 49, 11, 50, 12, 51, 13, 52, 28, 60, *range(251, 256)]
_WHITE_LABELS, _MIN_CORTEX_LABEL = [2, 41], 1000
_SUBSAMPLE_COUNT = 3
# At the midline of a sulcus, the distance from white matter has a gradient norm below this.
_MAX_MIDLINE_GRADIENT = 0.5
# Normals that converge faster than this, per mm, meet at the midline of a sulcus.
_MIN_MIDLINE_CONVERGENCE = 0.5
_POINT_SPREAD_SIGMAS_MM = np.arange(0.2, 0.95, 0.1)


@dataclass(frozen=True)
class HeadModel:
    """The surfaces of FreeSurfer's labels in subvoxels, and the imaging model that fits a scan.

    `white_distance` and `pial_distance` are in mm, and positive in the cortex. `intensities` are
    those of white matter, cortex and CSF, and `sigma_mm` is the width of the point spread function.
    """

    white_distance: np.ndarray
    pial_distance: np.ndarray
    intensities: np.ndarray
    sigma_mm: float

    def render_image(self, surface=None, loss_mm=0.0):
        """Return the image with the "white" or "pial" `surface` moved `loss_mm` into the cortex."""
        fractions = compute_fractions(
            self.white_distance - loss_mm * (surface == "white"),
            self.pial_distance - loss_mm * (surface == "pial"),
            self.sigma_mm,
        )
        return (fractions @ self.intensities).astype(np.float32)


def fit_head_model(image, labels):
    """Return the `HeadModel` of FreeSurfer's `labels` that fits `image` best by least squares."""
    is_white, is_cortex = np.isin(labels, INNER_LABELS), labels > _MIN_CORTEX_LABEL
    white_distance = compute_signed_distance(upsample_mask(is_white))
    gradient_norm = np.linalg.norm(np.gradient(white_distance, 1 / _SUBSAMPLE_COUNT), axis=0)
    # The labels merge the banks of a closed sulcus, whose pial surface is its midline.
    is_midline = (gradient_norm < _MAX_MIDLINE_GRADIENT) & (white_distance > 1)
    pial_distance = -compute_signed_distance(upsample_mask(is_white | is_cortex) & ~is_midline)
    is_fitted = ndimage.binary_dilation(is_cortex, iterations=2)
    is_fitted &= is_cortex | np.isin(labels, [0, *_WHITE_LABELS])
    fits = []
    for sigma_mm in _POINT_SPREAD_SIGMAS_MM:
        fractions = compute_fractions(white_distance, pial_distance, sigma_mm)[is_fitted]
        intensities, (residual,), *_ = np.linalg.lstsq(fractions, image[is_fitted])
        fits.append((residual, HeadModel(white_distance, pial_distance, intensities, sigma_mm)))
    return min(fits, key=lambda fit: fit[0])[1]


def upsample_mask(mask):
    smooth = ndimage.gaussian_filter(mask.astype(np.float32), 0.4)
    return ndimage.zoom(smooth, _SUBSAMPLE_COUNT, order=1, mode="nearest", grid_mode=True) > 0.5


def compute_signed_distance(mask):
    """Return the distance in mm from the boundary of the subvoxel `mask`; negative inside it."""
    inside, outside = (ndimage.distance_transform_edt(side) - 0.5 for side in (mask, ~mask))
    distance = np.where(mask, -inside, outside).astype(np.float32) / _SUBSAMPLE_COUNT
    return ndimage.gaussian_filter(distance, 1)


def compute_fractions(white_distance, pial_distance, sigma_mm):
    """Return each voxel's fractions of white matter, cortex and CSF, blurred by `sigma_mm`."""
    white = (0.5 - _SUBSAMPLE_COUNT * white_distance).clip(0, 1)
    cortex = (1 - white) * (0.5 + _SUBSAMPLE_COUNT * pial_distance).clip(0, 1)
    fractions = np.stack([white, cortex])
    for axis in (1, 2, 3):
        fractions = ndimage.gaussian_filter1d(fractions, sigma_mm * _SUBSAMPLE_COUNT, axis)
        shape = (*fractions.shape[:axis], -1, _SUBSAMPLE_COUNT, *fractions.shape[axis + 1 :])
        fractions = fractions.reshape(shape).mean(axis=axis + 1)
    return np.stack([*fractions, 1 - fractions.sum(axis=0)], axis=-1)


def warp_surface(image, is_white, csf_intensity, surface, loss_mm):
    """Return `image` warped to move its "white" or "pial" `surface` into the cortex.

    The displacement is along the gradient of the distance from `is_white`: `loss_mm` on one side of
    the middle of the cortex, and 0 on the other. CSF fills the gap where the banks of a sulcus
    separate. The blurred edges of both surfaces overlap, so the result is less than `loss_mm`.
    """
    depth = ndimage.distance_transform_edt(~is_white) - ndimage.distance_transform_edt(is_white)
    depth = ndimage.gaussian_filter(depth, 0.7)
    normals = np.stack(np.gradient(depth))
    normals /= np.linalg.norm(normals, axis=0).clip(1e-6)
    shifts = loss_mm * np.interp(depth, [1, 2], [-1, 0] if surface == "white" else [0, 1])
    band = abs(depth) < 8
    thinned = image.copy()
    thinned[band] = ndimage.map_coordinates(
        image, np.argwhere(band).T + (shifts * normals)[:, band], mode="nearest"
    )
    convergence = -sum(np.gradient(normals[axis], axis=axis) for axis in range(3))
    gap = shifts.clip(0) * convergence * (convergence > _MIN_MIDLINE_CONVERGENCE)
    return (thinned + gap * (csf_intensity - thinned)).astype(np.float32)
