"""Recognize MDS-UPDRS items in a header. The items are listed in resources/columns.yaml."""

import re
from functools import cache

from nigra.resources import load_yaml

MAX_RATING = 4
_PART_NUMBERS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_SCALE = r"(?:code )?(?P<scale>(?:mds ?)?(?:updrs|upd) )?(?:(?:part|pt|p|q|item) )?"
_NUMBER_PATTERNS = [
    re.compile(rf"{_SCALE}{number}(?P<suffix>(?: .*)?)")
    for number in [
        r"(?P<part>[1-4]|i{1,3}|iv) (?:(?:q|item) )?(?P<item>\d\d?)",
        # AMP-PD's upd2304 is item 3.4.
        r"2?(?P<part>[1-4])(?P<item>[01]\d)",
    ]
]
# After these words, the header names a total at some visit, or a field beside the item.
_OTHER_QUANTITY = re.compile(
    r"^ (m|y|mo)\b|\b(months?|years?|weeks?|hours?|total|sum|date|percent)\b"
)


@cache
def list_updrs_items() -> tuple[str, ...]:
    """Return PPMI's codes of the MDS-UPDRS items, in the order of the form."""
    entries = load_yaml("columns.yaml")["updrs_items"].values()
    return tuple(code for codes, _ in entries for code in codes.split())


def identify_updrs_item(words: list[str]) -> str | None:
    """Return PPMI's code of the item that the lower-case `words` of a header name, or None."""
    name = "".join(words).upper()
    for code in (name, name.removesuffix("ON"), name.removesuffix("OFF")):
        if code in list_updrs_items():
            return code
    text, resource = " ".join(words), load_yaml("columns.yaml")
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _NUMBER_PATTERNS)), None)
    if not match or _OTHER_QUANTITY.search(suffix := match["suffix"]):
        return None
    number = f"{_PART_NUMBERS.get(match['part'], match['part'])}.{int(match['item'])}"
    if number not in resource["updrs_items"]:
        return None
    code_list, title = resource["updrs_items"][number]
    if not (match["scale"] or re.search(title, suffix)):
        return None
    codes = code_list.split()
    if letter := re.match(r" ([a-e])\b", suffix):
        index = ord(letter[1]) - ord("a")
        return codes[index] if len(codes) > max(index, 1) else None
    if len(codes) == 1:
        return codes[0]
    # The codes of a right and a left side end in one letter, and those of five parts in two.
    length = 1 if len(codes) == 2 else 2
    matches = [
        code
        for code in codes
        if re.search(rf"\b({resource['body_parts'][code[-length:]]})\b", suffix)
    ]
    return matches[0] if len(matches) == 1 else None
