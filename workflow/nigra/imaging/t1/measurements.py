"""Regional cortical thickness, subcortical volumes and the PD-ICA atrophy score of a scan."""

from collections.abc import Mapping
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.nuclei.volumes import compute_nucleus_volumes
from nigra.imaging.t1.registration.registered_scan import RegisteredScan
from nigra.imaging.t1.subject_files import (
    ScanRecord,
    get_map_path,
    get_registration_path,
    get_thickness_method,
    read_scan_records,
)

AtlasArrays = Mapping[str, Mapping[str, np.ndarray]]


def measure_subject(
    registration_directory: Path,
    map_directory: Path,
    atlases: AtlasArrays,
    template: ReferenceTemplate,
    *,
    volume_method: str,
) -> list[ScanRecord]:
    """Return one subject's scan records, with the features in `atlases` of those that passed QC.

    `registration_directory` and `map_directory` are the outputs of `register_subject` and
    `segment_subject`, for `template`. `volume_method` is "refined" or "whole_brain".
    """
    grid, records = template.grid, read_scan_records(map_directory)
    for record in records:
        if record["problem"]:
            continue
        session = record["session"]
        scan = RegisteredScan.load(get_registration_path(registration_directory, session))
        image = nib.Nifti1Image.from_filename(get_map_path(map_directory, session, "thickness"))
        thickness = np.asarray(image.dataobj, np.float32)
        method = get_thickness_method(record)
        regional_thickness = compute_regional_thickness(thickness, scan, atlases, grid, method)
        volumes = compute_nucleus_volumes(scan, atlases.get("pauli"), template, volume_method)
        record |= {
            "thickness": regional_thickness.to_dict("list"),
            "volumes": volumes.to_dict("list"),
            "volume_method": volume_method,
            "pd_ica": compute_atrophy_score(scan, atlases, grid),
            "mean_thickness_mm": average_thickness(thickness[thickness > 0], method),
        }
    return records


def load_atlases(path: Path) -> AtlasArrays:
    """Read the atlases at `path`, from `prepare_atlases`, as arrays by atlas name and key.

    The name of a simulated parcellation gets the prefix "standin_".
    """
    atlases: dict[str, dict[str, np.ndarray]] = {}
    with np.load(path) as saved:
        for name, _, key in (
            array_name.partition("/") for array_name in saved if "/" in array_name
        ):
            is_synthetic = bool(saved["stand_ins"]) and f"{name}/points" not in saved
            atlas = atlases.setdefault(f"standin_{name}" if is_synthetic else name, {})
            atlas[key] = saved[f"{name}/{key}"]
    return atlases


def average_thickness(values: Volume | pd.Series, method: str) -> float:
    """Return the mean of the voxels' positive thickness `values`, which `method` measured.

    "direct" averages over volume. "projection" averages over surface area, as FreeSurfer does: a
    voxel's area is its volume divided by its thickness, which gives the harmonic mean.
    """
    return float(values.mean() if method == "direct" else 1 / (1 / values).mean())


def compute_regional_thickness(
    thickness: Volume, scan: RegisteredScan, atlases: AtlasArrays, grid: Grid, method: str
) -> pd.DataFrame:
    """Average the `thickness` map of `scan`, in mm on `grid`, in each parcel of `atlases`.

    Returns the columns atlas, region and thickness_mm. Only voxels of the scan's cortex count; a
    parcel without any is NaN, not 0. `method` is that of `average_thickness`.
    """
    points = np.argwhere(thickness > 0) * grid.voxel_mm + grid.affine[:3, 3]
    mni_points = points + grid.coarse.interpolate_at(scan.to_mni, points)
    voxels = (
        ((mni_points - grid.affine[:3, 3]) / grid.voxel_mm)
        .round()
        .astype(int)
        .clip(0, np.array(grid.shape) - 1)
    )
    parts = [pd.DataFrame({"atlas": [], "region": [], "thickness_mm": []})]
    for name, atlas in atlases.items():
        if "points" not in atlas:
            means = (
                pd.Series(thickness[thickness > 0], dtype=float)
                .groupby(atlas["region_indices"][tuple(voxels.T)])
                .agg(average_thickness, method)
            )
            values = means.reindex(1 + np.arange(len(atlas["names"]))).to_numpy()
            parts.append(
                pd.DataFrame({"atlas": name, "region": atlas["names"], "thickness_mm": values})
            )
    return pd.concat(parts[1:] or parts)


def compute_atrophy_score(scan: RegisteredScan, atlases: AtlasArrays, grid: Grid) -> float:
    """Return the mean of the log Jacobian of `scan` times the PD-ICA weights; lower is atrophy.

    `grid` is the scan's. The score is NaN if `atlases` lacks PD-ICA.
    """
    if not (atlas := atlases.get("pd_ica")):
        return np.nan
    return float(
        np.mean(grid.coarse.interpolate_at(scan.log_jacobian, atlas["points"]) * atlas["weights"])
    )
