"""The outputs of jobs that a killed run had started."""

from base64 import urlsafe_b64decode
from enum import Enum
from pathlib import Path

from nigra.exceptions import InputError


def list_incomplete_outputs(marker_directory: Path) -> set[str]:
    """Return the paths that have a marker file in Snakemake's `marker_directory`.

    A marker is named after its output's path in base 64, split into directories if it is long.
    """
    names = (
        "".join(part.removeprefix("@") for part in path.relative_to(marker_directory).parts)
        for path in marker_directory.rglob("*")
        if path.is_file()
    )
    return {urlsafe_b64decode(name).decode() for name in names}


def require_file_persistence(backend: Enum) -> None:
    """Raise InputError unless Snakemake's persistence `backend` writes marker files."""
    if backend.name != "FILE":
        raise InputError(
            f"--persistence-backend {backend.name.lower()} is not supported: a killed job's "
            "incomplete output could be taken as complete. Remove the option from the command "
            "line or the profile, or set it to file."
        )
