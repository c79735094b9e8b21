"""Vectorized parsing of the common forms of numbers. `numbers.parse_number` takes the others."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nigra.tables.parsing.numbers import GROUPING_MARKS, NUMBER_PATTERNS

# A stray "1,2" in a column of notes must not turn every 1.125 into 1125.
_MIN_CELL_COUNTS = {".": 1, ",": 3}
_GROUP_LENGTH = len(",000")
# With at most 30 digits before the mark, none of these exponents overflows.
_EXPONENT = r"([eE](-\d{1,3}|\+?0?\d\d?))?"
_UNGROUPED = r"(\d{{1,30}}([{0}]\d*)?|[{0}]\d+)"
_GROUPED = r"[1-9]\d{{0,2}}([{1}]\d{{3}}){{1,9}}([{0}]\d*)?"
_COMMON_PATTERNS = {None: f"^[+-]?{_UNGROUPED.format('.')}{_EXPONENT}$"} | {
    mark: f"^[+-]?({_UNGROUPED.format(mark)}{_EXPONENT}|{_GROUPED.format(mark, grouping)})$"
    for mark, grouping in GROUPING_MARKS.items()
}


def parse_common_numbers(cells: pa.Array, decimal_mark: str | None) -> NDArray[np.float64]:
    """Return the value of each of `cells` that is a number in a common form; NaN for the others.

    With a `decimal_mark`, numbers may have thousands separators. With None, they have neither
    these nor a decimal comma.
    """
    cells = pc.ascii_trim_whitespace(cells)
    cells = pc.if_else(pc.match_substring_regex(cells, _COMMON_PATTERNS[decimal_mark]), cells, None)
    if decimal_mark and GROUPING_MARKS[decimal_mark].encode() in bytes(cells.buffers()[2] or b""):
        cells = pc.replace_substring(cells, GROUPING_MARKS[decimal_mark], "")
    if decimal_mark == ",":
        cells = pc.replace_substring(cells, ",", ".")
    return np.array(cells.cast(pa.float64()))


def infer_decimal_mark(blocks: Iterable[pa.Array]) -> str | None:
    """Return the decimal mark on which the unambiguous cells of `blocks` agree, or None."""
    evidence: dict[str, set[str]] = {mark: set() for mark in _MIN_CELL_COUNTS}
    for cells in blocks:
        for mark, min_count in _MIN_CELL_COUNTS.items():
            if len(evidence[mark]) < min_count:
                evidence[mark].update(_select_unambiguous(cells, mark)[:min_count].to_pylist())
    marks = [mark for mark in evidence if evidence[mark]]
    if len(marks) != 1 or len(evidence[marks[0]]) < _MIN_CELL_COUNTS[marks[0]]:
        return None
    return marks[0]


def _select_unambiguous(cells: pa.Array, mark: str) -> pa.Array:
    """Return the distinct `cells` that are numbers only under the decimal `mark`."""
    # Such a cell has the mark or two thousands separators. Bytes scan far faster than cells match.
    _, offset_buffer, data_buffer = cells.buffers()
    data = np.frombuffer(data_buffer or b"", np.uint8)
    is_candidate, is_grouping = data == ord(mark), data == ord(GROUPING_MARKS[mark])
    is_candidate[:-_GROUP_LENGTH] |= is_grouping[:-_GROUP_LENGTH] & is_grouping[_GROUP_LENGTH:]
    offsets = np.frombuffer(offset_buffer or b"", np.int32)[cells.offset :][: len(cells) + 1]
    indices = offsets.searchsorted(np.flatnonzero(is_candidate), "right") - 1
    cells = cells.take(np.unique(indices[(indices >= 0) & (indices < len(cells))]))
    if not len(cells):
        return cells
    pattern, other_pattern = (
        rf"^[\s\pZ]*{NUMBER_PATTERNS[character]}[\s\pZ]*$"
        for character in (mark, GROUPING_MARKS[mark])
    )
    cells = cells.filter(pc.match_substring_regex(cells, pattern))
    return cells.filter(pc.invert(pc.match_substring_regex(cells, other_pattern))).unique()
