"""The cortical parcellations, subcortical atlas and PD-ICA map, as arrays for measurement."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
from nibabel.affines import apply_affine

from nigra.exceptions import InputError
from nigra.imaging.t1.atlases.files import AtlasFiles
from nigra.imaging.t1.atlases.template_builder import fill_nearest_label
from nigra.imaging.t1.grid import Grid

PARCELLATIONS = ["desikan", *(f"cammoun{scale:03}" for scale in (33, 60, 125, 250, 500))]
_MAX_PARCEL_DISTANCE_MM = 6
_MIN_PROBABILITY = 0.4
_PAULI_NUCLEI = """putamen caudate nucleus_accumbens extended_amygdala globus_pallidus_externa
globus_pallidus_interna substantia_nigra_compacta red_nucleus substantia_nigra_reticulata
parabrachial_pigmented ventral_tegmental_area ventral_pallidum habenula hypothalamus
mammillary_nucleus subthalamic_nucleus""".split()

Arrays = dict[str, np.ndarray]


def build_atlas_arrays(files: AtlasFiles, grid: Grid, nucleus_atlas_type: str) -> dict[str, Arrays]:
    """Return the arrays of each atlas that `files` contains, by atlas name.

    Parcellations are resampled onto `grid`. `nucleus_atlas_type` selects the "deterministic" or
    "probabilistic" version of the Pauli atlas.
    """
    atlases = {
        name: _build_parcellation(files, name, grid)
        for name in PARCELLATIONS
        if files.has_files(name, f"{name.rstrip('0123456789')}_table")
    }
    if files.has_files(nucleus_atlas_type):
        atlases["pauli"] = _build_nucleus_atlas(files, nucleus_atlas_type)
    if files.has_files("pd_ica"):
        weights, affine = files.read_image("pd_ica")
        atlases["pd_ica"] = {
            "points": apply_affine(affine, np.argwhere(weights)),
            "weights": weights[weights != 0],
        }
    return atlases


def _build_parcellation(files: AtlasFiles, name: str, grid: Grid) -> Arrays:
    """Return names, and region_indices: each voxel's 1-based index into them, or 0."""
    table = files.read_label_table(f"{name.rstrip('0123456789')}_table")
    if scale := name.removeprefix("desikan").removeprefix("cammoun"):
        table = table[table["scale"].str.extract(r"(\d+)")[0].astype(float) == int(scale)]
    table = table[table["structure"].isin(["cortex", ""])]
    side = table["hemisphere"].str[:1].map({"l": "left_", "r": "right_"}).fillna("")
    if table.empty or table.index.has_duplicates or (side + table["label"]).duplicated().any():
        raise InputError(
            f"The label table of {files.paths[name]} must list at least one cortical region, each "
            "with a unique id, and a label unique in its hemisphere. "
            "Replace it, or remove the atlas."
        )
    # Parcels are dilated, so that small registration errors leave no cortex unlabeled.
    labels = fill_nearest_label(
        grid.resample_volume(*files.read_image(name), 0), _MAX_PARCEL_DISTANCE_MM / grid.voxel_mm
    )
    region_indices = table.index.get_indexer(labels.ravel().astype(int)).reshape(grid.shape) + 1
    return {
        "region_indices": region_indices.astype(np.int16),
        "names": (side + table["label"]).to_numpy(str),
    }


def _build_nucleus_atlas(files: AtlasFiles, atlas_type: str) -> Arrays:
    """Return the atlas voxels' MNI points, with their 0-based region_indices into names."""
    values, affine = files.read_image(atlas_type)
    if values.ndim != (expected_ndim := 4 if atlas_type == "probabilistic" else 3):
        raise InputError(
            f"{files.paths[atlas_type]} has {values.ndim} dimensions, but a {atlas_type} atlas "
            f"must have {expected_ndim}. Replace or remove it."
        )
    if values.ndim == 4:
        *voxels, region_indices = np.nonzero(values >= _MIN_PROBABILITY * values.max())
    else:
        voxels = list(np.nonzero(values))
        region_indices = values[values != 0].round().astype(int) - 1
    region_count = region_indices.max() + 1
    names = pd.Series(_PAULI_NUCLEI if region_count == len(_PAULI_NUCLEI) else [], dtype="str")
    names.index += 1
    # A table that numbers the nuclei otherwise would shift every name.
    with suppress(InputError, KeyError):
        if sorted((table := files.read_label_table("nuclei_table")).index) == list(
            range(1, region_count + 1)
        ):
            names = table["label"]
    region_names = [
        re.sub(r"\W+", "_", names.get(index + 1, f"nucleus_{index + 1}")).lower()
        for index in range(region_count)
    ]
    return {
        "points": apply_affine(affine, np.column_stack(voxels)),
        "region_indices": region_indices,
        "names": np.array(region_names),
        "voxel_mm3": np.array(abs(np.linalg.det(affine))),
    }
