"""The environments that hold antspyx, which uv builds from the header of `ants_worker`.

They are in uv's cache directory, which a cluster's nodes may share. An environment is never
modified after it is built: `uv sync` would empty one whose interpreter is absent on this node.
"""

import hashlib
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from uv import find_uv_bin

from nigra.exceptions import InputError
from nigra.imaging.t1 import ants_worker

WORKER_PATH = Path(ants_worker.__file__).resolve()
_REQUIREMENTS = WORKER_PATH.read_text().partition("# ///\n")[0]
ANTSPYX_VERSION = re.findall(r"antspyx==([\d.]+)", _REQUIREMENTS)[0]
# A user's uv settings for other projects, under which uv would not keep this environment.
_IGNORED_VARIABLES = {"UV_PYTHON", "UV_LOCKED", "UV_FROZEN", "UV_NO_CACHE"}


def get_environment_root() -> Path:
    """Return the parent directory of the environments that meet the current requirements."""
    digest = hashlib.sha256(_REQUIREMENTS.encode()).hexdigest()[:16]
    return WORKER_PATH.parent / _run_uv("cache", "dir") / "nigra-ants" / digest


def list_interpreters() -> list[Path]:
    """Return each environment's Python, newest first. This writes nothing."""
    environments = sorted(get_environment_root().glob("[0-9]*"), reverse=True)
    return [environment / "bin/python" for environment in environments]


def build_environment() -> None:
    """Add an environment for this machine. `list_interpreters` sees it only when complete."""
    root = get_environment_root()
    arguments = "sync", "--active", "--no-build", "--compile-bytecode", "--script", str(WORKER_PATH)
    try:
        root.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root) as staging_directory:
            environment = Path(staging_directory, "environment")
            try:
                # Online, uv queries the index even if every package is in its cache.
                _run_uv(*arguments, "--offline", VIRTUAL_ENV=str(environment))
            except InputError:
                _run_uv(*arguments, VIRTUAL_ENV=str(environment))
            environment.rename(root / str(time.time_ns()))
    except OSError as error:
        raise InputError(
            f"morphometry.labelled_heads needs antspyx, which cannot be installed in {root} "
            f"({error.strerror}). Set UV_CACHE_DIR to a writable directory. See docs/installing.md."
        ) from error


def _run_uv(*arguments: str, **variables: str) -> str:
    inherited = {
        name: value for name, value in os.environ.items() if name not in _IGNORED_VARIABLES
    }
    process = subprocess.run(
        [find_uv_bin(), *arguments],
        capture_output=True,
        text=True,
        env=inherited | variables,
        cwd=WORKER_PATH.parent,
    )
    if process.returncode:
        raise InputError(
            "morphometry.labelled_heads needs antspyx, which could not be installed:\n"
            f"{process.stderr.strip()}\n"
            "Run once with network access. Linux on Arm is not supported. See docs/installing.md."
        )
    return process.stdout.strip()
