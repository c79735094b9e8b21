"""Atomic writes and file digests."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def write_atomically(path: Path | str, *, is_concurrent: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block raises no exception.

    The temporary file has the directory and the suffixes of `path`; the directory is created.
    Its name is fixed, so that a retry overwrites what a killed process left. Set `is_concurrent`
    if several processes may write `path` at once: the name is then random.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    token = secrets.token_hex(8) if is_concurrent else "partial"
    temporary_path = path.with_name(f".{token}.{path.name}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def hash_file(path: Path | str) -> str:
    """Return the hexadecimal SHA-256 of the file at `path`."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
