"""How `nigra init` names its output, and how the commands list its unconfirmed settings."""

from collections.abc import Iterable
from pathlib import Path

from nigra.runtime.review_marks import list_review_marks

DEFAULT_CONFIG_NAME = "nigra.yaml"
GENERATED_CONFIG_HEADER = "# Written by nigra init."


def describe_review_marks(config_paths: Iterable[Path]) -> list[str]:
    """Return lines that list the settings still marked for review in `config_paths`, if any."""
    lines = [f"  {line}" for line in list_review_marks(config_paths)]
    title = "These settings are assumptions. Confirm or correct each, then delete its mark:"
    return [title, *lines] if lines else []
