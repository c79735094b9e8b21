"""Recognize the inputs that are directories or zip files, mostly by the names of their files."""

import os
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from nigra.cohorts.pdbp.file_catalog import AMP_PD, DMR, match_table_names
from nigra.cohorts.ppmi.file_catalog import match_table_name
from nigra.core.data_origin import SIMULATION_MARKER
from nigra.core.modeling.model_files import SHARED_DIRECTORY, find_model_directory
from nigra.exceptions import InputError
from nigra.planning.registry import MODEL_ANALYSES
from nigra.tables.parsing.text import normalize_name
from nigra.tables.source import (
    STATISTICAL_SUFFIXES,
    TABLE_SUFFIXES,
    Source,
    translate_read_errors,
    walk_files,
)
from nigra.tables.visits.files import is_bids_dataset

_IMAGE_SUFFIXES = (".dcm", ".ima", ".nii", ".nii.gz")
_INPUT_SUFFIXES = (*TABLE_SUFFIXES, *STATISTICAL_SUFFIXES, ".json", ".mztab", ".mwtab")
_HEAD_BYTES = 4096
_DICOM_SIGNATURE, _DICOM_SIGNATURE_OFFSET = b"DICM", 128
# In the IDA's list of a collection's series, which is read with the images.
_IDA_COLUMN = b"Image Data ID"
# The number of files without a known suffix that are opened in each directory.
_MAX_PROBED_FILES = 3
_MIN_PPMI_TABLES = 2


@dataclass
class Inventory:
    """What `survey_path` recognized.

    Attributes
    ----------
    inputs : the dotted setting, path and description of each download, image tree or model set.
    tables : the files and BIDS datasets that may be tables, which must be read to tell.
    skipped : by path, why it is not used.
    """

    inputs: list[tuple[str, Path, str]] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)


def survey_path(path: Path, working_directory: Path, inventory: Inventory) -> None:
    """Add the content of the file or directory `path` to `inventory`.

    Results directories below `path` are not searched, and those in `working_directory` are not
    taken for earlier models unless `path` names them.
    """
    if models := _find_models(path, working_directory):
        inventory.inputs.append(("predict.models", *models))
        return
    # Tested only now, since a run whose models are all private has no results/models.
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not (path.is_dir() or path.suffix.lower() == ".zip"):
        if _list_images([Source(path)]):
            inventory.skipped[path] = "A single image. Give the directory of all scans."
        else:
            inventory.tables.append(path)
        return
    sources = _list_sources(path)
    downloads = [
        (setting, _find_download_root(files, path), f"A {label} download")
        for setting, label, files in _find_downloads(sources)
    ]
    bids_roots, images = _find_bids_roots(sources), _list_images(sources)
    roots = [*bids_roots, *(root for _, root, _ in downloads)]
    image_directories = {image.path.parent for image in images} - {path}
    tables, metadata = list(filter(is_bids_dataset, bids_roots)), []
    for source in sources:
        if (
            not source.name.lower().endswith(_INPUT_SUFFIXES)
            or source.path.parent in image_directories
            or any(map(source.path.is_relative_to, roots))
        ):
            continue
        if source.name == SIMULATION_MARKER or (images and _IDA_COLUMN in _read_head(source)):
            metadata.append(source)
        elif not source.member:
            tables.append(source.path)
        elif not images:
            inventory.skipped[source.path] = "No PPMI, PDBP or image download. Unzip its tables."
    inventory.inputs += downloads
    inventory.tables += tables
    if images:
        is_shared = bool(downloads or tables) or path == working_directory
        is_narrowed = is_shared and all(source.path.parent != path for source in metadata)
        root = _find_image_root(images, bids_roots, path, is_narrowed)
        kind = "A BIDS dataset" if root in bids_roots else "DICOM or NIfTI scans"
        inventory.inputs.append(("data.images", root, kind))


def _find_models(path: Path, working_directory: Path) -> tuple[Path, str] | None:
    candidates = [path / SHARED_DIRECTORY, path]
    if path.resolve() != working_directory.resolve():
        candidates.append(path / "results" / SHARED_DIRECTORY)
    if path.suffix == ".json" and path.stem in MODEL_ANALYSES:
        candidates = [path.parent]
    for candidate in candidates:
        names = [
            name
            for name in MODEL_ANALYSES
            if (directory := find_model_directory(candidate, name))
            and b'"format' in _read_head(Source(directory / f"{name}.json"))
        ]
        if names:
            return candidate, f"Saved models of {', '.join(names)}"
    return None


