"""Classification of a series as T1, DaT or neither, by its header, geometry and description."""

import re
from collections.abc import Mapping

from nigra.imaging.conversion.dicom.headers import get_number
from nigra.imaging.conversion.dicom.image_type import (
    get_image_type_skip_reason,
    get_image_types,
    is_nuclear_medicine,
)
from nigra.imaging.conversion.nifti_series import parse_entities
from nigra.imaging.conversion.ranking import (
    MAX_T1_SPACING_MM,
    MIN_T1_EXTENT_MM,
    count_slices,
    get_slice_spacing,
)
from nigra.imaging.conversion.series import ReasonCode, Series, SeriesStatus, normalize_description
from nigra.resources import load_yaml
from nigra.tables.parsing.text import normalize_name

_NO_CONTRAST_AGENT_VALUES = {"", "no", "none", "n", "0", "na"}
_MAX_T1_ECHO_TIME_MS = 30


def classify_series(series: Series, override: Mapping[str, str]) -> None:
    """Set the kind of `series`, or mark it as skipped with a reason.

    `override` maps normalized identifiers and descriptions to "t1", "dat" or "skip".
    """
    identifier, description = normalize_name(series.identifier), normalize_name(series.description)
    requested_kind = override.get(identifier) or override.get(description)
    kind, skip_reason = "", _get_object_skip_reason(series)
    if requested_kind == "skip":
        skip_reason = "set to skip in images.override"
    elif requested_kind:
        kind, series.is_declared, series.is_overridden = requested_kind, True, True
    elif series.is_declared:
        kind, skip_reason = series.kind, _get_bids_skip_reason(series)
    elif not skip_reason:
        kind, skip_reason = _infer_kind(series)
        if kind == "t1" and not skip_reason:
            series.reason_code, skip_reason = _check_t1_geometry(series)
    if not skip_reason:
        series.kind = kind
    elif series.format:
        # A skip overrides an earlier failure, such as a missing participant.
        series.kind, series.status, series.reason = "", SeriesStatus.SKIPPED, skip_reason


def _get_object_skip_reason(series: Series) -> str:
    header = series.header
    if series.format != "dicom":
        return ""
    if not header["Rows"]:
        return "a DICOM object without pixel data"
    if is_nuclear_medicine(header) and {"TOMO", "GATED TOMO"} & get_image_types(header):
        return "raw projections, not a reconstructed volume"
    return ""


def _get_bids_skip_reason(series: Series) -> str:
    """The suffix declares the kind, so a T1's geometry or reformatting affects only its rank."""
    if series.kind != "t1":
        return "" if series.kind else "the BIDS file name is not that of a T1 or DaT scan"
    entities = parse_entities(series.description)
    labels = [entities.get("acq", ""), entities.get("rec", ""), f"inv{entities.get('inv', '')}"]
    name_reason = _get_name_skip_reason(normalize_description(" ".join(labels)))
    return name_reason or _get_contrast_skip_reason(series)


def _infer_kind(series: Series) -> tuple[str, str]:
    """Return the kind that the header and description imply, and a skip reason or ""."""
    header, patterns = series.header, load_yaml("series.yaml")
    words = normalize_description(series.description)
    is_dicom = series.format == "dicom"
    # A CT for attenuation correction can be stored as an NM object.
    is_spect = is_nuclear_medicine(header) and header["Modality"] != "CT"
    if is_spect if is_dicom else re.search(patterns["dat"]["include"], words):
        return "dat", _get_dat_skip_reason(series, words, patterns["dat"])
    if is_dicom and header["Modality"] != "MR":
        return "", f"Modality is {header['Modality'] or 'empty'}, not MR or NM"
    if reason := _get_name_skip_reason(words):
        return "", reason
    if not (re.search(patterns["t1"]["include"], words) or _has_t1_timing(header)):
        return "", "not T1-weighted by description or sequence timing"
    return "t1", _get_contrast_skip_reason(series)


def _get_dat_skip_reason(series: Series, words: str, patterns: Mapping[str, str]) -> str:
    header = series.header
    tracer = normalize_description(header["Radiopharmaceutical"])
    if re.search(patterns["other_tracer"], f"{words} {tracer}"):
        return "a tracer other than ioflupane"
    image_types = get_image_types(header)
    if "TRANSMISSION" in image_types:
        return "an attenuation map (ImageType TRANSMISSION)"
    # Only reconstructions have NumberOfSlices, and some workstations truncate their ImageType.
    has_slices = get_number(header, "NumberOfSlices") > 1 and "RECON GATED TOMO" not in image_types
    if series.format != "dicom" or "RECON TOMO" in image_types or has_slices:
        return ""
    return "not a reconstructed volume: ImageType lacks RECON TOMO"


def _has_t1_timing(header: Mapping[str, str]) -> bool:
    """Detect a 3D gradient echo with a short TE, and either an inversion pulse or a short TR."""
    repetition_ms, inversion_ms, flip_degrees = (
        get_number(header, name) for name in ("RepetitionTime", "InversionTime", "FlipAngle")
    )
    is_t1_weighted = 300 <= inversion_ms <= 1500 or (repetition_ms < 40 and 7 <= flip_degrees <= 45)
    is_stated = header["AcquisitionContrast"] == "T1"
    return header["MRAcquisitionType"] == "3D" and (
        is_stated or (_get_echo_time_ms(header) < 10 and is_t1_weighted)
    )


def _get_name_skip_reason(words: str) -> str:
    patterns = load_yaml("series.yaml")["t1"]["exclude"]
    return next((reason for reason, pattern in patterns.items() if re.search(pattern, words)), "")


def _get_contrast_skip_reason(series: Series) -> str:
    """Return why `series` is not an unenhanced T1-weighted magnitude image, or ""."""
    header = series.header
    if (echo_time_ms := _get_echo_time_ms(header)) > _MAX_T1_ECHO_TIME_MS:
        return f"not T1-weighted: echo time {echo_time_ms:g} ms > {_MAX_T1_ECHO_TIME_MS} ms"
    if normalize_name(header["ContrastBolusAgent"]) not in _NO_CONTRAST_AGENT_VALUES:
        return "contrast-enhanced"
    return get_image_type_skip_reason(header, allow_reformats=series.is_declared)


def _check_t1_geometry(series: Series) -> tuple[ReasonCode | None, str]:
    """Return the code and message of a violated limit on slice geometry, or None and ""."""
    spacing_mm, slice_count = get_slice_spacing(series), count_slices(series)
    if spacing_mm > MAX_T1_SPACING_MM:
        message = f"slice spacing {spacing_mm:g} mm > {MAX_T1_SPACING_MM:g} mm"
        return ReasonCode.SLICE_SPACING, message
    if (extent_mm := slice_count * spacing_mm) < MIN_T1_EXTENT_MM:
        message = f"coverage {extent_mm:.0f} mm ({slice_count:g} slices) < {MIN_T1_EXTENT_MM:g} mm"
        return ReasonCode.SLICE_COVERAGE, message
    return None, ""


def _get_echo_time_ms(header: Mapping[str, str]) -> float:
    return get_number(header, "EchoTime", "EffectiveEchoTime")
