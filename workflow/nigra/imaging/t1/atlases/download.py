"""Download the atlases. Besides installing antspyx, this is Nigra's only use of the network."""

import gzip
import hashlib
import io
import json
import tarfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib.parse import urljoin, urlsplit
from urllib.request import urlopen

from nigra.core.files import write_atomically
from nigra.exceptions import InputError

_MAX_BYTES = 200_000_000
_TIMEOUT_SECONDS = 30


def download_atlases(downloads: Mapping[str, Mapping[str, str]], output_directory: Path) -> None:
    """Download the files that `output_directory` lacks, and unpack archives.

    All of `downloads` are attempted; an InputError then lists those that failed.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    failures = []
    for name, source in downloads.items():
        try:
            _download_file(source, output_directory / name)
        except (OSError, ValueError, KeyError, TypeError, HTTPException, tarfile.TarError) as error:
            failures.append(f"  {name}, from {source.get('url') or source['record']}: {error}\n")
    if failures:
        raise InputError(
            f"{len(failures)} of {len(downloads)} atlas downloads failed:\n{''.join(failures)}"
            "Run again to retry. Without network, or if a checksum has changed, get the files "
            "another way and set data.atlases to their directory. The successful downloads are "
            f"in {output_directory}, which can be that directory. See docs/morphometry.md."
        )


def _download_file(source: Mapping[str, str], path: Path) -> None:
    def is_valid(data: bytes) -> bool:
        if "md5" not in source:
            # gzip has a checksum of its own.
            with suppress(OSError, EOFError, zlib.error):
                return (
                    0 < len(gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MAX_BYTES)) < _MAX_BYTES
                )
            return False
        return hashlib.md5(data, usedforsecurity=False).hexdigest() == source["md5"]

    if not (path.exists() and is_valid(path.read_bytes())):
        path.unlink(missing_ok=True)
        data = _read_url(source["url"] if "url" in source else _get_file_url(source["record"]))
        if not is_valid(data):
            raise ValueError(f"it does not match its checksum ({source.get('md5', 'gzip CRC')})")
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(data)
    if path.name.endswith(".tar.gz"):
        with tarfile.open(path) as archive:
            archive.extractall(path.parent, filter="data")


def _get_file_url(record_url: str) -> str:
    """Return the file URL in the JSON at `record_url`, with that URL's host in place of its own."""
    return urljoin(
        record_url, "/" + urlsplit(json.loads(_read_url(record_url))["file"]).path.lstrip("/")
    )


def _read_url(url: str) -> bytes:
    with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
        return response.read(_MAX_BYTES)
