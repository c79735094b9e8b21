"""Brain localization by normalized cross-correlation, at any position and with any neck."""

from itertools import product

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation

from nigra.array_types import FloatArray
from nigra.imaging.interpolation import Volume, resample_volume
from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.grid import Grid

BRAIN_CENTER_MM = np.array([0.0, -20.0, 10.0])
_GRID = Grid(5.0)
_PITCH_ANGLES_DEGREES, _SCALE_FACTORS = [-36, -24, -12, 0, 12, 24, 36], [0.85, 0.92, 1.0]


def find_brain(
    volume: Volume, affine: FloatArray, template: ReferenceTemplate
) -> tuple[FloatArray, float]:
    """Search translations, pitch angles and scales for the best match of `template` in `volume`.

    `affine` is the scan's voxel-to-mm matrix. Returns the 4 x 4 matrix from MNI to the scan's mm,
    and its correlation within the brain.
    """
    voxel_mm, voxel_sizes = _GRID.voxel_mm, np.linalg.norm(affine[:3, :3], axis=0)
    corners = apply_affine(affine, np.indices((2, 2, 2)).reshape(3, -1).T * volume.shape)
    head_affine = from_matvec(voxel_mm * np.eye(3), corners.min(axis=0))
    blurred = ndimage.uniform_filter(volume, np.maximum(1, voxel_mm // voxel_sizes).astype(int))
    head = resample_volume(
        blurred,
        np.linalg.solve(affine, head_affine),
        tuple((np.ptp(corners, axis=0) // voxel_mm + 1).astype(int)),
    )
    # Clip the intensity of fat, which is far brighter than the brain.
    head = np.minimum(head / np.quantile(head[head > head.mean()], 0.8), 1)
    shape = [fft.next_fast_len(a + b, True) for a, b in zip(head.shape, _GRID.shape, strict=True)]
    spectra = fft.rfftn(head, shape), fft.rfftn(head**2, shape)
    image, brain = (
        _GRID.resample_volume(array, template.grid.affine)
        for array in (template.image, template.brain)
    )
    # Include the dark rim of CSF and bone, which distinguishes a brain from a neck.
    region = ndimage.binary_dilation(brain > 0.5)
    best_correlation, best_matrix = -np.inf, np.eye(4)
    for pitch, scale in product(_PITCH_ANGLES_DEGREES, _SCALE_FACTORS):
        linear = scale * Rotation.from_euler("x", pitch, degrees=True).as_matrix()
        pose = from_matvec(linear, BRAIN_CENTER_MM - linear @ BRAIN_CENTER_MM)
        transformed, weights = (
            resample_volume(array, np.linalg.solve(pose @ _GRID.affine, _GRID.affine), _GRID.shape)
            for array in (image, region)
        )
        transformed -= np.average(transformed, weights=weights)
        pattern, window = (
            fft.rfftn(array, shape).conj() for array in (transformed * weights, weights)
        )
        products, sums, squares = (
            fft.irfftn(array, shape)
            for array in (spectra[0] * pattern, spectra[0] * window, spectra[1] * window)
        )
        sum_of_squares = np.maximum(squares - sums**2 / weights.sum(), 1e-3 * weights.sum())
        correlations = products / np.sqrt(sum_of_squares * (weights * transformed**2).sum())
        if correlations.max() > best_correlation:
            peak = np.array(np.unravel_index(correlations.argmax(), correlations.shape))
            peak -= np.where(peak > head.shape, shape, 0)
            best_correlation = correlations.max()
            best_matrix = (
                head_affine @ from_matvec(np.eye(3), peak) @ np.linalg.solve(_GRID.affine, pose)
            )
    return best_matrix, best_correlation
