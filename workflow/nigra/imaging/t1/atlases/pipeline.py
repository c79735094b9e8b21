"""The stage that prepares the template and the atlases for morphometry."""

import hashlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nigra.core.data_origin import SIMULATION_MARKER
from nigra.imaging.t1.ants_environment import ANTSPYX_VERSION
from nigra.imaging.t1.atlases.download import download_atlases
from nigra.imaging.t1.atlases.files import AtlasFiles
from nigra.imaging.t1.atlases.map_slices import extract_map_slices
from nigra.imaging.t1.atlases.parcellations import PARCELLATIONS, build_atlas_arrays
from nigra.imaging.t1.atlases.template_builder import build_template
from nigra.imaging.t1.grid import Grid
from nigra.resources import load_yaml

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PreparedAtlases:
    """The npz contents for `ReferenceTemplate.load` and `load_atlases`, and a summary.

    The summary has a digest of each, so that a new parcellation reruns no registration.
    `map_slices` are those of `extract_map_slices`.
    """

    template_arrays: dict[str, np.ndarray]
    region_arrays: dict[str, np.ndarray]
    summary: dict[str, Any]
    map_slices: np.ndarray


def prepare_atlases(
    atlas_directory: Path | None,
    download_directory: Path,
    *,
    voxel_mm: float,
    nucleus_atlas_type: str,
) -> PreparedAtlases:
    """Resample the template and the atlases.

    Parameters
    ----------
    atlas_directory : the user's atlases. If None, they are downloaded to `download_directory`.
    voxel_mm : the voxel size of the grid.
    nucleus_atlas_type : "deterministic" or "probabilistic".
    """
    if atlas_directory is None:
        download_atlases(load_yaml("atlases.yaml")["downloads"], download_directory)
        atlas_directory = download_directory
    files, grid = AtlasFiles.from_directory(atlas_directory), Grid(voxel_mm)
    template, template_name = build_template(files, grid)
    atlases = build_atlas_arrays(files, grid, nucleus_atlas_type)

    is_simulated = (atlas_directory / SIMULATION_MARKER).exists()
    template_arrays = template.to_arrays()
    region_arrays = {
        f"{name}/{key}": array for name, atlas in atlases.items() for key, array in atlas.items()
    } | {"stand_ins": np.array(is_simulated)}
    missing = [name for name in [*PARCELLATIONS, "pauli", "pd_ica"] if name not in atlases]
    logger.info(
        "%s. Atlases: %s. Missing: %s.",
        template_name,
        ", ".join(atlases) or "none",
        ", ".join(missing) or "none",
    )
    digests = {"standard": _hash_arrays(template_arrays), "regions": _hash_arrays(region_arrays)}
    summary = {
        "template": template_name,
        "has_aseg": files.has_files("aseg"),
        "antspyx": ANTSPYX_VERSION,
        "found": list(atlases),
        "missing": missing,
        "stand_ins": is_simulated,
        "voxel_mm": voxel_mm,
        "nuclei": nucleus_atlas_type,
        "digests": digests,
    }
    return PreparedAtlases(
        template_arrays, region_arrays, summary, extract_map_slices(files, template)
    )


def _hash_arrays(arrays: Mapping[str, np.ndarray]) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays.values())).hexdigest()
