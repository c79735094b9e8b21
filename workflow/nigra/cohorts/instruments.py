"""The items of each clinical instrument, from resources/instruments.yaml."""

import re
from dataclasses import dataclass
from functools import cache

from nigra.resources import load_yaml


@dataclass(frozen=True)
class InstrumentItem:
    """One question or measurement of a clinical instrument.

    Attributes
    ----------
    name : PPMI's column name.
    role : the group of items to which it belongs in a scoring formula, if any.
    minimum, maximum : the valid range, inclusive.
    missing_codes : codes that mean no value.
    extra_codes : valid codes outside the range.
    """

    name: str
    role: str | None
    minimum: float
    maximum: float
    missing_codes: tuple[float, ...]
    extra_codes: tuple[float, ...]


@cache
def load_instruments() -> dict[str, list[InstrumentItem]]:
    """Return the items of each form, by form name."""
    return {
        form: [
            InstrumentItem(
                name,
                entry.get("role"),
                entry["range"][0],
                entry["range"][1],
                tuple(entry.get("missing", ())),
                tuple(entry.get("extra", ())),
            )
            for entry in entries
            for pattern in entry["items"].split()
            for name in _expand_item_pattern(pattern)
        ]
        for form, entries in load_yaml("instruments.yaml").items()
    }


def list_items_with_role(*roles: str) -> list[str]:
    """Return the names of the items that have one of `roles`, in the order of `roles`."""
    items = [item for form in load_instruments().values() for item in form]
    return [item.name for role in roles for item in items if item.role == role]


def _expand_item_pattern(pattern: str) -> list[str]:
    if match := re.fullmatch(r"(\w*)\{(\d+)\.\.(\d+)\}(\w*)", pattern):
        return [f"{match[1]}{i}{match[4]}" for i in range(int(match[2]), int(match[3]) + 1)]
    return [pattern]
