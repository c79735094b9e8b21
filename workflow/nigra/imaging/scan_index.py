"""The index of converted scans. Workflow planning imports this, so it must stay light."""

import hashlib
import json
from pathlib import Path
from typing import NotRequired, TypedDict


class Scan(TypedDict):
    """A converted scan. `file` is relative to the BIDS directory; `digest` is its SHA-256.

    A T1 scan also has the result of `identify_scanner`.
    """

    participant: str
    session: str
    date: str
    visit: str
    kind: str
    file: str
    digest: str
    manufacturer: NotRequired[str | None]
    scanner: NotRequired[str | None]
    field_strength: NotRequired[float | None]


def read_scans(path: Path | str, kind: str) -> list[Scan]:
    """Return the analyzed scans of `kind`, "t1" or "dat", from the JSON index at `path`."""
    return [scan for scan in json.loads(Path(path).read_bytes())["scans"] if scan["kind"] == kind]


def assign_batch(scan: Scan, batch_count: int) -> int:
    """Return the index of `scan`'s batch, from 0 to `batch_count` - 1.

    It is a hash of the participant, so adding scans moves no other scan to another batch.
    """
    return int(hashlib.sha256(scan["participant"].encode()).hexdigest()[:16], 16) % batch_count
