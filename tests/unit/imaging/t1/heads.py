"""Simulated rescans of a real head, with a planted volume change."""

import nibabel as nib
import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

# The right putamen of Colin27, which lies in MNI space.
ATROPHY_CENTER_MM, ATROPHY_SIGMA_MM = np.array([25.0, 2, 2]), 18


def simulate_rescan(image, seed, shrinkage=0.0, noise=0.03, voxel_mm=1.0):
    """Return `image` in a random pose, on an oblique grid of `voxel_mm`.

    `noise` is a fraction of white matter's signal. `shrinkage` is the log volume that is lost at
    `ATROPHY_CENTER_MM`.
    """
    rng, values = np.random.default_rng(seed), image.get_fdata(dtype=np.float32)
    rotation, tilt = Rotation.from_rotvec(rng.uniform(-1, 1, (2, 3)) * 12, degrees=True).as_matrix()
    shape = (np.array([200, 236, 200]) / voxel_mm).astype(int)
    grid = from_matvec(
        voxel_mm * rotation, np.array([0, -18, 12]) - rotation @ (voxel_mm * shape / 2)
    )
    points = apply_affine(grid, np.indices(shape, np.float32).reshape(3, -1).T)
    offsets = points - ATROPHY_CENTER_MM
    points += (
        shrinkage
        / 3
        * offsets
        * np.exp(-0.5 * (offsets**2).sum(axis=1)[:, None] / ATROPHY_SIGMA_MM**2)
    )
    voxels = apply_affine(np.linalg.inv(image.affine), points).T
    resampled = ndimage.map_coordinates(
        ndimage.gaussian_filter(values, 0.42 * np.sqrt(voxel_mm**2 - 1)), voxels
    )
    resampled += rng.normal(
        0, noise * np.quantile(values[values > values.mean()], 0.8), resampled.shape
    )
    return nib.Nifti1Image(
        abs(resampled).reshape(shape), from_matvec(tilt, rng.normal(0, 20, 3)) @ grid
    )


def save_bids_t1(image, bids_directory, subject, session="1"):
    path = bids_directory / f"sub-{subject}/ses-{session}/anat/sub-{subject}_ses-{session}_T1w.nii"
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(image, path)
