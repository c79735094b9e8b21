"""Locate the header row, which may follow a title or notes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from nigra.exceptions import InputError
from nigra.tables.parsing.text import normalize_name

MAX_HEADER_ROW = 100
_NUMBER = re.compile(r"\s*[+-]?[\d.,]+([eE][+-]?\d+)?\s*")
_MIN_DISTINCT_FRACTION = 0.8
_ASCII_NON_LETTERS = {code: None for code in range(128) if not chr(code).isalpha()}


class MissingKeyColumnError(InputError):
    """None of the `rows` of `source` contains one of `keys`. `header_cells` is the widest."""

    def __init__(self, source: object, keys: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.header_cells = [cell for cell in max(rows, key=_get_width, default=[]) if cell.strip()]
        preview = ", ".join(repr(cell[:30]) for cell in self.header_cells[:6])
        super().__init__(
            f"{source} has no column named {keys[0]} in its first {MAX_HEADER_ROW} rows (found "
            f"{preview}). Rename the identifier column to {keys[0]}."
            if self.header_cells
            else f"{source} is empty. Export or download it again, or remove it."
        )


@dataclass(frozen=True, order=True)
class Header:
    """A candidate header: its `row` index, and the position of its key. The best sorts first."""

    negative_width: int
    row: int
    key_rank: int
    key_position: int


def find_header(rows: Sequence[Sequence[str]], keys: Sequence[str]) -> Header | None:
    """Return the first of the widest `rows` that contain one of `keys`; None if no row does.

    Within a row, earlier `keys` take precedence. With no `keys`, the key is the first column.
    """
    if not keys:
        return min(
            (
                Header(-_get_width(row_cells), row, 0, 0)
                for row, row_cells in enumerate(rows)
                if any(row_cells)
            ),
            default=None,
        )
    ranks = {normalize_name(key): rank for rank, key in enumerate(keys)}
    letter_keys = set(map(_extract_letters, ranks))
    for negative_width, row in sorted((-_get_width(cells), row) for row, cells in enumerate(rows)):
        # Testing a whole row at once keeps the search quick in a wide table.
        letters = _extract_letters("".join(rows[row]))
        candidates = sorted(
            Header(negative_width, row, ranks[name], position)
            for position, cell in enumerate(
                rows[row] if any(key in letters for key in letter_keys) else []
            )
            if cell and not _NUMBER.fullmatch(cell) and (name := normalize_name(cell)) in ranks
        )
        if header := next((one for one in candidates if not _is_data_row(rows, one)), None):
            return header
    return None


def _extract_letters(text: str) -> str:
    """Return `text` as `normalize_name` does, without digits."""
    letters = unicodedata.normalize("NFKC", text).casefold().translate(_ASCII_NON_LETTERS)
    return letters if letters.isascii() else "".join(filter(str.isalpha, letters))


def _is_data_row(rows: Sequence[Sequence[str]], candidate: Header) -> bool:
    """Whether the key's name is a value under an earlier header, such as a sample type "Sample"."""
    cells, position = rows[candidate.row], candidate.key_position
    is_repeated = (
        sum(row[position : position + 1] == cells[position : position + 1] for row in rows) > 1
    )
    for earlier in rows[: candidate.row]:
        names = [cell for cell in earlier if cell.strip()]
        # One name may be absent: R and pandas leave the first column unnamed.
        is_header = (
            _get_width(earlier) >= _get_width(cells)
            and len(names) >= sum(bool(cell.strip()) for cell in cells) - 1
            and len(set(names)) >= _MIN_DISTINCT_FRACTION * len(names)
        )
        if is_header and (
            is_repeated or (position > 0 and _count_numbers(cells) > _count_numbers(earlier))
        ):
            return True
    return False


def _count_numbers(cells: Sequence[str]) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells)


def _get_width(cells: Sequence[str]) -> int:
    return next((width for width in range(len(cells), 0, -1) if cells[width - 1].strip()), 0)
