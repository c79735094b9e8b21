"""What planning and the report share about the digests in run records."""

import hashlib
import json
from collections.abc import Iterable

# Replaces the digest of a file that no reader opens, and which counts by its name alone.
UNREAD_DIGEST = "not read"


def combine_digests(parts: Iterable[str]) -> str:
    """Return one hexadecimal SHA-256 of the strings `parts`, which depends on their order."""
    return hashlib.sha256(json.dumps(list(parts)).encode()).hexdigest()
