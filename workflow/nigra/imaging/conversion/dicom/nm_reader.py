"""A reconstructed NM series as a volume. dcm2niix ignores the sign of its slice spacing."""

from collections.abc import Sequence

import nibabel as nib
import numpy as np
from pydicom import Dataset

from nigra.array_types import FloatArray, IntArray
from nigra.exceptions import InputError
from nigra.imaging.conversion.dicom.value_mapping import apply_value_mapping
from nigra.tables.source import MAX_FILE_BYTES

_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
# Slice positions may deviate from a regular grid by this fraction of the slice spacing.
_POSITION_TOLERANCE = 0.1
_REMEDY = "Export or download the whole reconstruction again"


def read_volume(datasets: Sequence[Dataset], assumed_axes: str | None) -> nib.Nifti1Image:
    """Stack `datasets`, one multi-frame file or one file per slice, in real-world values.

    `assumed_axes`, such as "LPS", applies to datasets that do not state their orientation.
    Raises InputError if the slices do not form one regular grid.
    """
    first = datasets[0]
    frame_count = sum(int(dataset.get("NumberOfFrames") or 1) for dataset in datasets)
    if 4 * frame_count * first.Rows * first.Columns > MAX_FILE_BYTES:
        raise InputError(
            f"{frame_count} frames of {first.Rows} x {first.Columns} exceed the size limit of "
            f"{MAX_FILE_BYTES:,} bytes as float32"
        )
    if len(datasets) > 1:
        _check_slices(datasets)
        order, slice_spacing, origin = _sort_slices(datasets)
    else:
        order = _sort_indices(first.get("SliceVector") or range(frame_count), frame_count)
        slice_spacing, origin = _get_stated_stacking(first)
    frames = [
        apply_value_mapping(frame, dataset, frame_index)
        for dataset in datasets
        for frame_index, frame in enumerate(
            dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns)
        )
    ]
    affine = _build_affine(first, slice_spacing, assumed_axes)
    # Scans are aligned by their content, so an unknown origin does no harm.
    affine[:3, 3] = origin if origin.size else 0
    return nib.Nifti1Image(np.stack(frames)[order].T, _LPS_TO_RAS @ affine)


def _check_slices(datasets: Sequence[Dataset]) -> None:
    """Raise InputError unless the single-frame `datasets` are all the slices of one grid."""
    grids = {
        (
            dataset.Rows,
            dataset.Columns,
            *np.round(dataset.get("PixelSpacing") or [], 2),
            *np.round(_get_geometry(dataset, "ImageOrientationPatient"), 2),
        )
        for dataset in datasets
    }
    if len(grids) > 1:
        raise InputError(
            f"the files differ in matrix size, PixelSpacing or ImageOrientationPatient. {_REMEDY}"
        )
    if (expected_count := datasets[0].get("NumberOfSlices") or 0) > len(datasets):
        raise InputError(
            f"the series has {len(datasets)} files, but NumberOfSlices is {expected_count}. "
            f"{_REMEDY}"
        )


def _sort_slices(datasets: Sequence[Dataset]) -> tuple[IntArray, float | None, FloatArray]:
    """Return the order of single-frame `datasets`, their spacing along row x column, and origin.

    Some exports copy the first slice's position to every file; these are sorted by number.
    """
    cosines = _get_geometry(datasets[0], "ImageOrientationPatient")
    for top_level in (True, False):
        positions = [
            _get_geometry(dataset, "ImagePositionPatient", top_level) for dataset in datasets
        ]
        if cosines.size and all(map(len, positions)) and np.ptp(positions, axis=0).any():
            distances = np.array(positions) @ np.cross(cosines[:3], cosines[3:])
            slice_spacing = float(np.ptp(distances)) / (len(datasets) - 1)
            steps = np.diff(np.sort(distances))
            if not (abs(steps - slice_spacing) < _POSITION_TOLERANCE * slice_spacing).all():
                raise InputError(
                    f"slices are missing or repeated: spacing is {steps.min():.1f} to "
                    f"{steps.max():.1f} mm. {_REMEDY}"
                )
            return distances.argsort(), slice_spacing, positions[distances.argmin()]
    indices = [dataset.get("SliceVector") or 0 for dataset in datasets]
    if not np.ptp(indices):
        indices = [dataset.get("InstanceNumber") or 0 for dataset in datasets]
    return _sort_indices(indices, len(datasets)), *_get_stated_stacking(datasets[0])


def _get_stated_stacking(dataset: Dataset) -> tuple[float | None, FloatArray]:
    """Return the signed slice spacing and the first slice's position."""
    return dataset.get("SpacingBetweenSlices"), _get_geometry(dataset, "ImagePositionPatient")


def _sort_indices(slice_indices: Sequence[int], frame_count: int) -> IntArray:
    """Return the permutation that sorts `slice_indices`, which must be consecutive."""
    indices = np.atleast_1d(slice_indices)
    if not np.array_equal(np.sort(indices) - indices.min(), np.arange(frame_count)):
        raise InputError(
            f"SliceVector or InstanceNumber does not number the {frame_count} frames "
            f"consecutively: the series is gated or has gaps. {_REMEDY}"
        )
    return indices.argsort()


def _build_affine(
    dataset: Dataset, slice_spacing: float | None, assumed_axes: str | None
) -> FloatArray:
    """Return the matrix from voxel indices to LPS mm, without a translation."""
    cosines = _get_geometry(dataset, "ImageOrientationPatient")
    if cosines.size and slice_spacing:
        row_direction, column_direction = np.reshape(cosines, (2, 3))
        normal = np.sign(slice_spacing) * np.cross(row_direction, column_direction)
        directions = np.column_stack([row_direction, column_direction, normal])
    elif assumed_axes:
        directions = np.zeros((3, 3))
        for axis, (world, sign) in enumerate(nib.orientations.axcodes2ornt(assumed_axes)):
            directions[int(world), axis] = sign * _LPS_TO_RAS[int(world), int(world)]
    else:
        raise InputError(
            "no orientation: ImageOrientationPatient or SpacingBetweenSlices is missing. "
            "If you know the axis directions, set images.assumed_axes, for example to LPS"
        )
    spacing, slice_step = (
        dataset.get("PixelSpacing"),
        slice_spacing or dataset.get("SliceThickness"),
    )
    if (
        not spacing
        or not slice_step
        or not np.allclose(directions.T @ directions, np.eye(3), atol=0.01)
    ):
        raise InputError(
            f"invalid geometry: PixelSpacing ({spacing}) and the slice spacing ({slice_step}) must "
            f"be given, and ImageOrientationPatient must be orthonormal. {_REMEDY}"
        )
    affine = np.eye(4)
    affine[:3, :3] = directions * [float(spacing[1]), float(spacing[0]), abs(float(slice_step))]
    return affine


def _get_geometry(dataset: Dataset, keyword: str, top_level: bool = False) -> FloatArray:
    """Return the first detector's value, else the top-level one, else an empty array.

    With `top_level`, the detector is ignored.
    """
    detectors = [] if top_level else dataset.get("DetectorInformationSequence", [])[:1]
    values = (item.get(keyword) for item in [*detectors, dataset])
    return np.array(next(filter(None, values), []), float)
