"""Synthetic atlases, with the real ones' files and region counts but random boundaries."""

import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from nilearn.datasets import MNI152_FILE_PATH
from scipy.spatial import KDTree

from nigra.imaging.t1.atlases.template_builder import load_bundled_template
from nigra.simulate.files import write_simulation_marker
from nigra.simulate.scans.t1 import GRID

_PARCEL_COUNTS = {"033": 34, "060": 57}
_NUCLEUS_COUNT = 16


def write_synthetic_atlases(output_directory: Path) -> None:
    """Write nilearn's template and synthetic atlases to `output_directory`.

    They replace two scales of the Cammoun atlas, the Pauli nuclei and the PD-ICA map.
    """
    write_simulation_marker(output_directory)
    shutil.copyfile(MNI152_FILE_PATH, output_directory / MNI152_FILE_PATH.name)
    rng, points = np.random.default_rng(0), GRID.compute_coordinates()
    x, y, z = np.moveaxis(points, -1, 0)
    mirrored_points, gray_mask = (
        np.stack([abs(x), y, z], axis=-1),
        load_bundled_template("gm_template", GRID) > 0.3,
    )
    subcortex = np.linalg.norm((mirrored_points - [22, 3, 2]) / [12, 18, 12], axis=-1) < 1
    cortex = gray_mask & ((np.hypot(x, y + 10) > 38) | (z > 35)) & ((z > -12) | (y > -30))

    def draw_parcels(mask: np.ndarray, count: int) -> np.ndarray:
        labels = np.zeros(GRID.shape, np.int16)
        labels[mask] = (
            1
            + KDTree(rng.choice(mirrored_points[mask & (x > 0)], count, False)).query(
                mirrored_points[mask]
            )[1]
        )
        return labels

    def save_volume(values: np.ndarray, name: str) -> None:
        nib.save(nib.Nifti1Image(values, GRID.affine), output_directory / f"standin_{name}.nii.gz")

    rows = []
    for scale, count in _PARCEL_COUNTS.items():
        # As in the original, the right hemisphere comes first and subcortex lies between.
        labels = np.where(subcortex, count + 1, draw_parcels(cortex & ~subcortex, count))
        save_volume(
            np.where((x < 0) & (labels > 0), labels + count + 1, labels).astype(np.int16),
            f"Cammoun_res-{scale}",
        )
        names = [*((f"standin{n + 1}", "cortex") for n in range(count)), ("core", "subcortex")]
        rows += [
            (n, name, f"scale{scale}", "RL"[n > count + 1], kind)
            for n, (name, kind) in enumerate(2 * names, 1)
        ]
    pd.DataFrame(rows, columns="id label scale hemisphere structure".split()).to_csv(
        output_directory / "standin_Cammoun_info.csv", index=False
    )
    nuclei, numbers = draw_parcels(subcortex, _NUCLEUS_COUNT), np.arange(1, _NUCLEUS_COUNT + 1)
    save_volume(nuclei, "Pauli_deterministic")
    save_volume((nuclei[..., None] == numbers).astype(np.uint8), "Pauli_probabilistic")
    pd.DataFrame({"id": numbers, "label": [f"standin{n}" for n in numbers]}).to_csv(
        output_directory / "standin_Pauli_info.csv", index=False
    )
    save_volume(3 * subcortex.astype(np.float32), "PD-ICA")
