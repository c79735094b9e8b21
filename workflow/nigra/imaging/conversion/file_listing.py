"""The files of an image download. Workflow planning imports this, so it must stay light."""

import hashlib
import os
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nigra.exceptions import InputError
from nigra.tables.source import Source, get_stat_signature, translate_read_errors, walk_files

# Prefixes of the pointer files that git-annex and Git LFS write for content not yet fetched.
_POINTER_PREFIXES = (b"/annex/objects/", b"version https://git-lfs")
_FETCH_REMEDY = "Restore it, or fetch it with `datalad get`, `git annex get` or `git lfs pull`"


def _list_paths(root: Path, results_directory: Path) -> list[str]:
    """Return the sorted file paths under `root`, except those in `results_directory`."""
    if not root.is_dir():
        return [str(root)]
    return sorted(walk_files(root, excluded_directories={os.path.realpath(results_directory)}))


class DirectoryListing(NamedTuple):
    """`digest` covers the files' paths and stat signatures; `size` is their total in bytes."""

    digest: str
    size: int


def scan_directory(root: Path, results_directory: Path) -> DirectoryListing:
    """Summarize the files under `root`, except `results_directory`, without reading them."""
    signatures = {path: get_stat_signature(path) for path in _list_paths(root, results_directory)}
    lines = "\n".join(map(" ".join, signatures.items()))
    size = sum(
        int(signature.partition(" ")[0])
        for signature in signatures.values()
        if signature[0].isdigit()
    )
    return DirectoryListing(hashlib.sha256(os.fsencode(lines)).hexdigest(), size)


def list_sources(root: Path, results_directory: Path) -> dict[Source, str]:
    """Map each file and zip member under `root` to a signature that changes with its content.

    Hidden files and `results_directory` are excluded.
    """
    signatures = {}
    for path in _list_paths(root, results_directory):
        file_source = Source(Path(path))
        signatures[file_source] = get_stat_signature(path)
        if path.lower().endswith(".zip"):
            # A damaged zip stays in the list, as a file.
            with (
                suppress(InputError),
                translate_read_errors(file_source),
                zipfile.ZipFile(path) as archive,
            ):
                for member in archive.infolist():
                    signatures[Source(file_source.path, member.filename)] = (
                        f"{member.file_size} {member.CRC}"
                    )
                del signatures[file_source]
    return {
        source: signature
        for source, signature in signatures.items()
        if not source.name.startswith(".") and not str(source).endswith("/")
    }


def read_content(source: Source) -> bytes:
    """Return the bytes of `source`; raise InputError for a dangling link or a pointer file."""
    if source.path.is_symlink() and not source.path.exists():
        raise InputError(
            f"{source} is a symbolic link whose target {source.path.readlink()} is missing. "
            f"{_FETCH_REMEDY}"
        )
    if (data := source.read_bytes()).startswith(_POINTER_PREFIXES):
        raise InputError(f"{source} is a pointer file whose content is missing. {_FETCH_REMEDY}")
    return data
