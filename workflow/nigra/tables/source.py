"""Locate and read files, on disk or inside a zip archive.

Workflow planning imports this module, so it uses only the standard library.
"""

import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

from nigra.exceptions import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet")
STATISTICAL_SUFFIXES = (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt")
_COMPRESSED_SUFFIXES = (".zip", ".csv.gz", ".tsv.gz")
MAX_FILE_BYTES = 2_000_000_000
# PPMI's assay table, the largest known, was 1.1 GB in 2026. Images keep the lower limit.
MAX_TABLE_BYTES = 8_000_000_000


@dataclass(frozen=True)
class Source:
    """The file at `path`, or its `member` if it is a zip archive. Archives are never extracted."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> str:
        """The file name without directories."""
        return PurePosixPath(self.member.replace("\\", "/")).name if self.member else self.path.name

    @property
    def is_compressed(self) -> bool:
        """Whether this is a gzip file or a zip within a zip, which are listed but not read."""
        return self.name.lower().endswith(_COMPRESSED_SUFFIXES)

    def read_bytes(self, max_bytes: int = MAX_FILE_BYTES) -> bytes:
        """Return the content. Raises InputError if it is unreadable or exceeds `max_bytes`."""
        with translate_read_errors(self):
            if self.member is None:
                check_size(self, self.path.stat().st_size, max_bytes)
                return self.path.read_bytes()
            archive = _open_archive(self.path, get_stat_signature(str(self.path)))
            check_size(self, size := archive.getinfo(self.member).file_size, max_bytes)
            # A bounded read stops decompressing a member that is larger than its declared size.
            with archive.open(self.member) as file:
                return file.read(size + 1)

    def has_same_content(self, other: Source) -> bool:
        """Whether this table and `other` are identical, byte for byte."""
        return self.read_bytes(MAX_TABLE_BYTES) == other.read_bytes(MAX_TABLE_BYTES)


@lru_cache(maxsize=2)
def _open_archive(path: Path, stat_signature: str) -> zipfile.ZipFile:
    """Cache open archives by `stat_signature`: a large index is slower to read than a member."""
    return zipfile.ZipFile(path)


def get_stat_signature(path: str) -> str:
    """Return the size, mtime and ctime of `path` as text, or the error if `stat` fails.

    The ctime is included because extracting an archive can restore the mtime, but not the ctime.
    """
    try:
        stat_result = os.stat(path)  # noqa: PTH116 (a million paths)
    except OSError as error:
        return str(error.strerror)
    return f"{stat_result.st_size} {stat_result.st_mtime_ns} {stat_result.st_ctime_ns}"


def check_size(source: Source, size: int, max_bytes: int = MAX_TABLE_BYTES) -> None:
    """Raise InputError if `size`, the uncompressed bytes of `source`, exceeds `max_bytes`."""
    if size > max_bytes:
        raise InputError(
            f"{source} is {size / 1e9:.1f} GB uncompressed, which exceeds the limit of "
            f"{max_bytes / 1e9:.0f} GB. Keep only the rows and columns that you need."
        )


def is_table_name(name: str, suffixes: tuple[str, ...] = TABLE_SUFFIXES) -> bool:
    """Whether the file `name` has one of `suffixes`, or is a compressed table or a zip."""
    # macOS and Excel create metadata and lock files with the same suffix as the table.
    is_metadata = name.startswith((".", "~$"))
    return name.lower().endswith(suffixes + _COMPRESSED_SUFFIXES) and not is_metadata


def find_tables(root: Path) -> list[Source]:
    """Return each table under the directory or zip `root`, and in its zips."""
    sources = []
    for path in map(Path, walk_files(root)) if root.is_dir() else [root]:
        if path.suffix.lower() == ".zip":
            with translate_read_errors(Source(path)), zipfile.ZipFile(path) as archive:
                sources += [Source(path, member) for member in archive.namelist()]
        else:
            sources.append(Source(path))
    return sorted((source for source in sources if is_table_name(source.name)), key=str)


def walk_files(root: Path, excluded_directories: Iterable[str] = ()) -> Iterator[str]:
    """Yield the paths of the non-hidden files under `root`, following symbolic links.

    Each directory is visited once. `excluded_directories` are resolved paths to skip.
    """
    visited = set(excluded_directories)
    for directory, subdirectories, file_names in os.walk(root, followlinks=True):
        real_path = os.path.realpath(directory)
        subdirectories[:] = sorted(
            name for name in subdirectories if name[0] != "." and real_path not in visited
        )
        if real_path not in visited:
            yield from (f"{directory}{os.sep}{name}" for name in file_names if name[0] != ".")
        visited.add(real_path)


@contextmanager
def translate_read_errors(source: Source) -> Iterator[None]:
    """Convert operating-system and zip errors into an InputError that names `source`."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{source} cannot be read ({error.strerror}). Check its path and permissions."
        ) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{source} cannot be read as a zip ({error}). Download it again, or unzip it yourself."
        ) from error
