"""Where a saved model's files are. Planning imports this, so it imports no numerical library."""

import os
from pathlib import Path

SHARED_DIRECTORY, PRIVATE_DIRECTORY = "models", "private/models"
_PRIVATE_SUFFIX = "_private"


def is_private_directory(model_directory: Path | str) -> bool:
    """Return whether `model_directory` is one that `get_private_directory` returns."""
    path = Path(model_directory).resolve()
    return path.name.endswith(_PRIVATE_SUFFIX) or f"/{PRIVATE_DIRECTORY}/" in f"{path.as_posix()}/"


def get_private_directory(model_directory: Path | str) -> Path:
    """Return the directory for those models of `model_directory` that must not be shared.

    It is never inside a shareable directory. For a path in or below a directory named `models`,
    as in a results directory, `private/models` replaces that name. Any other directory has a
    sibling with the suffix `_private`. A private directory is its own.
    """
    path = Path(model_directory).resolve()
    if is_private_directory(path):
        return path
    for spelling in (path, Path(os.path.normpath(Path(model_directory).absolute()))):
        for ancestor in (spelling, *spelling.parents):
            if ancestor.name == SHARED_DIRECTORY:
                return ancestor.parent / PRIVATE_DIRECTORY / spelling.relative_to(ancestor)
    return path.parent / f"{path.name}{_PRIVATE_SUFFIX}"


def find_model_directory(model_directory: Path | str | None, analysis: str) -> Path | None:
    """Return `model_directory` or its private directory, whichever has the model of `analysis`.

    Returns None if neither has it, or if `model_directory` is None.
    """
    if not model_directory:
        return None
    candidates = [Path(model_directory), get_private_directory(model_directory)]
    return next((path for path in candidates if (path / f"{analysis}.json").is_file()), None)
