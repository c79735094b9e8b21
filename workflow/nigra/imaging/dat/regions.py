"""Regions of interest for DaT scans, on the paper's MNI grid: 91 x 109 x 91 voxels of 2 mm."""

from functools import cache
from importlib.metadata import distribution

import nibabel as nib
import numpy as np
from scipy import ndimage

from nigra.array_types import BoolArray, FloatArray
from nigra.imaging.ellipsoids import compute_ellipsoid_mask
from nigra.imaging.interpolation import Volume, resample_volume
from nigra.resources import load_yaml

SHAPE = (91, 109, 91)
AFFINE = np.array([[2.0, 0, 0, -90], [0, 2, 0, -126], [0, 0, 2, -72], [0, 0, 0, 1]])
NUCLEI = ["caudate", "anterior_putamen", "posterior_putamen"]
STRIATAL_REGIONS = [f"{nucleus}_{side}" for nucleus in NUCLEI for side in ("left", "right")]
# The anterior commissure divides the anterior from the posterior putamen.
_COMMISSURE_Y_MM = 0
_SCALP_RANGE_MM = (4, 14)


def compute_coordinates() -> FloatArray:
    """Return the MNI coordinates of every voxel in mm, with shape (3, *SHAPE)."""
    return np.indices(SHAPE) * 2.0 + AFFINE[:3, 3, None, None, None]


def load_mni_template(contrast: str) -> tuple[Volume, FloatArray]:
    """Return nilearn's 1 mm template for `contrast` (t1, gm or wm), from 0 to 1, and its affine.

    The file is read directly, since importing `nilearn.datasets` takes over a second.
    """
    name = f"nilearn/datasets/data/mni_icbm152_{contrast}_tal_nlin_sym_09a_converted.nii.gz"
    image = nib.Nifti1Image.from_filename(str(distribution("nilearn").locate_file(name)))
    volume = np.asarray(image.dataobj).astype(np.float32)
    return volume / volume.max(), image.affine


@cache
def get_region_masks() -> dict[str, BoolArray]:
    """Return the masks of brain, occipital, cerebellum and `STRIATAL_REGIONS`. Do not modify."""
    template, affine = load_mni_template("t1")
    tissue = resample_volume(template, np.linalg.solve(affine, AFFINE), SHAPE)
    brain = ndimage.binary_fill_holes(tissue > 0.2)
    x, y, z = compute_coordinates()
    masks = {
        name: compute_ellipsoid_mask(ellipsoids, x, y, z)
        for name, ellipsoids in load_yaml("dat_regions.yaml").items()
    }
    putamen = (masks["anterior_putamen"] | masks["posterior_putamen"]) & ~masks["caudate"]
    masks["anterior_putamen"] = putamen & (y >= _COMMISSURE_Y_MM)
    masks["posterior_putamen"] = putamen & (y < _COMMISSURE_Y_MM)
    return {
        "brain": brain,
        "occipital": masks["occipital"] & brain,
        "cerebellum": masks["cerebellum"] & brain & ~masks["occipital"],
        **{
            f"{nucleus}_{side}": masks[nucleus] & hemisphere
            for nucleus in NUCLEI
            for side, hemisphere in [("left", x < 0), ("right", x > 0)]
        },
    }


@cache
def get_compartment_masks() -> dict[str, BoolArray]:
    """Return the masks of a simulated head's compartments, each of uniform tracer uptake."""
    masks = get_region_masks()
    distance_mm, (x, y, z) = (
        ndimage.distance_transform_edt(~masks["brain"], 2),
        compute_coordinates(),
    )
    return {
        "brain": masks["brain"],
        "scalp": (distance_mm > _SCALP_RANGE_MM[0]) & (distance_mm <= _SCALP_RANGE_MM[1]),
        "face_and_neck": (distance_mm > 0) & (z < -20) & (abs(x) < 62) & (abs(y + 5) < 75),
        **{name: masks[name] for name in STRIATAL_REGIONS},
    }
