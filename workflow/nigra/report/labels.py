"""The display names of items, scores, assays and brain regions, from display_names.yaml."""

import re
from functools import cache

from nigra.resources import load_yaml

_SIDE_LABELS = {"lh": "Left", "left": "Left", "rh": "Right", "right": "Right"}
_SIDES = "|".join(_SIDE_LABELS)
# A side before or after a region. Cammoun's finer scales number the parts of a region.
_REGION_PATTERNS = [
    re.compile(rf"(?P<side>{_SIDES})[-_ .](?P<region>.+?)(?P<part>_\d+)?", re.IGNORECASE),
    re.compile(rf"(?P<region>.+)[-_ .](?P<side>{_SIDES})(?P<part>)", re.IGNORECASE),
]


def get_label(name: str) -> str:
    """Return the display name of `name`, ignoring case and separators; else `name` unchanged."""
    if label := _load_labels().get(_normalize_name(name)):
        return label
    for pattern in _REGION_PATTERNS:
        match = pattern.fullmatch(name)
        if match and (region := _load_regions().get(_normalize_name(match["region"]))):
            part = (match["part"] or "").replace("_", " ")
            return f"{_SIDE_LABELS[match['side'].lower()]} {region}{part}"
    return name


def get_custom_label(name: str) -> str:
    """As `get_label`, for a `name` that the user chose: an ambiguous word is left unchanged."""
    is_ambiguous = name.casefold() in load_yaml("display_names.yaml")["ambiguous"]
    return name if is_ambiguous else get_label(name)


def get_inline_label(name: str) -> str:
    """Return `get_label(name)` for use within a sentence: a capitalized word is in lower case."""
    label = get_label(name)
    is_ordinary_word = label != name and re.match(r"[A-Z][a-z]+\b", label)
    if is_ordinary_word and not label.startswith(tuple(load_yaml("display_names.yaml")["eponyms"])):
        return label[0].lower() + label[1:]
    return label


def get_flow_label(step: str) -> str:
    """Return the display name of `step`, a step of a participant flow; else `step` unchanged."""
    return str(load_yaml("display_names.yaml")["flow_steps"].get(step, step))


def _normalize_name(name: str) -> str:
    return re.sub(r"[-_. ]+", "", name.casefold())


@cache
def _load_regions() -> dict[str, str]:
    regions = load_yaml("display_names.yaml")["regions"]
    return {_normalize_name(name): label for name, label in regions.items()}


@cache
def _load_labels() -> dict[str, str]:
    resource = load_yaml("display_names.yaml")
    labels = {name: label[0].upper() + label[1:] for name, label in _load_regions().items()}
    for instrument, items in resource["items"].items():
        labels |= {name: f"{label} ({instrument})" for name, label in items.items()}
    for pattern, label in resource["numbered_items"].items():
        labels |= {f"{pattern}{number}": f"{label} {number}" for number in range(1, 41)}
    labels |= resource["variables"]
    return {_normalize_name(name): label for name, label in labels.items()}
