"""Simulate DaT-SPECT scans with planted severity, asymmetry and anteroposterior gradient."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from nibabel.affines import from_matvec
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

from nigra.array_types import FloatArray
from nigra.imaging.dat.regions import AFFINE, SHAPE, get_compartment_masks
from nigra.imaging.interpolation import Volume, resample_volume
from nigra.simulate.scans.dicom import build_ida_path, build_nm_dataset, save_dicom

_BLUR_SIGMA_MM, _NOISE_SIGMA_MM, _NOISE_SD = 4.2, 3.5, 0.1
_BACKGROUND_UPTAKE = {"brain": 1.0, "scalp": 0.45, "face_and_neck": 0.4}
# Partial-volume effect: the measured ratio is this fraction of a nucleus's true uptake.
_RECOVERY_COEFFICIENT = 0.55
_NOISE_VOXEL_MM = 4


def draw_dat_scan(
    ratios: Mapping[str, float],
    affine: FloatArray,
    shape: tuple[int, ...],
    rng: np.random.Generator,
) -> NDArray[np.uint16]:
    """Draw a reconstructed scan of a head in a random pose.

    Parameters
    ----------
    ratios : the specific binding ratio of each striatal region.
    affine : array of shape (4, 4), from voxel indices to RAS millimeters.
    shape : the shape of the volume.
    rng : the source of the pose, noise and count level.

    Returns
    -------
    The counts, of shape `shape`.
    """
    uptake = {name: level * rng.uniform(0.8, 1.2) for name, level in _BACKGROUND_UPTAKE.items()}
    uptake |= {"brain": 1.0} | {
        name: ratio / _RECOVERY_COEFFICIENT for name, ratio in ratios.items()
    }
    levels = np.array([uptake[name] for name in get_compartment_masks()], np.float32)
    rotation = Rotation.from_rotvec(rng.normal(0, [4, 2, 2]), degrees=True).as_matrix()
    pose = from_matvec(rotation * rng.normal(1.04, 0.025, 3), rng.normal(0, 3, 3))
    head = resample_volume(
        np.tensordot(levels, _get_blurred_compartments(), 1),
        np.linalg.solve(AFFINE, pose @ affine),
        shape,
    )
    noise_grid_scale = np.linalg.norm(affine[:3, :3], axis=0) / _NOISE_VOXEL_MM
    white_noise = rng.standard_normal((noise_grid_scale * shape).astype(int) + 1, np.float32)
    noise = resample_volume(
        ndimage.gaussian_filter(white_noise, _NOISE_SIGMA_MM / _NOISE_VOXEL_MM),
        np.diag([*noise_grid_scale, 1]),
        shape,
    )
    counts = head + _NOISE_SD * np.sqrt(head + 0.05) * noise / noise.std() + 0.03
    return (rng.uniform(60, 200) * counts.clip(0)).astype(np.uint16)


def draw_striatal_ratios(
    scan: Mapping[str, float], rng: np.random.Generator
) -> tuple[float, dict[str, float]]:
    """Draw an anteroposterior gradient from `rng`; return it and each region's ratio.

    `scan` is a row of `draw_binding_ratios`.
    """
    gradient = (
        0.35 * scan["has_disease"] + 0.4 * scan["loss"] * scan["has_disease"] + rng.normal(0, 0.08)
    )
    ratios = {}
    for side in ("left", "right"):
        putamen = scan[f"PUTAMEN_{side[0].upper()}"]
        ratios[f"caudate_{side}"] = scan[f"CAUDATE_{side[0].upper()}"]
        ratios[f"anterior_putamen_{side}"] = putamen * np.exp(0.4 * gradient)
        ratios[f"posterior_putamen_{side}"] = putamen * np.exp(-0.6 * gradient)
    return gradient, ratios


def write_dat_scans(
    output_directory: Path, binding_ratios: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Write a DICOM scan under `output_directory` for each row of `binding_ratios`.

    `rng` draws the images. Returns the ground truth, one row per scan.
    """
    rows = []
    for image_id, scan in enumerate(binding_ratios.to_dict("records"), 100_000):
        gradient, ratios = draw_striatal_ratios(scan, rng)
        # Cameras differ in the direction of their rows and frames.
        signs = np.array([-1, *rng.choice([-1, 1], 2)])
        affine = AFFINE @ from_matvec(np.diag(signs), np.where(signs < 0, np.array(SHAPE) - 1.0, 0))
        participant_id, months = scan["participant"], int(scan["date"])
        date = f"{months // 12}-{months % 12 + 1:02}-{rng.integers(1, 29):02}"
        dataset = build_nm_dataset(
            draw_dat_scan(ratios, affine, SHAPE, rng), affine, participant_id, date
        )
        save_dicom(
            dataset,
            build_ida_path(
                output_directory, participant_id, dataset.SeriesDescription, date, image_id
            ),
        )
        truth = {name: scan[name] for name in ("participant", "group", "visit", "loss")}
        rows.append(truth | {"date": date, "image": image_id, "gradient": gradient, **ratios})
    return pd.DataFrame(rows)


@cache
def _get_blurred_compartments() -> Volume:
    parts = [part.astype(np.float32) for part in get_compartment_masks().values()]
    return np.stack(
        [ndimage.gaussian_filter(part, _BLUR_SIGMA_MM / 2, mode="nearest") for part in parts]
    )
