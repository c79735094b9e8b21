"""Read one NIfTI file. Registration imports this, so it must not import the table readers."""

import gzip
import io
import math
from pathlib import Path

import nibabel as nib
import numpy as np

from nigra.array_types import FloatArray
from nigra.exceptions import InputError
from nigra.tables.source import MAX_FILE_BYTES, Source

_HEADER_BYTES = 348
_TRUNCATED_MESSAGE = "the NIfTI file is truncated. Download or convert it again"


def read_nifti_header(data: bytes) -> nib.Nifti1Header:
    """Parse the header of a .nii or .nii.gz file's `data` without decompressing the image."""
    return nib.Nifti1Header(_read_prefix(data, _HEADER_BYTES))


def _read_prefix(data: bytes, byte_count: int) -> bytes:
    """Return the first `byte_count` uncompressed bytes of `data`."""
    file = gzip.open(io.BytesIO(data)) if data.startswith(b"\x1f\x8b") else io.BytesIO(data)  # noqa: SIM115
    # Reading one more byte makes gzip verify its checksum.
    if len(prefix := file.read(byte_count + 1)) < byte_count:
        raise InputError(_TRUNCATED_MESSAGE)
    return prefix[:byte_count]


def read_nifti(source: Source) -> nib.Nifti1Image:
    """Read the .nii or .nii.gz file `source`, decompressing only the bytes that its header states.

    Raises InputError if it is truncated, exceeds `MAX_FILE_BYTES` or has no orientation.
    """
    data = source.read_bytes()
    header = read_nifti_header(data)
    voxel_count = math.prod(shape := header.get_data_shape())
    byte_count = max(header.get_data_offset(), 352) + voxel_count * header.get_data_dtype().itemsize
    if not 0 < byte_count <= MAX_FILE_BYTES:
        raise InputError(
            f"the NIfTI header gives a shape of {' x '.join(map(str, shape))} and {byte_count:,} "
            f"bytes; the size limit is {MAX_FILE_BYTES:,} bytes"
        )
    image = nib.Nifti1Image.from_bytes(_read_prefix(data, byte_count))
    if not (image.header["sform_code"] or image.header["qform_code"]):
        raise InputError(
            "the NIfTI header has no orientation: sform_code and qform_code are 0. "
            "Convert it again from DICOM"
        )
    return image


def read_atlas_image(path: Path) -> tuple[np.ndarray, FloatArray]:
    """Return the voxels, with 0 for NaN, and the 4 x 4 affine of the NIfTI file at `path`."""
    try:
        image = nib.squeeze_image(read_nifti(Source(path)))
        return np.nan_to_num(np.asanyarray(image.dataobj)), image.affine
    except Exception as error:  # Damaged files raise many exception types.
        raise InputError(
            f"{path} cannot be read as an atlas ({error}). Replace or remove it."
        ) from error
