"""The standard names of items, and which items are no symptom measures."""

import re
from collections.abc import Collection, Iterable

from nigra.tables.columns.updrs_items import list_updrs_items
from nigra.tables.columns.vocabulary import get_column_definitions, identify_column, is_header
from nigra.tables.parsing.text import normalize_name

# Medication states in order of precedence. The paper uses the exam before a dose.
STATES = ["untreated", "off", "unknown", "on"]
ON_SUFFIX = "_on"
# An option of a REDCap checkbox, in a raw or a labelled export.
CHECKBOX_OPTION = re.compile(r".*(___\w+|\(choice=.*\))")
_PART_PREFIXES = {"updrs1": "NP1", "updrs2": "NP2", "updrs3": "NP3", "updrs4": "NP4"}


def is_motor_exam(name: str) -> bool:
    """Whether the standard item or score `name` depends on the medication state."""
    return name.startswith("NP3") or name + ON_SUFFIX in get_column_definitions()


def is_clinical_measure(name: str | None) -> bool:
    """Whether the standard name `name` is a score or an MDS-UPDRS item."""
    definition = get_column_definitions().get(name or "", {})
    return bool(definition.get("score")) or name in list_updrs_items()


def match_item_names(requested: Iterable[str], available: Iterable[str]) -> dict[str, str]:
    """Return the name in `available` of each of `requested` that it has.

    Names match regardless of letter case, or else if they mean one score or MDS-UPDRS item, as NHY
    and hoehn_yahr do. No name of `available` is matched twice.
    """
    requested, unmatched, matches = list(requested), list(available), {}
    for build_key in (str.casefold, _standardize_name):
        by_key = {build_key(name): name for name in reversed(unmatched)}
        for name in requested:
            if name not in matches and (match := by_key.pop(build_key(name), None)):
                matches[name] = match
        unmatched = list(by_key.values())
    return {name: matches[name] for name in requested if name in matches}


def find_non_symptoms(names: Collection[str]) -> dict[str, str]:
    """Return those of the items and scores `names` that are no separate symptom, with the reason.

    They are treatments, body measures, diagnoses, checkbox options, and totals of other `names`.
    """
    reasons = {}
    for name in names:
        standard_name = identify_column(name) or ""
        definition = get_column_definitions().get(standard_name, {})
        if definition.get("treatment") or standard_name in ("age", "education", "duration"):
            reasons[name] = "Treatment, body measure or demographic"
        elif definition.get("status") or standard_name == "putamen_ratio":
            reasons[name] = "Diagnosis or biomarker, used for staging"
        elif CHECKBOX_OPTION.fullmatch(name):
            reasons[name] = "Checkbox option"
        elif not standard_name and is_header("non_symptom", name):
            reasons[name] = "Treatment, body measure or demographic"
    itemized = {
        score
        for score, prefix in _PART_PREFIXES.items()
        for codes in [{code for code in list_updrs_items() if code.startswith(prefix)}]
        if 2 * len(codes.intersection(names)) > len(codes)
    }
    totals = itemized | ({"tremor", "pigd"} if "updrs3" in itemized else set())
    if "updrs3" in itemized or "updrs3" in names:
        totals.add("updrs_total")
    return reasons | {name: "Total of other items" for name in names if name in totals}


def _standardize_name(name: str) -> str:
    standard_name = identify_column(name)
    return (
        str(standard_name) if is_clinical_measure(standard_name) else normalize_name(name) or name
    )
