"""Normalize text, so that variant spellings of a name compare equal."""

import unicodedata
from functools import lru_cache


@lru_cache(maxsize=1 << 17)
def normalize_name(name: str) -> str:
    """Return `name` without case, spaces or punctuation, so that `Part_III` equals `part iii`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def normalize_whitespace(text: str) -> str:
    """Return `text` in Unicode NFC, without surrounding whitespace or invisible characters."""
    return unicodedata.normalize("NFC", text.strip("\0\ufeff\u200b").strip())


def remove_unprintable(text: str) -> str:
    """Return the printable ASCII of `text`, such as an error message that quotes a file's bytes."""
    return "".join(filter(str.isprintable, text.encode("ascii", "ignore").decode()))
