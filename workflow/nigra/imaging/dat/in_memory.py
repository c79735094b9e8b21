"""Preprocessing of DaT scans for the Python API, which writes no file."""

from collections.abc import Sequence
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from nigra.core.containers import DatScanData
from nigra.core.data_origin import SIMULATION_MARKER, check_single_origin
from nigra.core.exclusions import ExclusionLog
from nigra.core.progress import track_progress
from nigra.exceptions import InputError
from nigra.imaging.conversion.converter import standardize_image
from nigra.imaging.dat.preprocessing import BINDING_RATIOS, preprocess_scan
from nigra.imaging.nifti_io import read_nifti
from nigra.tables.source import Source


def preprocess_files(paths: Sequence[Path], flips: list[str]) -> DatScanData:
    """Preprocess the NIfTI files at `paths` after reversing the axes named in `flips`.

    Raises InputError, before any alignment, if a file is missing or only some are simulated.
    """
    if missing_paths := [path for path in paths if not path.is_file()]:
        raise InputError(f"{missing_paths[0]} is not a file. Give the path of a NIfTI image.")
    is_simulated = check_single_origin(
        {
            str(path): any(
                (parent / SIMULATION_MARKER).exists() for parent in path.absolute().parents
            )
            for path in paths
        }
    )
    volumes, measures, exclusions = [], {}, ExclusionLog(("scan",))
    for index, path in enumerate(track_progress(paths, len(paths), "scans")):
        result = preprocess_scan(_read_scan(path), flips)
        if result.failure:
            exclusions.rows.append((index, result.problem))
        else:
            volumes.append(result.volume.astype(np.float16))
            measures[index] = result.measures
    ratios = pd.DataFrame.from_dict(measures, "index").reindex(columns=BINDING_RATIOS)
    return DatScanData(volumes, ratios.rename_axis("scan"), exclusions.to_frame(), is_simulated)


def _read_scan(path: Path) -> nib.Nifti1Image:
    try:
        return standardize_image(read_nifti(Source(path)))
    except Exception as error:  # nibabel raises many exception types for damaged files.
        raise InputError(f"{path} cannot be read as a NIfTI scan: {error}") from error
