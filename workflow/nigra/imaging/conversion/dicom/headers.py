"""DICOM and NIfTI headers, cached so that a later run reads only new and changed files."""

import hashlib
import io
import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pydicom
from joblib import Parallel, delayed
from pydicom import uid
from pydicom.multival import MultiValue

from nigra.core.files import write_atomically
from nigra.exceptions import InputError
from nigra.imaging.conversion.file_listing import read_content
from nigra.imaging.nifti_io import read_nifti_header
from nigra.tables.source import Source

NIFTI_SUFFIXES = (".nii", ".nii.gz")
_DICOM_SUFFIXES = (".dcm", ".ima", ".dicom")
_TAGS = """StudyInstanceUID SeriesInstanceUID SOPInstanceUID InstanceNumber ImagePositionPatient
SeriesNumber PatientID PatientSex StudyDate SeriesDate AcquisitionDate Modality SeriesDescription
ProtocolName ImageType Rows Columns NumberOfFrames SliceThickness SpacingBetweenSlices
MRAcquisitionType RepetitionTime EchoTime EffectiveEchoTime InversionTime FlipAngle
AcquisitionContrast ContrastBolusAgent Radiopharmaceutical SOPClassUID NumberOfSlices PixelSpacing
EchoNumbers ComplexImageComponent""".split()
HEADER_COLUMNS = ["format", "digest", "read_error", "birth_date_hash", *_TAGS]
_FILES_PER_TASK = 1000
# GE states the complex component in this private element, and not in ImageType.
_GE_COMPONENT_TAG = 0x0043102F
_GE_COMPONENTS = {1: "PHASE", 2: "REAL", 3: "IMAGINARY"}
# The sidecar keys that classification reads, by DICOM keyword.
_SIDECAR_KEYS = {
    "ImageType": "ImageType",
    "ComplexImageComponent": "ComplexImageComponent",
    "MRAcquisitionType": "MRAcquisitionType",
    "SeriesNumber": "SeriesNumber",
    "EchoNumbers": "EchoNumber",
    "ContrastBolusAgent": "ContrastBolusIngredient",
}


def read_headers(
    signatures: Mapping[Source, str], cache_path: Path, thread_count: int
) -> pd.DataFrame:
    """Return the text `HEADER_COLUMNS` and the source of each file in `signatures`.

    `signatures` is from `list_sources`. Files that the Parquet file `cache_path` lacks are read in
    up to `thread_count` processes, and added to it. The column format is "dicom", "nifti",
    "broken", or "" for other files; read_error says why a file could not be read.
    """
    keys = {ascii(f"{source} {signature}"): source for source, signature in signatures.items()}
    cached = (
        pd.read_parquet(cache_path)
        if cache_path.exists()
        else pd.DataFrame(columns=HEADER_COLUMNS, dtype="str")
    )
    # A file that could not be read may be readable now.
    cached = cached[cached["read_error"] == ""]
    uncached_keys = pd.Index(list(keys), dtype="str").difference(cached.index, sort=False)
    tasks = [
        uncached_keys[start : start + _FILES_PER_TASK]
        for start in range(0, len(uncached_keys), _FILES_PER_TASK)
    ]
    workers = Parallel(max(1, min(thread_count, len(tasks) - 1)))
    parts = workers(delayed(_read_header_batch)({key: keys[key] for key in task}) for task in tasks)
    headers = pd.concat([cached, *parts]).loc[list(keys)]
    with write_atomically(cache_path) as temporary_path:
        headers.to_parquet(temporary_path)
    return headers.assign(source=list(keys.values())).reset_index(drop=True)


def read_dicom(data: bytes, **options: Any) -> pydicom.Dataset:
    """Parse the DICOM file `data`, passing `options` to `pydicom.dcmread`.

    Old files lack the preamble, and many violate the standard harmlessly; both are accepted.
    """
    with warnings.catch_warnings(action="ignore"):
        file = pydicom.dcmread(io.BytesIO(data), force=True, **options)
    if "TransferSyntaxUID" not in file.file_meta:
        implicit = file.original_encoding[0]
        file.file_meta.TransferSyntaxUID = (
            uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        )
    return file


def get_number(header: Mapping[str, str], *keywords: str, default: float = math.nan) -> float:
    """Return the first number of the first non-empty of `keywords` in `header`, or `default`."""
    try:
        return float(next(filter(None, map(header.get, keywords)), "").partition("\\")[0])
    except ValueError:
        return default


