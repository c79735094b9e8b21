"""The order of preference among a session's series of one kind, for DICOM and BIDS alike."""

import re

from nigra.imaging.conversion.dicom.headers import get_number
from nigra.imaging.conversion.dicom.image_type import get_image_types
from nigra.imaging.conversion.series import Series, normalize_description
from nigra.resources import load_yaml

MAX_T1_SPACING_MM, MIN_T1_EXTENT_MM = 3.0, 100.0
_HIGH_RESOLUTION_MM = 1.5


def get_sort_key(series: Series) -> tuple[object, ...]:
    """Return a sort key for `series`. The greatest is analyzed; a later series wins a tie."""
    return (
        series.is_overridden,
        series.is_declared,
        _rank_t1(series) if series.kind == "t1" else _rank_dat(series),
        get_number(series.header, "SeriesNumber", default=0),
        [part.zfill(12) for part in re.split(r"(\d+)", series.identifier)],
    )


def get_slice_spacing(series: Series) -> float:
    """Return the slice spacing of `series` in mm, or NaN if its header does not state it."""
    return abs(get_number(series.header, "SpacingBetweenSlices", "SliceThickness"))


def count_slices(series: Series) -> float:
    """Return the number of files in `series`, or of frames if it is a multi-frame file."""
    return max(len(series.files), get_number(series.header, "NumberOfFrames", default=1))


def _rank_dat(series: Series) -> tuple[bool]:
    pattern = load_yaml("series.yaml")["dat"]["preferred"]
    return (bool(re.search(pattern, normalize_description(series.description))),)


def _rank_t1(series: Series) -> tuple[float, ...]:
    """Return the criteria in order of importance. A missing value counts as acceptable."""
    header, patterns = series.header, load_yaml("series.yaml")["t1"]
    image_types, words = get_image_types(header), normalize_description(series.description)
    slice_spacing = get_slice_spacing(series)
    spacings = (slice_spacing, get_number(header, "PixelSpacing"))
    # The noisy background of an MP2RAGE uniform image hinders brain extraction.
    is_uniform = "UNI" in image_types or bool(re.search(patterns["uniform"], words))
    is_corrected = bool({"DIS2D", "DIS3D"} & image_types)
    is_uncorrected = "ND" in image_types and not is_corrected
    return (
        not slice_spacing * count_slices(series) < MIN_T1_EXTENT_MM,
        not any(spacing > MAX_T1_SPACING_MM for spacing in spacings),
        header["MRAcquisitionType"] != "2D",
        not any(spacing > _HIGH_RESOLUTION_MM for spacing in spacings),
        "DERIVED" not in image_types or is_uniform or is_corrected,
        not is_uniform,
        not re.search(patterns["uncorrected"], words),
        not is_uncorrected,
        -get_number(header, "EchoNumbers", default=0),
    )