def _list_sources(root: Path) -> list[Source]:
    """Return the files and zip members under `root`, except hidden ones and Nigra's results."""
    paths = sorted(map(Path, walk_files(root))) if root.is_dir() else [root]
    results_directories = {
        ancestor
        for path in paths
        if path.name == "run.json"
        for ancestor in path.parents
        if ancestor.name == "results" and root in ancestor.parents
    }
    sources = []
    for path in paths:
        if not results_directories.isdisjoint(path.parents):
            continue
        if path.suffix.lower() == ".zip":
            with translate_read_errors(Source(path)), zipfile.ZipFile(path) as archive:
                sources += [Source(path, name) for name in archive.namelist() if name[-1] != "/"]
        else:
            sources.append(Source(path))
    return [source for source in sources if not source.name.startswith((".", "~$"))]


def _find_downloads(sources: Sequence[Source]) -> list[tuple[str, str, list[Source]]]:
    """Return the setting, label and recognized files of each download among `sources`."""
    tables = [source for source in sources if source.name.lower().endswith(_INPUT_SUFFIXES)]
    # AMP-PD shares file names such as Demographics.csv with PPMI and with clinics.
    pdbp_files = [
        source
        for source in tables
        if match_table_names(source, DMR)
        or ("amppd" in normalize_name(source.name) and match_table_names(source, AMP_PD))
    ]
    ppmi_files = {
        source: match.table
        for source in tables
        if (match := match_table_name(source))
        and b"PATNO" in _read_head(source).replace(b"\0", b"").upper()
    }
    downloads = [("data.pdbp", "PDBP", pdbp_files)] if pdbp_files else []
    if len(set(ppmi_files.values())) >= _MIN_PPMI_TABLES:
        downloads.insert(0, ("data.ppmi", "PPMI", list(ppmi_files)))
    return downloads


def _find_download_root(files: Sequence[Source], limit: Path) -> Path:
    """Return the innermost directory or zip with all `files`, and any simulation marker."""
    root = _find_common_path(source.path for source in files)
    if root.is_file() and not files[0].member:
        root = root.parent
    ancestors = [path for path in (root, *root.parents) if path.is_relative_to(limit)]
    return next((path for path in ancestors if (path / SIMULATION_MARKER).exists()), root)


def _find_bids_roots(sources: Sequence[Source]) -> list[Path]:
    roots = [
        s.path.parent for s in sources if s.name == "dataset_description.json" and not s.member
    ]
    # A dataset's derivatives are datasets too.
    return [root for root in roots if not any(parent in roots for parent in root.parents)]


def _find_image_root(
    images: Sequence[Source], bids_roots: Sequence[Path], limit: Path, is_narrowed: bool
) -> Path:
    """Return the BIDS dataset of `images`, or `limit`; with `is_narrowed`, its child that has all.

    Their innermost common directory might be one participant's, whose name would then be lost.
    """
    common_path = _find_common_path(image.path for image in images)
    if bids_root := next(filter(common_path.is_relative_to, bids_roots), None):
        return bids_root
    if not is_narrowed or common_path == limit:
        return limit
    return limit / common_path.relative_to(limit).parts[0]


def _find_common_path(paths: Iterable[Path]) -> Path:
    return Path(os.path.commonpath(set(paths)))


def _list_images(sources: Iterable[Source]) -> list[Source]:
    """Return at least one image from each directory or zip file of `sources` that has any."""
    images: dict[Path, Source] = {}
    probe_counts: dict[str, int] = {}
    for source in sources:
        container = source.path if source.member else source.path.parent
        name, directory = source.name.lower(), str(source).removesuffix(source.name)
        if container in images or name.endswith(_INPUT_SUFFIXES):
            continue
        probe_counts[directory] = probe_counts.get(directory, 0) + 1
        if name.endswith(_IMAGE_SUFFIXES) or (
            probe_counts[directory] <= _MAX_PROBED_FILES
            and _read_head(source).startswith(_DICOM_SIGNATURE, _DICOM_SIGNATURE_OFFSET)
        ):
            images[container] = source
    return list(images.values())


def _read_head(source: Source) -> bytes:
    """Return the first bytes of `source`, or none if it is unreadable."""
    with suppress(OSError, zipfile.BadZipFile, RuntimeError):
        if source.member is None:
            with source.path.open("rb") as file:
                return file.read(_HEAD_BYTES)
        with zipfile.ZipFile(source.path) as archive, archive.open(source.member) as member:
            return member.read(_HEAD_BYTES)
    return b""
