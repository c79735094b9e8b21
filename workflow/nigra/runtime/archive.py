"""The archive of results that were made from an earlier cohort."""

import json
import tempfile
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any


def read_optional_json(path: Path) -> dict[str, Any] | None:
    """Return the content of the JSON file at `path`, or None if there is no such file."""
    return json.loads(path.read_bytes()) if path.is_file() else None


def is_same_cohort(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    """Return whether the run records `first` and `second` have equal inputs and `cohort`."""
    cohorts = [record["settings"].get("cohort") for record in (first, second)]
    return first["inputs"] == second["inputs"] and cohorts[0] == cohorts[1]


def archive_files(paths: Iterable[Path], results_directory: Path, step: str) -> Path | None:
    """Move those of `paths` that exist into a new directory under archive/, and return it.

    The directory is named after the time and `step`. The files keep their paths relative to
    `results_directory`. Returns None if none of them exists.
    """
    existing_paths = [path for path in dict.fromkeys(paths) if path.is_file()]
    if not existing_paths:
        return None
    (parent := results_directory / "archive").mkdir(exist_ok=True)
    prefix = f"{datetime.now(UTC):%Y-%m-%dT%H%M%S}_{step}_"
    directory = parent / Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).name
    for path in existing_paths:
        destination = directory / path.relative_to(results_directory)
        destination.parent.mkdir(parents=True, exist_ok=True)
        path.move(destination)
    return directory
