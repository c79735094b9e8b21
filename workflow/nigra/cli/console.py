"""Plain-text output. It never wraps a line, so that paths and YAML can be copied."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

# All but tab and newline. A header or cell could otherwise send escape sequences to the terminal.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escape_control_characters(text: str) -> str:
    """Return `text` with each control character, except tab and newline, as a hex escape."""
    return _CONTROL_CHARACTER.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def print_lines(lines: Iterable[str], stream: TextIO | None = None) -> None:
    """Write `lines` to `stream` (default: stdout), escaping what its encoding cannot represent."""
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    text = escape_control_characters("".join(f"{line}\n" for line in lines))
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


def format_table(
    rows: Sequence[Sequence[str]], indent: int = 2, max_padded_width: int = 48
) -> list[str]:
    """Return the lines of `rows` in left-aligned columns.

    A cell longer than `max_padded_width` widens only its own row.
    """
    widths = [
        max((len(cell) for cell in column if len(cell) <= max_padded_width), default=0)
        for column in zip(*rows, strict=True)
    ]
    return [
        (" " * indent + "  ".join(map(str.ljust, row, widths, strict=True))).rstrip()
        for row in rows
    ]


def format_count(count: int, noun: str) -> str:
    """Return `count` and `noun`, in the plural unless `count` is 1."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
