"""Parse numbers with decimal points or commas, thousands separators and missing-value markers."""

import math
import re
import unicodedata
from collections.abc import Callable

_MISSING_MARKERS = {
    "",
    *"- -- \u2013 \u2014 . ? na n/a #n/a n.a. <na> nan null none missing".split(),
}
_BOOLEAN_VALUES = {"true": 1.0, "false": 0.0}

# In 1,234 or 1.234, the separator may be a decimal mark or a thousands separator.
AMBIGUOUS_NUMBER_PATTERN = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
# Both are keyed by the decimal mark. A number with an exponent has no thousands separators.
GROUPING_MARKS = {".": ",", ",": "."}
NUMBER_PATTERNS = {
    mark: "[+\u2212-]?"
    rf"([1-9]\d{{0,2}}([{grouping} ']\d{{3}})+([{mark}]\d*)?"
    rf"|(\d+([{mark}]\d*)?|[{mark}]\d+)([eE][+\-]?\d+)?)"
    for mark, grouping in GROUPING_MARKS.items()
}
_COMPILED_PATTERNS = {mark: re.compile(pattern) for mark, pattern in NUMBER_PATTERNS.items()}


def is_missing(text: str) -> bool:
    """Whether `text` is empty or a standard missing-value marker, such as NA."""
    return text.strip().casefold() in _MISSING_MARKERS


def mask_missing_marker(text: str) -> str | None:
    """Return `text`, or None if it is a missing-value marker."""
    return None if is_missing(text) else text


def parse_number(text: str, get_decimal_mark: Callable[[], str | None]) -> float:
    """Parse `text`. A missing-value marker is NaN; other text raises ValueError with the remedy.

    `get_decimal_mark` is called only for ambiguous forms, such as 1,234 and 1.234.
    """
    text = unicodedata.normalize("NFKC", text).strip().casefold().replace("\u2212", "-")
    if text in _MISSING_MARKERS:
        return math.nan
    if text in _BOOLEAN_VALUES:
        return _BOOLEAN_VALUES[text]
    marks = [mark for mark, pattern in _COMPILED_PATTERNS.items() if pattern.fullmatch(text)]
    if not marks:
        raise ValueError("is not a number. Correct it, or empty the cell if the value is missing")
    mark = marks[0]
    if re.fullmatch(AMBIGUOUS_NUMBER_PATTERN, text):
        mark = get_decimal_mark() or ("." if "." in text else "")
        if not mark:
            raise ValueError(
                "could have a decimal comma or a thousands separator. Write numbers with a "
                "decimal point and without separators"
            )
    value = float(re.sub(rf"[^\de+\-{mark}]", "", text).replace(",", "."))
    if math.isinf(value):
        raise ValueError("overflows a 64-bit float. Correct it, or empty the cell")
    return value
