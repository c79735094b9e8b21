"""SPECT phantoms made from real heads, independent of the aligner's compartments."""

import tarfile
from dataclasses import dataclass
from functools import cache

import nibabel as nib
import numpy as np
import pydicom
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage
from scipy.spatial.transform import Rotation

NUCLEI = "imaging/atlas-CIT168_space-MNI152NLin2009cAsym_desc-p40_dseg.nii.gz"
REFERENCES = "imaging/reference-regions_space-MNI152NLin2009cAsym_dseg.nii.gz"
BRAIN = "imaging/tpl-MNI152NLin2009cAsym_res-01_desc-brain_T1w.nii.gz"
HEADS = ["colin", "freesurfer", "studyforrest", "icbm"]
VOXEL_MM, SHAPE = 2.5, (80, 98, 98)
AFFINE = from_matvec(VOXEL_MM * np.eye(3), [-98.75, -132, -135])
X, Y, Z = np.ix_(*(VOXEL_MM * np.arange(n) + AFFINE[axis, 3] for axis, n in enumerate(SHAPE)))
# From MNI to each T1's scanner space: the affine that maximizes its correlation with BRAIN.
TO_SCANNER = {
    "freesurfer": [
        [0.899, -0.038, -0.001, 0.145],
        [0.016, 0.947, -0.26, 21.455],
        [-0.001, 0.351, 0.8, -3.175],
        [0, 0, 0, 1],
    ],
    "studyforrest": [
        [0.947, -0.02, 0.003, -1.965],
        [0.07, 0.97, -0.279, 23.396],
        [0, 0.338, 0.874, 3.796],
        [0, 0, 0, 1],
    ],
}


@dataclass(frozen=True)
class Phantom:
    """The putamen centroids are this head's in the image, and CIT168's in MNI space.

    `putamen_uptake` is the mean specific uptake on the left.
    """

    image: nib.Nifti1Image
    putamen_mm: np.ndarray
    atlas_putamen_mm: np.ndarray
    putamen_uptake: float

    def compute_displacement(self, matrix):
        """Return the larger of the two putamina's errors in MNI mm, for an MNI-to-image matrix."""
        aligned = apply_affine(np.linalg.inv(matrix), self.putamen_mm)
        return np.linalg.norm(aligned - self.atlas_putamen_mm, axis=1).max()


def resample_image(image, to_scanner=None, affine=AFFINE, shape=SHAPE):
    """Sample `image` on an MNI grid by nearest neighbor. Edge slices extend the neck."""
    matrix = np.linalg.solve(image.affine, (to_scanner or np.eye(4)) @ affine)
    values = np.asarray(image.dataobj)
    return ndimage.affine_transform(values, matrix, output_shape=shape, order=0, mode="nearest")


def read_studyforrest(data):
    with tarfile.open(data / "imaging/dicom_studyforrest_T1w.tar.bz2") as archive:
        slices = [pydicom.dcmread(archive.extractfile(item)) for item in archive if item.isfile()]
    row, column = np.reshape(slices[0].ImageOrientationPatient, (2, 3))
    slices.sort(key=lambda item: np.cross(row, column) @ item.ImagePositionPatient)
    origin, second = (np.array(item.ImagePositionPatient) for item in slices[:2])
    spacing = slices[0].PixelSpacing
    axes = np.column_stack([row * spacing[1], column * spacing[0], second - origin])
    values = np.stack([item.pixel_array for item in slices]).T
    return nib.Nifti1Image(values, np.diag([-1, -1, 1, 1]) @ from_matvec(axes, origin))


@cache
def load_head(data, name):
    """Return the tissue masks of one of HEADS in MNI space.

    "icbm" is the average brain under Colin27's scalp. "freesurfer" has its own striatum, and the
    others have CIT168's.
    """
    nuclei, template = (resample_image(nib.load(data / path)) for path in (NUCLEI, BRAIN))
    brain, putamen, caudate = template > 0, nuclei == 1, np.isin(nuclei, [2, 3])
    if name == "freesurfer":
        t1, labels = (
            resample_image(nib.load(data / "freesurfer" / path), TO_SCANNER[name])
            for path in ("sub-01_T1w.nii.gz", "aparc+aseg.nii.gz")
        )
        brain = ndimage.binary_fill_holes(ndimage.binary_closing(labels > 0))
        putamen, caudate = np.isin(labels, [12, 51]), np.isin(labels, [11, 50, 26, 58])
    elif name == "studyforrest":
        t1 = resample_image(read_studyforrest(data), TO_SCANNER[name])
    else:
        t1 = resample_image(nib.load(data / "imaging/colin27_T1w.nii.gz"))
    soft_tissue = t1 > 0.35 * np.median(t1[brain])
    head = ndimage.binary_fill_holes(ndimage.binary_closing(soft_tissue | brain, iterations=3))
    intensity = template if name == "icbm" else t1
    csf_limit, gray_limit = np.quantile(intensity[brain], [0.12, 0.64])
    striatum = putamen | caudate
    return {
        "csf": brain & ~striatum & (intensity <= csf_limit),
        "gray": striatum | brain & (csf_limit < intensity) & (intensity <= gray_limit),
        "white": brain & ~striatum & (gray_limit < intensity),
        "soft_tissue": head & soft_tissue & ~brain,
        "bone": head & ~soft_tissue & ~brain,
        "head": head,
        "brain": brain,
        "putamen": putamen,
        "caudate": caudate,
    }