def convert_sidecar_to_header(sidecar: Mapping[str, object]) -> dict[str, str]:
    """Return the values of a BIDS `sidecar` that classification reads, as DICOM header text."""
    return {keyword: _format_value(sidecar.get(key)) for keyword, key in _SIDECAR_KEYS.items()}


def _read_header_batch(sources: Mapping[str, Source]) -> pd.DataFrame:
    with warnings.catch_warnings(action="ignore"):
        rows = [_read_header(source) for source in sources.values()]
    return pd.DataFrame(rows, list(sources), HEADER_COLUMNS, "str").fillna("")


def _read_header(source: Source) -> dict[str, str]:
    name = source.name.lower()
    # A NIfTI file's name identifies its participant even if its content is unreadable.
    file_format = "nifti" if name.endswith(NIFTI_SUFFIXES) else "broken"
    try:
        data = read_content(source)
        digest = hashlib.sha256(data).hexdigest()[:32]
        if file_format == "nifti":
            return {"format": "nifti", "digest": digest, **_describe_nifti_grid(data)}
        if not _has_dicom_signature(data):
            return (
                _build_error_row("no DICOM signature: the file is truncated or is not DICOM")
                if name.endswith(_DICOM_SUFFIXES)
                else {}
            )
        return {"format": "dicom", "digest": digest, **_extract_dicom_tags(data)}
    except InputError as error:
        return {"format": file_format, "read_error": str(error)}
    except Exception as error:  # Damaged files raise many exception types.
        format_name = "NIfTI" if file_format == "nifti" else "DICOM"
        return {"format": file_format, "read_error": f"corrupt {format_name} file ({error})"}


def _describe_nifti_grid(data: bytes) -> dict[str, str]:
    """Return the grid as DICOM header text. The slice axis is the one with the least extent."""
    header = read_nifti_header(data)
    spacings, shape = header["pixdim"][1:4], header["dim"][1:4]
    slice_axis = (spacings * shape).argmin()
    return {
        "NumberOfFrames": _format_value(shape[slice_axis]),
        "SpacingBetweenSlices": _format_value(spacings[slice_axis]),
        "PixelSpacing": _format_value(np.delete(spacings, slice_axis).max()),
    }


def _has_dicom_signature(data: bytes) -> bool:
    return data[128:132] == b"DICM" or data[:2] in (b"\x02\x00", b"\x08\x00")


def _build_error_row(read_error: str) -> dict[str, str]:
    return {"format": "broken", "read_error": read_error}


def _extract_dicom_tags(data: bytes) -> dict[str, str]:
    header = read_dicom(data, stop_before_pixels=True)
    if "DirectoryRecordSequence" in header:
        return {"format": ""}
    if "SeriesInstanceUID" not in header:
        return _build_error_row("no SeriesInstanceUID: the DICOM file is truncated or invalid")
    nested: dict[str, object] = {}
    # Multi-frame files keep much of their description in sequences.
    for name in ["Shared", "PerFrame"]:
        for item in header.get(f"{name}FunctionalGroupsSequence", [])[:1]:
            nested |= {element.keyword: element.value for element in item.iterall()}
    values = {tag: _format_value(header.get(tag, nested.get(tag))) for tag in _TAGS}
    for item in header.get("RadiopharmaceuticalInformationSequence", [])[:1]:
        names = [
            element.value
            for element in item.iterall()
            if element.keyword in ("Radiopharmaceutical", "CodeMeaning")
        ]
        values["Radiopharmaceutical"] = " ".join(map(_format_value, names))
    ge_component = header.get(_GE_COMPONENT_TAG)
    if ge_component and ge_component.private_creator == "GEMS_PARM_01" and ge_component.VM == 1:
        values["ComplexImageComponent"] = _GE_COMPONENTS.get(ge_component.value, "")
    # Some objects without pixels still state Rows and Columns.
    sop_class = header.get("SOPClassUID")
    if sop_class and sop_class.name != sop_class and "Image" not in sop_class.name:
        values["Rows"] = ""
    # One byte of hash detects two patients with one PatientID, and cannot reveal the date.
    birth_date = _format_value(header.get("PatientBirthDate"))
    digest = hashlib.sha256(birth_date.encode()).hexdigest()
    return values | {"birth_date_hash": digest[:2] if birth_date else ""}


def _format_value(value: object) -> str:
    if isinstance(value, MultiValue | list):
        return "\\".join(map(_format_value, value))
    return "" if value is None else str(value).strip()
