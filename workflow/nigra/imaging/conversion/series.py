"""Grouping of image files into series, each with its participant and date."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from nigra.core.scan_dates import parse_scan_date
from nigra.imaging.conversion.dicom.image_type import get_image_type_skip_reason
from nigra.resources import load_yaml
from nigra.tables.source import Source

NON_RAW_DIRECTORIES = {"derivatives", "sourcedata"}
NON_RAW_REASON = "in a BIDS derivatives or sourcedata directory"
# The slices of one echo can differ by rounding.
_ECHO_TIME_TOLERANCE_MS = 0.5
_IDENTITY_FIELDS = ("birth_date_hash", "PatientSex")
_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar")


class SeriesStatus(StrEnum):
    """The values of the column fate in series.tsv."""

    CONVERTED = auto()
    SKIPPED = auto()
    FAILED = auto()


class ReasonCode(StrEnum):
    """The skip reasons that code must recognize, whatever their messages say."""

    SLICE_SPACING = auto()
    SLICE_COVERAGE = auto()


@dataclass
class Series:
    """The files of one image, with its metadata.

    `format` is "dicom", "nifti", or "" for an unreadable file. `kind` is "t1", "dat" or "".
    `status` is None unless a check excludes the series from conversion, for `reason`.
    """

    identifier: str
    format: str
    files: list[Source]
    digest: str = ""
    header: Mapping[str, str] = field(default_factory=dict)
    participant: str = ""
    date: str = ""
    visit: str = ""
    description: str = ""
    kind: str = ""
    status: SeriesStatus | None = None
    reason: str = ""
    reason_code: ReasonCode | None = None
    # Whether a BIDS name or images.override declares the kind.
    is_declared: bool = False
    is_overridden: bool = False
    sidecar: Mapping[str, object] = field(default_factory=dict)

    def mark_skipped(self, reason: str) -> Series:
        """Skip the series for `reason`, unless it is already excluded, and return it."""
        return self._set_status(SeriesStatus.SKIPPED, reason)

    def mark_failed(self, reason: str) -> Series:
        """Fail the series for `reason`, unless it is already excluded, and return it."""
        return self._set_status(SeriesStatus.FAILED, reason)

    def _set_status(self, status: SeriesStatus, reason: str) -> Series:
        if not self.status:
            self.status, self.reason = status, reason
        return self


def normalize_description(text: str) -> str:
    """Return `text` in lower case with spaces for punctuation, as series.yaml's patterns expect."""
    return " ".join(re.sub(r"[^a-z0-9+]", " ", text.casefold()).split())


def get_full_path(source: Source) -> PurePosixPath:
    """Return the absolute path of `source`, treating its zip file as a directory."""
    member = (source.member or "").replace("\\", "/").lstrip("/")
    return PurePosixPath(source.path.absolute(), member)


def group_dicom_series(headers: pd.DataFrame) -> Iterator[Series]:
    """Group the DICOM rows of `headers`, from `read_headers`, into series.

    The column path_participant is the participant that a file's path names, or "". Files with the
    same content count once for each of its values.
    """
    files = headers[headers["format"] == "dicom"].drop_duplicates(["path_participant", "digest"])
    # A multi-frame file is a volume by itself, and objects without pixels are no part of one.
    is_multiframe = pd.to_numeric(files["NumberOfFrames"], errors="coerce") > 1
    files = files.assign(
        volume=files["SOPInstanceUID"].where(is_multiframe, ""), image=files["Rows"] != ""
    )
    for _, series_files in files.groupby(
        "path_participant PatientID StudyDate SeriesInstanceUID volume image".split()
    ):
        series_files = _select_primary_files(series_files).drop_duplicates(
            ["SOPInstanceUID", "InstanceNumber", "ImagePositionPatient"]
        )
        header = (
            series_files.iloc[series_files["digest"].argmin()].drop(["source", "image"]).to_dict()
        )
        dates = [
            parse_scan_date(header[f"{name}Date"]) for name in ("Study", "Series", "Acquisition")
        ]
        yield Series(
            identifier=header["volume"] or header["SeriesInstanceUID"],
            format="dicom",
            files=series_files["source"].tolist(),
            digest=hashlib.sha256(" ".join(sorted(series_files["digest"])).encode()).hexdigest(),
            header=header,
            participant=header["path_participant"],
            date=next(filter(None, dates), ""),
            description=header["SeriesDescription"] or header["ProtocolName"],
        )


