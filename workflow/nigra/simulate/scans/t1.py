"""Simulate T1 scans from nilearn's template, with atrophy, a neck, a bias field and noise."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from nibabel.affines import apply_affine, from_matvec
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.atlases.template_builder import load_bundled_template
from nigra.imaging.t1.grid import Grid
from nigra.simulate.scans.dicom import build_ida_path, build_mr_datasets, save_dicom

GRID = Grid(2.0)
# Sagittal slices: columns run anterior to posterior, rows superior to inferior.
_SHAPE = (124, 132, 92)
AFFINE = np.array([[0, 0, 2.0, -91], [-2, 0, 0, 105], [0, -2, 0, 112], [0, 0, 0, 1]])
_STRIATUM_CENTERS_MM, _STRIATUM_SIGMA_MM = np.array([[22, 3, 2], [-22, 3, 2]]), 16
_NOISE_SD = 0.015


def draw_t1_scan(
    thinning: float, shrinkage: float, size: float, anatomy_seed: int, rng: np.random.Generator
) -> NDArray[np.uint16]:
    """Draw a sagittal T1 scan at 2 mm.

    Parameters
    ----------
    thinning : the degree of cortical thinning, from 0 to 1.
    shrinkage : the loss of striatal volume, on the log scale.
    size : the head's volume relative to the template's.
    anatomy_seed : the seed of the individual deformation; use one per participant.
    rng : the source of the pose, bias field and noise.

    Returns
    -------
    The intensities, of shape (124, 132, 92), on the grid of `AFFINE`.
    """
    brain, thinning_loss, non_brain = _get_head_components()
    rotation = Rotation.from_rotvec(rng.normal(0, [7, 3, 3]), degrees=True).as_matrix()
    pose = from_matvec(rotation / size ** (1 / 3), rng.normal(0, 3, 3))
    points = apply_affine(pose @ AFFINE, np.moveaxis(np.indices(_SHAPE), 0, -1)).astype(np.float32)
    coarse_grid = Grid(20.0)
    points += coarse_grid.interpolate_at(
        coarse_grid.smooth_volume(
            np.random.default_rng(anatomy_seed).normal(0, 8, (*coarse_grid.shape, 3)), 20
        ),
        points,
    )
    for center in _STRIATUM_CENTERS_MM:
        offsets = points - center
        points += (
            shrinkage
            / 3
            * offsets
            * np.exp(-0.5 * (offsets**2).sum(axis=-1, keepdims=True) / _STRIATUM_SIGMA_MM**2)
        )
    head = GRID.interpolate_at(brain - thinning * thinning_loss + non_brain, points)
    head *= np.exp(points @ rng.normal(0, 0.001, 3))
    return (
        800 * np.hypot(head + rng.normal(0, _NOISE_SD, _SHAPE), rng.normal(0, _NOISE_SD, _SHAPE))
    ).astype(np.uint16)


def write_t1_scans(
    output_directory: Path, visits: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Write a DICOM series under `output_directory` for each row of `visits`.

    `rng` draws the images. Returns the ground truth, one row per scan.
    """
    rows = []
    for image_id, visit in enumerate(visits.to_dict("records"), 200_000):
        participant_id, months = visit["participant"], int(visit["date"])
        planted = {
            "thinning": float(np.clip(0.4 + 0.15 * visit["axis2"] + 0.05 * visit["years"], 0, 1)),
            "shrinkage": 0.1 * visit["axis1"] + 0.03 * visit["years"],
            "size": np.random.default_rng(int(participant_id)).normal(
                0.8 + 0.1 * visit["male"], 0.04
            ),
        }
        date = f"{months // 12}-{months % 12 + 1:02}-{rng.integers(1, 29):02}"
        head = draw_t1_scan(**planted, anatomy_seed=int(participant_id), rng=rng)
        for dataset in build_mr_datasets(head, AFFINE, participant_id, date):
            save_dicom(
                dataset,
                build_ida_path(
                    output_directory,
                    participant_id,
                    dataset.SeriesDescription,
                    date,
                    image_id,
                    dataset.InstanceNumber,
                ),
            )
        truth = {name: visit[name] for name in ("participant", "group", "visit")}
        rows.append(truth | {"date": date, "image": image_id, **planted})
    return pd.DataFrame(rows)


@cache
def _get_head_components() -> tuple[Volume, Volume, Volume]:
    """Return the brain, the intensity lost at full thinning, and the skull, scalp and neck."""
    brain, white_matter = (
        load_bundled_template("template", GRID),
        load_bundled_template("wm_template", GRID),
    )
    x, y, z = np.moveaxis(GRID.compute_coordinates(), -1, 0)
    is_cortical = (np.hypot(x, y + 10) > 38) | (z > 35)
    thinning_loss = (
        (brain - ndimage.grey_erosion(brain, footprint=ndimage.generate_binary_structure(3, 1)))
        * (1 - white_matter).clip(0)
        * is_cortical
    )
    distance_mm = ndimage.distance_transform_edt(
        ~ndimage.binary_fill_holes(brain > 0.1), GRID.voxel_mm
    )
    neck = (np.hypot(x, y + 15) < 60) & (z < -35) & (distance_mm > 6)
    return (
        brain,
        thinning_loss,
        GRID.smooth_volume(
            np.select([(distance_mm > 6) & (distance_mm <= 11), neck], [1.1, 0.6]), 1
        ),
    )
