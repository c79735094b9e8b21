"""Deletion of the results that no later job would replace."""

from collections.abc import Iterable
from pathlib import Path


def remove_files(paths: Iterable[Path | str], directory: Path = Path()) -> None:
    """Delete those of `paths` that exist. Relative paths start from `directory`."""
    for path in paths:
        (directory / path).unlink(missing_ok=True)