def _select_primary_files(files: pd.DataFrame) -> pd.DataFrame:
    """Return the magnitude images of the first echo, if one series' `files` hold others too."""
    image_types = files[["ImageType", "ComplexImageComponent"]].to_dict("records")
    is_secondary = [bool(get_image_type_skip_reason(header)) for header in image_types]
    if not all(is_secondary):
        files = files[np.logical_not(is_secondary)]
    echo_times = pd.to_numeric(files["EchoTime"], errors="coerce")
    return files[~(echo_times > echo_times.min() + _ECHO_TIME_TOLERANCE_MS)]


def list_unreadable_series(headers: pd.DataFrame) -> Iterator[Series]:
    """Yield an excluded series for each unreadable file and unopened archive in `headers`."""
    files = headers[["source", "format", "read_error"]]
    for source, file_format, read_error in files.itertuples(index=False):
        is_archive = source.name.lower().endswith(_ARCHIVE_SUFFIXES)
        exists = not read_error or source.path.exists()
        if source.member is None and source.name.lower().endswith(".zip"):
            reason = "corrupt zip file. Download it again" if exists else read_error
            yield Series(source.name, "", [source]).mark_failed(reason)
        elif is_archive and file_format in ("", "broken") and exists:
            yield Series(source.name, "", [source]).mark_skipped(
                "unsupported or nested archive; unpack it first"
            )
        elif file_format == "broken":
            yield Series(source.name, "", [source]).mark_failed(read_error)


def get_relative_parts(source: Source, root: Path) -> tuple[str, ...]:
    """Return the components of the path of `source`, relative to `root`."""
    return get_full_path(source).relative_to(root.absolute()).parts


def get_top_directory(source: Source, root: Path) -> str:
    """Return the directory or zip directly under `root` that contains `source`, or ""."""
    parts = get_relative_parts(source, root)
    return parts[0].removesuffix(".zip") if len(parts) > 1 else ""


def assign_participants(series_list: list[Series], is_named_by_directory: bool) -> None:
    """Set the participant of each of `series_list`, DICOM series outside an IDA download.

    It is the PatientID, unless `is_named_by_directory`. A series fails if it has no participant,
    or if its participant's series differ in birth date or sex.
    """
    remedy = "Use one top-level directory per participant, and set images.participant_from: folder"
    placeholder_pattern = load_yaml("series.yaml")["placeholder_patient_id"]
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for series in series_list:
        patient_id = series.header["PatientID"]
        is_placeholder = re.search(placeholder_pattern, normalize_description(patient_id))
        if not is_named_by_directory and not is_placeholder:
            series.participant = patient_id
        for key in _IDENTITY_FIELDS:
            values[series.participant, key] |= {series.header[key]} - {"", "O"}
    for series in series_list:
        if not series.participant:
            cause = (
                "the file is not in a subdirectory"
                if is_named_by_directory
                else "PatientID is empty or a placeholder"
            )
            series.mark_failed(f"no participant identifier: {cause}. {remedy}")
        elif any(len(values[series.participant, key]) > 1 for key in _IDENTITY_FIELDS):
            series.mark_failed(
                f"this participant's series differ in PatientBirthDate or PatientSex. {remedy}"
            )


def reject_duplicate_scans(series_list: list[Series]) -> None:
    """Fail the DaT scans in `series_list` whose files also belong to another participant.

    Such a scan could be in both the training set and the test set.
    """
    participants_by_digest: dict[str, set[str]] = defaultdict(set)
    for series in series_list:
        if not series.status:
            participants_by_digest[series.digest].add(series.participant)
    for series in series_list:
        if series.kind == "dat" and len(participants_by_digest[series.digest]) > 1:
            series.mark_failed(
                "another participant has a byte-identical file. Remove the misassigned copy"
            )
