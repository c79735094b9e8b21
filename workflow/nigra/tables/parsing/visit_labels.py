"""The time that a visit's label states, as in baseline_arm_1, "Year 2" or ses-M06."""

import math
import re
from functools import cache
from typing import NamedTuple

from nigra.resources import load_yaml

# REDCap appends the arm to an event's name: its number, and in a labelled export its name too.
ARM_SUFFIX = re.compile(r"(?i)_arm_(\d+)[a-z]?$|\s*\(Arm (\d+)(?:: (.*))?\)$")
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_NUMBER = r"(\d+(?:\.\d+)?)"
_RELATIVE = re.compile(r"\b(post|after|from|since)\b|\d vs\b")
# An offset from a named visit, as in "Baseline + 24 months" and BL12. BL1 and BL2 are repeats.
_OFFSET = re.compile(r"\+\s*0*[1-9]|\b(bl|baseline)[\s_]?0?([3-9]|[1-9]\d)$")
# Year 1 may be the year that starts at baseline.
_NOT_LATER = re.compile(r"\b(before|prior|y\w* 1)\b")
# A larger number is a calendar year, or no time at all.
MAX_MONTHS = 1200


class VisitLabel(NamedTuple):
    """The meaning of a label.

    `kind` is a key of `visits` in resources/labels.yaml, "timed", or "" if the label is unknown.
    `number` is the month if it is timed, the visit's number if it is numbered, and otherwise NaN.
    """

    kind: str = ""
    number: float = math.nan


@cache
def parse_visit_label(label: str) -> VisitLabel:
    """Return the meaning of the visit, session or event name `label`."""
    # A later instance of a repeating event is not at the time that the event's name states.
    if re.search(r" #\d+$", label) and not label.casefold().startswith("visit #"):
        return VisitLabel()
    text = ARM_SUFFIX.sub("", label).casefold().removeprefix("ses-")
    words, resource = " ".join(_TOKEN.findall(text)), load_yaml("labels.yaml")
    kinds = (kind for kind, pattern in resource["visits"].items() if re.search(pattern, words))
    kind = "" if _RELATIVE.search(words) or _OFFSET.search(text) else next(kinds, "")
    if kind == "numbered":
        return VisitLabel(kind, float(words.split()[-1]))
    month = _sum_time_terms(words)
    if re.search(r"(^|\s)-\d|minus", text) and not re.search(r"follow ?up", words):
        month = -month
    if kind:
        # A label such as "Year 2 baseline" contradicts itself.
        return VisitLabel("" if month > 1 and not _NOT_LATER.search(words) else kind)
    return VisitLabel() if math.isnan(month) else VisitLabel("timed", month)


def _sum_time_terms(words: str) -> float:
    """Return the months that the numbers and units in `words` add up to, or NaN if none do."""
    # "year 1 month 6" has two terms. "visit 2 month 6" has one, so this word order is tried first.
    for template in (r"\b(?:{unit}) {number}", r"{number} (?:{unit})\b"):
        terms = [
            float(number) * months
            for unit, months in load_yaml("labels.yaml")["time_units"].items()
            for number in re.findall(template.format(unit=unit, number=_NUMBER), words)
        ]
        if terms and sum(terms) <= MAX_MONTHS:
            return round(sum(terms), 2)
    return math.nan
