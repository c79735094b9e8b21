"""The stage that preprocesses a batch of DaT scans."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from nigra.core.progress import track_progress
from nigra.imaging.dat.preprocessing import MEASURES, plot_qc_image, preprocess_scan
from nigra.imaging.dat.regions import SHAPE
from nigra.imaging.scan_index import Scan

_COLUMNS = [*Scan.__annotations__, "problem", "problem_code", *MEASURES, "picture", "row"]


def preprocess_batch(
    scans: Sequence[Scan],
    bids_directory: Path,
    *,
    flips: list[str],
    volumes_path: Path,
    qc_directory: Path,
) -> pd.DataFrame:
    """Preprocess `scans`, writing each volume and QC image as soon as it is computed.

    Parameters
    ----------
    scans : entries of the scan index, whose files are in `bids_directory`.
    flips : the axes to reverse, as in the setting datscan.flip.
    volumes_path : the .npy file for the float16 volumes, of shape (n_scans, *SHAPE).
    qc_directory : the directory for the QC images.

    Returns
    -------
    One row per scan: its index entry, `MEASURES`, the QC message (problem) and `QCFailure` value
    (problem_code), both "" for a pass, its QC image (picture) and its index in the .npy file (row).
    The digest is that of the preprocessed volume.
    """
    qc_directory.mkdir(parents=True, exist_ok=True)
    volumes = np.lib.format.open_memmap(volumes_path, "w+", np.float16, (len(scans), *SHAPE))
    rows = []
    for index, scan in enumerate(track_progress(scans, len(scans), "scans")):
        path = bids_directory / scan["file"]
        result = preprocess_scan(nib.Nifti1Image.from_filename(path), flips)
        plot_qc_image(result, qc_image_path := qc_directory / path.name.replace(".nii.gz", ".png"))
        volumes[index] = result.volume
        rows.append(
            {
                **scan,
                **result.measures,
                "problem": result.problem,
                "problem_code": str(result.failure or ""),
                "picture": str(qc_image_path),
                "row": index,
                "digest": hashlib.sha256(volumes[index].tobytes()).hexdigest(),
            }
        )
    volumes.flush()
    return pd.DataFrame(rows, columns=_COLUMNS)
