"""Construction of the MNI template and its six tissue priors from the available atlases."""

import numpy as np
from nilearn import datasets
from numpy.typing import NDArray
from scipy import ndimage

from nigra.array_types import FloatArray
from nigra.exceptions import InputError
from nigra.imaging.ellipsoids import compute_ellipsoid_mask
from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.atlases.files import AtlasFiles
from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.grid import Grid
from nigra.resources import load_yaml

_ASYMMETRIC_NAME = "ICBM 152 2009c"
_ZONES = {"cerebrum": 1, "deep": 2, "brainstem": 3, "cerebellum": 4}


def load_bundled_template(name: str, grid: Grid) -> Volume:
    """Return an image of nilearn's ICBM 152 2009a on `grid`, scaled from 0 to 1.

    `name` is "template", "gm_template" or "wm_template".
    """
    image = getattr(datasets, f"load_mni152_{name}")(resolution=1)
    return grid.resample_volume(np.asarray(image.dataobj, np.float32), image.affine)


def build_template(files: AtlasFiles, grid: Grid) -> tuple[ReferenceTemplate, str]:
    """Build the template and its six tissue priors on `grid`; return it and its name.

    It is ICBM 152 2009c if `files` contains that, and otherwise the 2009a template in `files`.
    """
    values, affine, name = _read_template(files)
    brain = grid.resample_volume(ndimage.binary_fill_holes(values > 0), affine)
    gray = load_bundled_template("gm_template", grid)
    white = load_bundled_template("wm_template", grid)
    zones = _build_zone_labels(files, grid)
    tissue, is_cerebrum, is_deep_gray, is_brainstem, is_cerebellum = (
        gray + white,
        *(zones == label for label in _ZONES.values()),
    )
    priors = [
        (1 - tissue).clip(0),
        np.where(is_cerebrum, gray, 0),
        np.where(is_cerebrum | is_deep_gray, white, 0),
        np.where(is_deep_gray, gray, 0),
        np.where(is_brainstem, tissue, 0),
        np.where(is_cerebellum, tissue, 0),
    ]
    template = grid.resample_volume(values, affine)
    return ReferenceTemplate(
        grid, template / template.max(), brain, np.stack(priors, axis=-1)
    ), name


def fill_nearest_label(
    labels: NDArray[np.generic], max_distance_voxels: float = np.inf
) -> NDArray[np.generic]:
    """Give each 0 in `labels` the nearest other label, if within `max_distance_voxels`."""
    distance, nearest_indices = ndimage.distance_transform_edt(labels == 0, return_indices=True)
    return np.where(distance <= max_distance_voxels, labels[tuple(nearest_indices)], 0)


def _read_template(files: AtlasFiles) -> tuple[np.ndarray, FloatArray, str]:
    """Return the voxels, affine and name of the skull-stripped template among `files`."""
    if files.has_files("brain"):
        return *files.read_image("brain"), _ASYMMETRIC_NAME
    if files.has_files("head", "mask"):
        head, affine = files.read_image("head")
        return head * (files.read_image("mask")[0] > 0), affine, _ASYMMETRIC_NAME
    if files.has_files("symmetric_brain"):
        brain, affine = files.read_image("symmetric_brain")
        return brain.astype(np.float32) / brain.max(), affine, "ICBM 152 2009a, from nilearn"
    raise InputError(
        "Setting data.atlases: the directory has no template. Add TemplateFlow's "
        "tpl-MNI152NLin2009cAsym_res-1_desc-brain_T1w.nii.gz, or both its res-1_T1w and its "
        "res-1_desc-brain_mask; empty files and broken links do not count. To register to the "
        f"symmetric 2009a template instead, copy {datasets.MNI152_FILE_PATH} into the directory."
    )


def _build_zone_labels(files: AtlasFiles, grid: Grid) -> NDArray[np.generic]:
    """Label every voxel with one of `_ZONES`: by aseg, else by Desikan and ellipsoids."""
    resource, x, y, z = load_yaml("atlases.yaml"), *np.moveaxis(grid.compute_coordinates(), -1, 0)
    if files.has_files("aseg"):
        labels = grid.resample_volume(*files.read_image("aseg"), 0)
        zone_masks = {name: np.isin(labels, values) for name, values in resource["aseg"].items()}
        cerebrum = labels > 0
    else:
        zone_masks = {
            name: compute_ellipsoid_mask(ellipsoids, x, y, z)
            for name, ellipsoids in resource["zones"].items()
        }
        cerebrum = np.ones(grid.shape, bool)
    if files.has_files("desikan", "desikan_table") and not files.has_files("aseg"):
        labels, table = (
            grid.resample_volume(*files.read_image("desikan"), 0),
            files.read_label_table("desikan_table"),
        )
        is_cortical = (table["structure"] == "cortex") | table["label"].str.contains(
            "(?i)hippocampus|amygdala"
        )
        cortex = np.isin(labels, table.index[is_cortical])
        nuclei = np.isin(
            labels, table.index[~is_cortical & ~table["label"].str.contains("(?i)stem")]
        )
        if files.has_files("cerebellum"):
            zone_masks["cerebellum"] = grid.resample_volume(*files.read_image("cerebellum"), 0) == 2
        zone_masks["brainstem"] |= np.isin(
            labels, table.index[table["label"].str.contains("(?i)stem")]
        )
        zone_masks["deep"] |= grid.smooth_volume(nuclei, 1.5) > 0.1
        zone_masks = {name: zone & ~cortex for name, zone in zone_masks.items()}
        cerebrum = cortex | (z > -5)
    return fill_nearest_label(
        np.select([*zone_masks.values(), cerebrum], [*(_ZONES[name] for name in zone_masks), 1])
    )
