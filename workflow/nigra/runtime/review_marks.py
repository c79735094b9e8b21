"""Find the settings that `nigra init` guessed and that the user has not confirmed."""

from collections.abc import Iterable
from pathlib import Path

REVIEW_MARK = "REVIEW:"


def list_review_marks(config_paths: Iterable[Path | str]) -> list[str]:
    """Return the file, line number and text of each setting marked for review in `config_paths`."""
    return [
        f"{path}, line {number}: {line.strip()}"
        for path in config_paths
        for number, line in enumerate(Path(path).read_text(encoding="utf-8").split("\n"), 1)
        if f"# {REVIEW_MARK}" in line and not line.lstrip().startswith("#")
    ]
