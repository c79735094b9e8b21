"""The lookup tables in the repository's `resources/` directory.

Pass a reader the file's name as a string literal, so that `planning.code_digests` finds it.
"""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).resolve().parent
# The directory of the Snakefile. A wheel has the repository's other directories in the package.
ROOT = _PACKAGE / "_repo" if (_PACKAGE / "_repo").is_dir() else _PACKAGE.parents[1]


def get_resource_path(name: str) -> Path:
    """Return the path of the resource `name`, which is relative to resources/."""
    return ROOT / "resources" / name


@cache
def load_yaml(name: str) -> Any:
    """Return the parsed YAML resource `name`. The result is cached, so do not modify it."""
    return yaml.load(get_resource_path(name).read_bytes(), yaml.CSafeLoader)
