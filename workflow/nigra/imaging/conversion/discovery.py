"""Discovery and classification of all the series in an image download."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict

from nigra.exceptions import InputError
from nigra.imaging.conversion.classification import classify_series
from nigra.imaging.conversion.dicom.headers import read_headers
from nigra.imaging.conversion.ida import (
    apply_ida_metadata,
    parse_path_participant,
    read_collections,
)
from nigra.imaging.conversion.nifti_series import list_nifti_series
from nigra.imaging.conversion.series import (
    NON_RAW_DIRECTORIES,
    NON_RAW_REASON,
    Series,
    assign_participants,
    get_relative_parts,
    get_top_directory,
    group_dicom_series,
    list_unreadable_series,
    reject_duplicate_scans,
)
from nigra.tables.parsing.text import normalize_name
from nigra.tables.source import Source


class ImageSettings(TypedDict):
    """The settings under `images` that affect conversion."""

    participant_from: str
    override: Mapping[str, str]
    assumed_axes: str | None


def find_series(
    root: Path,
    signatures: Mapping[Source, str],
    settings: ImageSettings,
    cache_path: Path,
    thread_count: int,
) -> list[Series]:
    """Group the files under `root` into series, and classify them according to `settings`.

    `signatures`, `cache_path` and `thread_count` are as in `read_headers`. The series whose status
    is None are to be converted. Raises InputError if there is no DICOM or NIfTI image.
    """
    headers = read_headers(signatures, cache_path, thread_count)
    is_named_by_directory = settings["participant_from"] == "folder"
    headers["path_participant"] = [
        get_top_directory(source, root) if is_named_by_directory else parse_path_participant(source)
        for source in headers["source"]
    ]
    readable = [*group_dicom_series(headers), *list_nifti_series(headers, root)]
    unreadable = list(list_unreadable_series(headers))
    if not readable:
        examples = "".join(f" {series.identifier}: {series.reason}." for series in unreadable[:3])
        raise InputError(
            f"Setting data.images: {root} contains no DICOM or NIfTI image.{examples} Set it to "
            "the directory or zip file of an IDA download, a DICOM tree or a BIDS dataset."
        )
    collections = read_collections(signatures)
    is_bids = any(series.is_declared for series in readable)
    for series in [*readable, *unreadable]:
        if is_bids and NON_RAW_DIRECTORIES & set(get_relative_parts(series.files[0], root)):
            series.mark_skipped(NON_RAW_REASON)
        elif not (series.is_declared or is_named_by_directory):
            apply_ida_metadata(series, collections)
    non_ida_series = [
        series
        for series in readable
        if series.format == "dicom"
        and not series.status
        and (is_named_by_directory or not series.participant)
    ]
    assign_participants(non_ida_series, is_named_by_directory)
    override = {normalize_name(name): kind for name, kind in settings["override"].items()}
    for series in readable:
        classify_series(series, override)
        if not series.participant:
            series.mark_failed(
                "no participant identifier. Use a BIDS file name, such as sub-01_T1w.nii.gz"
            )
    reject_duplicate_scans(readable)
    return [*readable, *unreadable]
