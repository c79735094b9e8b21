"""Translate categorical codes, such as 1 for male or OFF for off medication."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from nigra.tables.parsing.numbers import is_missing
from nigra.tables.parsing.text import normalize_name


def build_code_translator(
    meanings: Mapping[Any, str | None], strict: bool = False
) -> Callable[[str], str | None]:
    """Return a function that maps a cell to its entry in `meanings`.

    For an unknown code, the function raises ValueError if `strict`, and otherwise returns None.
    """
    meaning_by_code = {_normalize_code(str(code)): meaning for code, meaning in meanings.items()}

    def translate_cell(cell: str) -> str | None:
        code = _normalize_code(cell)
        if strict and code not in meaning_by_code and not is_missing(cell):
            raise ValueError(f"is not a known code. Use one of {', '.join(map(str, meanings))}")
        return meaning_by_code.get(code)

    return translate_cell


def _normalize_code(code: str) -> str:
    """Make 1.0 equal 1, but keep the distinguishing sign or point of -1, 0.1 and LRRK2-."""
    if re.fullmatch(r"-?\d+([.,]\d+)?", code):
        return str(float(code.replace(",", ".")))
    return normalize_name(code) + (code[-1] if code.endswith(("+", "-")) else "")
