"""Conversion of one series to a NIfTI file and its JSON sidecar."""

import hashlib
import json
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import dcm2niix
import nibabel as nib
import numpy as np

from nigra.core.files import write_atomically
from nigra.exceptions import InputError
from nigra.imaging.conversion.dicom.headers import convert_sidecar_to_header, get_number, read_dicom
from nigra.imaging.conversion.dicom.image_type import (
    get_image_type_skip_reason,
    is_nuclear_medicine,
)
from nigra.imaging.conversion.dicom.nm_reader import read_volume
from nigra.imaging.conversion.series import Series, SeriesStatus
from nigra.imaging.nifti_io import read_nifti
from nigra.resources import load_yaml
from nigra.tables.source import MAX_FILE_BYTES

_MIN_SLICE_COUNT = 8
_MIN_VOXEL_VOLUME_MM3 = 1e-4
_TIMEOUT_SECONDS = 900
# dcm2niix writes a volume and exits with 0 for an incomplete series, so only its log shows this.
_INCOMPLETE_SERIES_WARNINGS = ("Interslice distance varies", "Missing images", "missing images")


def convert_series(series: Series, image_path: Path, assumed_axes: str | None) -> dict[str, str]:
    """Write `series` to `image_path`, with its sidecar, and return its columns of the series table.

    These are the status ("fate"), and either the image's "digest" or a failure's "reason": an
    unreadable series raises no exception. `assumed_axes` is as in `read_volume`.
    """
    try:
        image, sidecar = _read_series(series, assumed_axes)
        image = standardize_image(image)
    except Exception as error:  # Damaged files raise many exception types.
        reason = str(error) if isinstance(error, InputError) else f"cannot be read ({error})"
        return {"fate": SeriesStatus.FAILED, "reason": " ".join(reason.split())}
    image_path.parent.mkdir(parents=True, exist_ok=True)
    allowed_fields = {
        key: sidecar[key] for key in load_yaml("series.yaml")["sidecar"] if key in sidecar
    }
    get_sidecar_path(image_path).write_text(json.dumps(allowed_fields, indent=2) + "\n")
    with write_atomically(image_path) as temporary_path:
        nib.save(image, temporary_path)
    return {"fate": SeriesStatus.CONVERTED, "digest": hashlib.sha256(image.to_bytes()).hexdigest()}


def get_sidecar_path(image_path: Path) -> Path:
    """Return the path of the JSON sidecar of the .nii.gz file `image_path`."""
    return image_path.with_suffix("").with_suffix(".json")


def _read_series(series: Series, assumed_axes: str | None) -> tuple[Any, Mapping[str, Any]]:
    if series.format == "nifti":
        return read_nifti(series.files[0]), series.sidecar
    # dcm2niix derives the slice direction correctly only for modalities with per-slice positions.
    has_positions = series.kind == "t1" or series.header["Modality"] in ("MR", "CT", "PT")
    if has_positions and not is_nuclear_medicine(series.header):
        return _run_dcm2niix(series)
    datasets = [read_dicom(file.read_bytes()) for file in series.files]
    sidecar = {
        "Modality": "NM",
        "Manufacturer": str(datasets[0].get("Manufacturer", "")),
        "ImageType": series.header["ImageType"].split("\\"),
        "ConversionSoftware": "Nigra",
    }
    return read_volume(datasets, assumed_axes), sidecar


def _run_dcm2niix(series: Series) -> tuple[Any, Mapping[str, Any]]:
    with tempfile.TemporaryDirectory() as output_directory:
        # Numbered copies: zip member names are untrusted, and the download must not be modified.
        (input_directory := Path(output_directory, "in")).mkdir()
        for index, file in enumerate(series.files):
            (input_directory / f"{index}.dcm").write_bytes(file.read_bytes())
        options = [
            "-g",
            "i",
            "-b",
            "y",
            "-ba",
            "y",
            "-z",
            "n",
            "-f",
            "image",
            "-o",
            output_directory,
        ]
        process = subprocess.run(
            [dcm2niix.bin, *options, input_directory],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
        log_text, output_paths = (
            process.stdout + process.stderr,
            sorted(Path(output_directory).glob("*.nii")),
        )
        if any(phrase in log_text for phrase in _INCOMPLETE_SERIES_WARNINGS):
            raise InputError("slices are missing or unevenly spaced. Download the series again")
        if process.returncode or not output_paths:
            errors = [
                line
                for line in log_text.replace(output_directory, "").splitlines()
                if "Error" in line
            ]
            raise InputError(f"dcm2niix could not convert the series. {' '.join(errors[:1])}")
        selected_path = min(output_paths, key=_rank_output)
        image = nib.Nifti1Image.from_bytes(selected_path.read_bytes())
        pixel_count = len(series.files) * int(series.header["Rows"]) * int(series.header["Columns"])
        if len(output_paths) == 1 and np.prod(image.shape) < pixel_count:
            raise InputError(
                f"dcm2niix converted {np.prod(image.shape):,} of {pixel_count:,} pixels, so some "
                "files are corrupt. Download the series again"
            )
        return image, _read_output_sidecar(selected_path)


def _read_output_sidecar(image_path: Path) -> dict[str, Any]:
    return json.loads(image_path.with_suffix(".json").read_bytes())


def _rank_output(image_path: Path) -> tuple[bool, float, int]:
    """Return a key that is least for the largest magnitude volume of the first echo.

    dcm2niix splits an enhanced multi-frame file by complex component and echo.
    """
    header = convert_sidecar_to_header(_read_output_sidecar(image_path))
    return (
        bool(get_image_type_skip_reason(header)),
        get_number(header, "EchoNumbers", default=0),
        -image_path.stat().st_size,
    )


def standardize_image(image: nib.Nifti1Image) -> nib.Nifti1Image:
    """Validate `image`, and return it as a 3D volume in mm whose header has no free text."""
    shape = image.shape
    if len(shape) < 3 or min(shape[:3]) < _MIN_SLICE_COUNT or np.prod(shape[3:]) > 1:
        raise InputError(
            f"expected one 3D volume with at least {_MIN_SLICE_COUNT} voxels along each axis, "
            f"but the shape is {' x '.join(map(str, shape))}"
        )
    if 4 * np.prod(shape, dtype=float) > MAX_FILE_BYTES:
        raise InputError(
            f"{' x '.join(map(str, shape))} voxels exceed the size limit of "
            f"{MAX_FILE_BYTES:,} bytes as float32"
        )
    determinant = np.linalg.det(image.affine) if np.isfinite(image.affine).all() else np.nan
    if not abs(determinant) >= _MIN_VOXEL_VOLUME_MM3:
        raise InputError(
            f"invalid affine: it must be finite with |determinant| >= {_MIN_VOXEL_VOLUME_MM3:g}, "
            f"but the determinant is {determinant:g}"
        )
    values = np.asanyarray(image.dataobj).reshape(shape[:3])
    if values.dtype.kind == "f" or values.itemsize > 4:
        values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    result = nib.Nifti1Image(values, image.affine)
    result.set_qform(image.affine, "scanner")
    result.set_sform(image.affine, "scanner")
    result.header.set_xyzt_units("mm")
    return result
