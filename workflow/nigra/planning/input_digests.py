"""Digests of the user's files, which rules take as params.

The files are not rule inputs. So new content reruns a rule even under an old modification time,
a new time alone reruns nothing, and braces in a file name are not parsed as wildcards.
"""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from nigra.cohorts.registry import COHORTS
from nigra.core.files import hash_file, write_atomically
from nigra.core.modeling.model_files import find_model_directory
from nigra.exceptions import InputError
from nigra.imaging.conversion.file_listing import scan_directory
from nigra.planning.config import InputPath
from nigra.planning.registry import MODEL_ANALYSES
from nigra.planning.specs import InputKind
from nigra.planning.workflow_plan import WorkflowPlan
from nigra.runtime.digests import UNREAD_DIGEST, combine_digests
from nigra.tables.source import find_tables, walk_files
from nigra.tables.visits.files import list_input_files

# A file younger than this could change again within the resolution of its timestamps.
_MIN_CACHED_AGE_NS = 2_000_000_000


class FileDigestCache:
    """File digests, saved in `cache_path` so that planning reads no unchanged file."""

    def __init__(self, cache_path: Path) -> None:
        self._cache_path = cache_path
        self._entries: dict[str, list[object]] = {}
        with suppress(OSError, ValueError):
            self._entries = json.loads(cache_path.read_bytes())

    def hash_files(self, paths: Iterable[Path]) -> dict[str, str]:
        """Return the SHA-256 of each of `paths`, by path."""
        previous_entries = dict(self._entries)
        digests = {str(path): self._hash_file(path) for path in paths}
        if self._entries != previous_entries:
            with write_atomically(self._cache_path, is_concurrent=True) as temporary_path:
                temporary_path.write_text(json.dumps(self._entries), encoding="utf-8")
        return digests

    def _hash_file(self, path: Path) -> str:
        status = path.stat()
        # Unzipping can set any modification time, but never the change time.
        signature = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        key = str(path.resolve())
        *cached_signature, digest = self._entries.get(key, [None])
        if cached_signature != signature:
            digest = hash_file(path)
            if time.time_ns() - status.st_ctime_ns > _MIN_CACHED_AGE_NS:
                self._entries[key] = [*signature, digest]
        return str(digest)


class InputDigests:
    """The digests of the inputs of `plan`. Each input is hashed once, through `file_cache`."""

    def __init__(self, plan: WorkflowPlan, file_cache: FileDigestCache) -> None:
        self._plan, self._file_cache = plan, file_cache
        self._digests: dict[InputPath, dict[str, str]] = {}

    def hash_input(self, entry: InputPath) -> dict[str, str]:
        """Return the digest of each file of `entry`, by path.

        A download's tables that no reader opens have UNREAD_DIGEST, and so count by name alone.
        Images have one digest, of their files' names, sizes and times.
        """
        if entry not in self._digests:
            self._digests[entry] = self._compute_digests(entry)
        return self._digests[entry]

    def hash_rule_inputs(self, rule: str) -> str | None:
        """Return one digest of the user's files that the rule named `rule` reads.

        A cluster job gets None for images: it plans its rule again, and must not list a million
        files to do so.
        """
        entries = self._plan.list_rule_inputs(rule)
        if self._plan.is_cluster_job and any(entry.kind is InputKind.IMAGES for entry in entries):
            return None
        return combine_digests(
            f"{path} {digest}"
            for entry in entries
            for path, digest in self.hash_input(entry).items()
        )

    def list_read_files(self, entry: InputPath) -> dict[str, str]:
        """Return `hash_input(entry)` without the files that are not read."""
        digests = self.hash_input(entry)
        return {path: digest for path, digest in digests.items() if digest != UNREAD_DIGEST}

    def list_tracked_files(self) -> dict[str, dict[str, str]]:
        """Return the digests that change tracking compares, by input name and relative path.

        Images are tracked after their conversion instead, and saved models are not data.
        """
        return {
            entry.name: {
                os.path.relpath(path, entry.path): digest
                for path, digest in self.list_read_files(entry).items()
            }
            for entry in self._plan.input_paths
            if entry.kind not in (InputKind.IMAGES, InputKind.MODELS)
        }

    def count_image_bytes(self) -> int:
        """Return the total size of the files in data.images."""
        return self._image_listing[1]

    @cached_property
    def _image_listing(self) -> tuple[str, int]:
        """The digest and the total size of the files in data.images."""
        image_path = Path(self._plan.settings["data"]["images"])
        listing = scan_directory(image_path, self._plan.results_directory)
        return listing.digest, listing.size

    def _compute_digests(self, entry: InputPath) -> dict[str, str]:
        path = Path(entry.path)
        match entry.kind:
            case InputKind.MODELS:
                return self._file_cache.hash_files(
                    directory / f"{analysis}.json"
                    for analysis in MODEL_ANALYSES
                    if (directory := find_model_directory(path, analysis))
                )
            case InputKind.DIRECTORY:
                # A DataLad clone has a broken link for each file that was not fetched.
                paths = map(Path, sorted(walk_files(path)))
                return self._file_cache.hash_files(filter(Path.is_file, paths))
            case InputKind.VISITS:
                return self._file_cache.hash_files(list_input_files(path))
            case InputKind.IMAGES:
                return {str(path): self._image_listing[0]}
            case InputKind.DOWNLOAD if path.is_dir():
                return self._hash_download(entry)
            case _:
                return self._file_cache.hash_files([path])

    def _hash_download(self, entry: InputPath) -> dict[str, str]:
        cohort = COHORTS[entry.setting.removeprefix("data.")]
        try:
            sources = find_tables(Path(entry.path))
            read_paths = dict.fromkeys(source.path for source in cohort.select_files(sources))
            digests = self._file_cache.hash_files(read_paths)
        except (InputError, OSError) as error:
            raise InputError(f"Setting {entry.name}: {error}") from None
        return {str(source.path): UNREAD_DIGEST for source in sources} | digests