def compute_putamen_centroids(masks):
    sides = [masks["putamen"] & side for side in (X < 0, X > 0)]
    return apply_affine(AFFINE, [ndimage.center_of_mass(side) for side in sides])


def draw_blob(center, radius):
    """Return a Gaussian of height 1 on the right side, and its mirror image on the left."""
    squared_distance = (abs(X) - center[0]) ** 2 + (Y - center[1]) ** 2 + (Z - center[2]) ** 2
    return np.exp(-squared_distance / radius**2)


def draw_uptake(masks, rng, binding, is_perfusion):
    """Return the uptake, 1 in nonspecific gray matter, and its specific part in the putamen."""
    scalp = rng.uniform(0, 0.4) if is_perfusion else rng.uniform(0.1, 1.1)
    levels = {
        "gray": 1,
        "white": rng.uniform(0.25, 0.5) if is_perfusion else rng.uniform(0.8, 1.15),
        "csf": rng.uniform(0, 0.3) if is_perfusion else rng.uniform(0.1, 0.8),
        "soft_tissue": scalp * np.where(Z < -20, rng.uniform(0.7, 1.3), 1),
        "bone": scalp * rng.uniform(0.2, 1),
    }
    uptake = sum(level * masks[name] for name, level in levels.items())
    # The parotid and submandibular glands, and the nasal mucosa.
    for center, radius, limit in [([58, -18, -68], 15, 4), ([30, 15, -112], 13, 4)]:
        uptake += rng.uniform(0, limit * (0.3 if is_perfusion else 1)) * draw_blob(center, radius)
    uptake += scalp * rng.uniform(0, 1.5) * draw_blob([0, 55, -50], 17)
    # Ioflupane also binds to serotonin transporters in the thalamus and midbrain.
    midbrain = rng.uniform(0, 0.7) * draw_blob([4, -18, -4], 14)
    if not is_perfusion:
        uptake += midbrain
    # Loss starts in the posterior putamen of one side.
    loss = np.clip(1 - binding / 6, 0, 1)
    gradient = 0.7 - 0.04 * Y.clip(-20, 15) + rng.uniform(-0.4, 0.4) * np.sign(X)
    putamen = binding * np.exp(-1.5 * loss * gradient.clip(0)) * masks["putamen"]
    return uptake + putamen + binding * masks["caudate"], putamen


def compute_transmission(head):
    """Return the mean fraction of photons that escape in four transaxial directions."""
    depths = [np.cumsum(head, axis) for axis in (0, 1)]
    depths += [head.sum(axis, keepdims=True) - depths[axis] for axis in (0, 1)]
    return np.mean([np.exp(-0.011 * VOXEL_MM * depth) for depth in depths], axis=0)


def create_phantom(data, head, seed, binding, pitch=0.0, style="scan"):
    """Return a phantom whose caudate has `binding` times the nonspecific uptake in addition.

    `pitch` is in degrees. `style` is "scan", "perfusion", or "template": a noise-free, smoothed
    image in MNI space that may be masked or cropped.
    """
    rng, masks = np.random.default_rng(seed), load_head(data, head)
    uptake, putamen = draw_uptake(masks, rng, binding, style == "perfusion")
    if rng.random() < 0.35:
        uptake *= compute_transmission(masks["head"]) / 0.4
    is_template = style == "template"
    fwhm_mm = rng.uniform(11, 18) if is_template else rng.uniform(7, 13)
    uptake = ndimage.gaussian_filter(uptake.astype(np.float32), fwhm_mm / 2.355 / VOXEL_MM)
    uptake += rng.uniform(0, 0.15)
    roll_and_yaw = rng.uniform(-8, 8, 2)
    angles = [pitch, 0, 0] if is_template else [pitch, *roll_and_yaw]
    pose = from_matvec(Rotation.from_rotvec(angles, degrees=True).as_matrix())
    if is_template:
        if rng.random() < 0.4:
            uptake *= ndimage.binary_dilation(masks["brain"], iterations=rng.integers(1, 4))
        # FSL's grid, or SPM's bounding box.
        origin, shape = [([-90, -126, -72], (91, 109, 91)), ([-78, -112, -50], (79, 95, 69))][
            rng.integers(2)
        ]
        grid = from_matvec(2 * np.eye(3), origin)
    else:
        pose[:3, :3] @= np.diag(rng.uniform(0.85, 1.02, 3)) + np.triu(rng.normal(0, 0.02, (3, 3)))
        # The field of view cuts the crown and cerebellum, holds the head, or also the neck.
        shape = [(64, 64, 33), (64, 64, 48), (100, 100, 80)][rng.integers(3)]
        center = np.array([0, -18, 8]) + rng.normal(0, 1, 3) * (np.array(shape) - 28) / 5
        grid = from_matvec(3.9 * np.eye(3), pose[:3, :3] @ center - 3.9 * np.array(shape) / 2)
    to_voxels = np.linalg.solve(pose @ AFFINE, grid)
    counts = ndimage.affine_transform(uptake, to_voxels, output_shape=shape, order=1)
    if not is_template:
        noise = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), 0.9)
        counts += rng.uniform(0.05, 0.22) * np.sqrt(counts) * noise / noise.std()
    shift = from_matvec(np.eye(3), rng.normal(0, 150, 3))
    return Phantom(
        nib.Nifti1Image(rng.uniform(1, 300) * counts.clip(0), shift @ grid),
        apply_affine(shift @ pose, compute_putamen_centroids(masks)),
        compute_putamen_centroids(load_head(data, "colin")),
        putamen[masks["putamen"] & (X < 0)].mean(),
    )
