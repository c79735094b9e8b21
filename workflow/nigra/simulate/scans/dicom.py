"""Write volumes as DICOM files, in the directory layout of an IDA download."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import (
    UID,
    ExplicitVRLittleEndian,
    MRImageStorage,
    NuclearMedicineImageStorage,
    generate_uid,
)

from nigra.array_types import FloatArray

_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])


def build_ida_path(
    root: Path,
    participant_id: str,
    description: str,
    date: str,
    image_id: int,
    instance_number: int = 1,
) -> Path:
    """Return the path that the IDA gives to a DICOM file.

    Parameters
    ----------
    root : the download's directory.
    participant_id, description : the subject, and the series description.
    date : the acquisition date, as YYYY-MM-DD.
    image_id, instance_number : the IDA's number for the series, and the file's number in it.
    """
    name = description.replace(" ", "_")
    series_directory = root / "PPMI" / participant_id / name / f"{date}_10_30_00.0" / f"I{image_id}"
    return (
        series_directory
        / f"PPMI_{participant_id}_{name}_br_raw_{instance_number}_S{image_id}_I{image_id}.dcm"
    )


def build_nm_dataset(
    counts: NDArray[np.uint16], affine: FloatArray, participant_id: str, date: str
) -> Dataset:
    """Return the 3D `counts` as one multi-frame nuclear medicine dataset.

    `affine` maps voxel indices to RAS millimeters; its handedness sets the sign of the slice
    spacing. `participant_id` and `date` (YYYY-MM-DD) go in the header.
    """
    row_direction, column_direction, slice_step, origin = (_RAS_TO_LPS @ affine)[:3].T
    dataset = _build_image_dataset(
        NuclearMedicineImageStorage, counts.T, participant_id, date, "Reconstructed DaTSCAN"
    )
    dataset.Modality, dataset.ImageType = "NM", ["DERIVED", "PRIMARY", "RECON TOMO", "EMISSION"]
    dataset.NumberOfFrames = dataset.NumberOfSlices = counts.shape[2]
    dataset.FrameIncrementPointer, dataset.SliceVector = (
        0x00540080,
        list(range(1, counts.shape[2] + 1)),
    )
    dataset.PixelSpacing = _format_decimals(
        [np.linalg.norm(column_direction), np.linalg.norm(row_direction)]
    )
    sign = np.sign(np.cross(row_direction, column_direction) @ slice_step)
    dataset.SliceThickness, dataset.SpacingBetweenSlices = _format_decimals(
        np.linalg.norm(slice_step) * np.array([1, sign])
    )
    detector = Dataset()
    detector.ImageOrientationPatient = _format_direction_cosines(row_direction, column_direction)
    detector.ImagePositionPatient = _format_decimals(origin)
    dataset.DetectorInformationSequence = [detector]
    return dataset


def build_mr_datasets(
    counts: NDArray[np.uint16], affine: FloatArray, participant_id: str, date: str
) -> Iterator[Dataset]:
    """Yield the 3D `counts` as an MPRAGE series, one dataset per slice.

    `affine` maps voxel indices to RAS millimeters. `participant_id` and `date` (YYYY-MM-DD) go in
    the header.
    """
    row_direction, column_direction, slice_step, origin = (_RAS_TO_LPS @ affine)[:3].T
    for slice_index, pixels in enumerate(counts.T):
        dataset = _build_image_dataset(
            MRImageStorage, pixels, participant_id, date, "SAG 3D MPRAGE", slice_index + 1
        )
        dataset.Modality, dataset.ImageType = "MR", ["ORIGINAL", "PRIMARY", "M"]
        dataset.ManufacturerModelName, dataset.MagneticFieldStrength = "Simulated", 3
        dataset.MRAcquisitionType, dataset.ScanningSequence = "3D", ["GR", "IR"]
        dataset.RepetitionTime, dataset.EchoTime, dataset.InversionTime, dataset.FlipAngle = (
            2300,
            3,
            900,
            9,
        )
        sizes = _format_decimals(
            [np.linalg.norm(vector) for vector in (column_direction, row_direction, slice_step)]
        )
        dataset.PixelSpacing, dataset.SliceThickness = sizes[:2], sizes[2]
        dataset.ImageOrientationPatient = _format_direction_cosines(row_direction, column_direction)
        dataset.ImagePositionPatient = _format_decimals(origin + slice_index * slice_step)
        yield dataset


def save_dicom(dataset: Dataset, path: Path) -> None:
    """Write `dataset` to `path`, with the DICOM preamble and file meta information."""
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)


def _build_image_dataset(
    sop_class_uid: UID,
    pixels: NDArray[np.uint16],
    participant_id: str,
    date: str,
    description: str,
    instance_number: int = 1,
) -> Dataset:
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID, dataset.SOPClassUID = ExplicitVRLittleEndian, sop_class_uid
    names = [participant_id, date, description, str(instance_number)]
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID, dataset.SOPInstanceUID = (
        generate_uid(entropy_srcs=["|".join(names[:depth])]) for depth in (2, 3, 4)
    )
    dataset.PatientID, dataset.PatientName, dataset.PatientBirthDate = (
        participant_id,
        "SIMULATED^PERSON",
        "19500101",
    )
    dataset.StudyDate, dataset.StudyTime = date.replace("-", ""), "103000"
    dataset.SeriesDescription, dataset.SeriesNumber, dataset.InstanceNumber = (
        description,
        1,
        instance_number,
    )
    dataset.set_pixel_data(
        np.ascontiguousarray(pixels), "MONOCHROME2", 16, generate_instance_uid=False
    )
    return dataset


def _format_direction_cosines(row_direction: FloatArray, column_direction: FloatArray) -> list[str]:
    return _format_decimals(
        np.concatenate(
            [vector / np.linalg.norm(vector) for vector in (row_direction, column_direction)]
        )
    )


def _format_decimals(values: FloatArray | list[np.floating]) -> list[str]:
    return [f"{value:.6f}" for value in values]
