"""Series that are already NIfTI: a BIDS dataset, or the IDA's converted files."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path, PurePosixPath

import pandas as pd

from nigra.core.scan_dates import parse_scan_date
from nigra.exceptions import InputError
from nigra.imaging.conversion.dicom.headers import convert_sidecar_to_header
from nigra.imaging.conversion.file_listing import read_content
from nigra.imaging.conversion.series import (
    NON_RAW_DIRECTORIES,
    NON_RAW_REASON,
    Series,
    get_full_path,
    get_relative_parts,
    normalize_description,
)
from nigra.resources import load_yaml
from nigra.tables.reader import read_table
from nigra.tables.source import Source

_BIDS_NAME_PATTERN = re.compile(
    r"sub-([^_]+)(?:_ses-([^_]+))?_(?:(.*)_)?([a-z0-9]+)\.nii(?:\.gz)?", re.I
)
# BIDS defines no suffix for SPECT, so datasets use several.
_KIND_BY_SUFFIX = {
    "t1w": "t1",
    "unit1": "t1",
    **dict.fromkeys(["spect", "dat", "datscan", "nm"], "dat"),
}
_COMPONENTS = {"mag": "MAGNITUDE", "phase": "PHASE", "real": "REAL", "imag": "IMAGINARY"}
# BIDS shifts dates to 1925 or earlier and keeps their intervals. Tables are read from this year.
_MIN_SHIFTED_YEAR = 1801


def list_nifti_series(headers: pd.DataFrame, root: Path) -> Iterator[Series]:
    """Yield a series for each NIfTI row of `headers`, which lists the files under `root`.

    A BIDS file name gives the participant, visit and kind.
    """
    sources = {get_full_path(source): source for source in headers["source"]}
    sidecars = defaultdict[PurePosixPath, list[Source]](list)
    for path in sorted(path for path in sources if path.suffix == ".json"):
        sidecars[path.parent].append(sources[path])
    for header in headers[headers["format"] == "nifti"].to_dict("records"):
        source = header.pop("source")
        path, stem = get_full_path(source), re.sub(r"\.nii(\.gz)?$", "", source.name, flags=re.I)
        series = Series(stem, "nifti", [source], header["digest"], header, description=stem)
        if NON_RAW_DIRECTORIES & set(get_relative_parts(source, root)):
            series.mark_skipped(NON_RAW_REASON)
        elif match := _BIDS_NAME_PATTERN.fullmatch(source.name):
            series.participant, series.visit, entities, suffix = match.groups("")
            series.description = f"{entities} {suffix}".strip()
            series.kind, series.is_declared = _infer_kind(entities, suffix), True
            try:
                series.sidecar = _read_inherited_sidecar(path, stem, sidecars)
                series.date = _find_scan_date(series, path, sources)
            except InputError as error:
                series.mark_failed(header["read_error"] or str(error))
            series.header = header | _build_header(series.sidecar, parse_entities(entities))
        if header["read_error"]:
            series.mark_failed(header["read_error"])
        yield series


def has_bids_name(series: Series) -> bool:
    """Return whether `series` is a NIfTI file that is named as BIDS specifies."""
    return bool(_BIDS_NAME_PATTERN.fullmatch(series.files[0].name))


def parse_entities(text: str) -> dict[str, str]:
    """Return the key-value entities in `text`, part of a BIDS file name, in lower case."""
    return dict(re.findall(r"([a-z]+)-([^_ ]+)", text.lower()))


def _build_header(sidecar: Mapping[str, object], entities: Mapping[str, str]) -> dict[str, str]:
    """Return DICOM header text for a BIDS image. Its `entities` override its `sidecar`."""
    header = convert_sidecar_to_header(sidecar)
    if component := _COMPONENTS.get(entities.get("part", "")):
        header["ComplexImageComponent"] = component
    header["EchoNumbers"] = entities.get("echo", header["EchoNumbers"])
    header["ContrastBolusAgent"] = entities.get("ce", header["ContrastBolusAgent"])
    return header


def _infer_kind(entities: str, suffix: str) -> str:
    kind = _KIND_BY_SUFFIX.get(suffix.lower(), "")
    if kind == "t1":
        return kind
    words, patterns = normalize_description(entities), load_yaml("series.yaml")["dat"]
    if re.search(patterns["other_tracer"], words):
        return ""
    return "dat" if suffix.lower() == "pet" and re.search(patterns["include"], words) else kind


def _read_inherited_sidecar(
    image_path: PurePosixPath, stem: str, sidecars: Mapping[PurePosixPath, list[Source]]
) -> dict[str, object]:
    """Merge the `sidecars`, by directory, that apply to `image_path` by BIDS's inheritance.

    A sidecar applies if its suffix and entities are among those of the image's `stem`. A lower
    directory takes precedence, and within one, the name with more entities.
    """
    image_parts, merged = set(stem.split("_")), dict[str, object]()
    directories = image_path.parents
    subject_levels = (n for n, path in enumerate(directories) if path.name in image_parts)
    # The dataset's root is the parent of the subject's directory.
    for directory in reversed(directories[: max(subject_levels, default=0) + 2]):
        for source in sorted(sidecars.get(directory, []), key=lambda source: len(source.name)):
            parts = source.name.removesuffix(".json").split("_")
            if stem.endswith(f"_{parts[-1]}") and set(parts) <= image_parts:
                merged |= _read_sidecar(source)
    return merged


def _read_sidecar(source: Source) -> dict[str, object]:
    try:
        return dict(json.loads(read_content(source)))
    except (ValueError, TypeError) as error:
        raise InputError(f"{source} is not a JSON object ({error}). Correct or remove it") from None


def _find_scan_date(
    series: Series, path: PurePosixPath, sources: Mapping[PurePosixPath, Source]
) -> str:
    """Return the date in the sidecar, else the scans or sessions table, else the session label."""
    candidates = [
        str(series.sidecar.get(key)) for key in ("AcquisitionDateTime", "AcquisitionDate")
    ]
    subject, session = f"sub-{series.participant}", f"ses-{series.visit}"
    for directory in path.parents[1:3]:
        for name in [f"{subject}_{session}_scans", f"{subject}_scans", f"{subject}_sessions"]:
            if source := sources.get(directory / f"{name}.tsv"):
                dates = _read_acquisition_dates(source)
                candidates += [dates.get(path.name, ""), dates.get(session, "")]
    date = next(filter(None, map(_parse_bids_date, candidates)), "")
    return date or parse_scan_date(series.visit)


def _parse_bids_date(text: str) -> str:
    return parse_scan_date(text, _MIN_SHIFTED_YEAR)


@cache
def _read_acquisition_dates(source: Source) -> dict[str, str]:
    table = read_table(source, ["filename", "session_id"])
    # A masked date is valid input, but the table reader accepts plausible years only.
    times = table.read_text("acq_time").fillna("")
    is_iso_date = times.str.match(r"\d{4}-\d\d-\d\d")
    table = table.select_rows(~is_iso_date | (times.map(_parse_bids_date) != ""))
    dates = table.read_dates("acq_time", 1900).dt.strftime("%Y-%m-%d").fillna("")
    return (
        dict(zip(table.read_identifiers().str.rpartition("/")[2], dates, strict=True))
        if len(table)
        else {}
    )
