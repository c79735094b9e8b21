"""The meaning of a column name or a label, in every kind of user table.

The names are data, in resources/columns.yaml and resources/labels.yaml.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from nigra.resources import load_yaml
from nigra.tables.columns.updrs_items import MAX_RATING, identify_updrs_item, list_updrs_items
from nigra.tables.parsing.numbers import is_missing
from nigra.tables.parsing.text import normalize_name

PATIENT, CONTROL = "pd", "control"
_WORD = re.compile(r"\d+|[^\W\d_]+")
_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ANNOTATION = re.compile(r"[(\[][^()\[\]]*[)\]]")
_UNNAMED_GROUP = re.compile(r"(?<!\\)\((?!\?)")
_ANNOTATED_COLUMNS = {"group", "sex", "race", "site", "handedness", "family_history", "state"}
# Longer text is not a label, and would be slow to match.
_MAX_LABEL_LENGTH = 60


@cache
def get_column_definitions() -> dict[str, dict[str, Any]]:
    """Return the definition of each standard column and MDS-UPDRS item, by its standard name."""
    items = {code: {"maximum": MAX_RATING} for code in list_updrs_items()}
    return load_yaml("columns.yaml")["columns"] | items


def get_column_aliases(name: str, include_fallbacks: bool = False) -> list[str]:
    """Return the standard name `name` and its literal aliases, in order of preference."""
    definition = get_column_definitions()[name]
    fallbacks = definition.get("fallback_aliases", []) if include_fallbacks else []
    return [name, *definition.get("aliases", []), *fallbacks]


def get_maximum(name: str | None) -> float | None:
    """Return the highest valid value of the standard column `name`, if its scale has one."""
    return get_column_definitions().get(name or "", {}).get("maximum")


def get_score_names() -> list[str]:
    """Return the standard names of the clinical scores."""
    return [name for name, entry in get_column_definitions().items() if entry.get("score")]


@cache
def identify_column(column: str) -> str | None:
    """Return the standard name that the header `column` means, or None."""
    column = unicodedata.normalize("NFKC", column)
    if match := _compile_column_pattern().fullmatch(normalize_name(column)):
        return match.lastgroup
    stem = _ANNOTATION.sub("", column)
    if stem != column and (match := _compile_column_pattern().fullmatch(normalize_name(stem))):
        # An annotation lists a category's codes, but may change a score's meaning or unit.
        annotation = " ".join(split_words(" ".join(_ANNOTATION.findall(column))))
        is_neutral = re.fullmatch(load_yaml("columns.yaml")["neutral_annotation"], annotation)
        if is_neutral or match.lastgroup in _ANNOTATED_COLUMNS:
            return match.lastgroup
    return identify_updrs_item(split_words(column))


def rank_column(column: str, name: str) -> int:
    """Return the preference of the header `column` as the standard column `name`; 0 is best."""
    aliases = [normalize_name(alias) for alias in get_column_aliases(name, include_fallbacks=True)]
    return (
        aliases.index(normalize_name(column)) if normalize_name(column) in aliases else len(aliases)
    )


def match_metadata_rules(column: str) -> Iterator[tuple[str, str | None]]:
    """Yield each kind of metadata that `column` may name, and the condition on its values."""
    if (name := identify_column(column)) == "group":
        yield "group", "levels"
    elif name and (kind := get_column_definitions()[name].get("metadata")):
        # MoCA has an item named date, and PID and SUBJ may abbreviate a measurement.
        yield kind, {"date": "large", "identifier": "integers"}.get(kind)
    for rule in _match_rules("metadata", column):
        yield rule["kind"], rule.get("values")


def is_identifier_column(column: str) -> bool:
    """Whether the header `column` may name an identifier of any kind."""
    return any(kind == "identifier" for kind, _ in match_metadata_rules(column))


def is_possible_group_column(column: str, level_count: int) -> bool:
    """Whether a name such as `status`, with `level_count` distinct values, suggests groups."""
    rules = _match_rules("possible_groups", column)
    return any(2 <= level_count <= rule["max_levels"] for rule in rules)


def is_third_party_column(column: str) -> bool:
    """Whether `column` is about a relative or an informant, as `father_diagnosis` is."""
    return is_header("other_person", column)


def is_header(kind: str, column: str) -> bool:
    """Whether the words of `column` match the pattern `kind` of resources/columns.yaml."""
    return bool(re.fullmatch(load_yaml("columns.yaml")[kind], " ".join(split_words(column))))


def split_words(text: str) -> list[str]:
    """Split `text` into lower-case words at punctuation, digits and changes of case."""
    return _WORD.findall(_CASE_BOUNDARY.sub(" ", text).casefold())


def identify_group(label: str) -> str | None:
    """Return pd, control or another known group's name for `label`; None if it is unknown."""
    normalized = _normalize_label_key(label)
    if is_label("patient", label) or _compile_subgroup_pattern().fullmatch(normalized):
        # "PD-" may mean without PD, whereas "PD-FOG-" is a subgroup.
        return None if is_label("patient", label) and label.endswith("-") else PATIENT
    if is_label("control", label):
        return CONTROL
    return normalize_label(label) if is_label("other", label) else None


def identify_subgroup(label: str) -> str | None:
    """Return the normalized `label` if it names a subgroup of the patients, such as PD-MCI."""
    is_subgroup = identify_group(label) == PATIENT and not is_label("patient", label)
    return normalize_label(label) if is_subgroup else None


def is_label(kind: str, label: str) -> bool:
    """Whether `label` matches the pattern `kind` of resources/labels.yaml."""
    return bool(re.fullmatch(load_yaml("labels.yaml")[kind], _normalize_label_key(label)))


def is_missing_label(label: str) -> bool:
    """Whether `label` is a missing-value marker, or a word such as unknown."""
    return is_missing(label) or is_label("missing", label)


def normalize_label(label: str) -> str:
    """Return `label` in lower case, without a final period."""
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def identify_state(label: str) -> str | None:
    """Return the medication state that `label` means: off, on, untreated or unknown; or None."""
    # The MDS-UPDRS form's labels are sentences that start with the state.
    key = _normalize_label_key(label) or normalize_name(label.partition(":")[0])[:_MAX_LABEL_LENGTH]
    patterns = load_yaml("labels.yaml")["state"]
    return next((state for state, pattern in patterns.items() if re.fullmatch(pattern, key)), None)


def get_sex_labels() -> dict[str, str | None]:
    """Return the sex that each label means; None for the labels that state no sex."""
    return load_yaml("labels.yaml")["sex"]


def _match_rules(section: str, column: str) -> list[dict[str, Any]]:
    """Return the rules in `section` of resources/columns.yaml whose pattern matches `column`."""
    forms = _get_word_forms(column)
    if not any(map(_compile_rule_union(section).fullmatch, forms)):
        return []
    return [
        rule
        for rule in load_yaml("columns.yaml")[section]
        if any(re.fullmatch(rule["pattern"], words) for words in forms)
    ]


@cache
def _compile_rule_union(section: str) -> re.Pattern[str]:
    rules = load_yaml("columns.yaml")[section]
    return re.compile("|".join(f"(?:{rule['pattern']})" for rule in rules))


@cache
def _get_word_forms(column: str) -> frozenset[str]:
    """The words of a header, with and without an annotation such as "(1=PD, 0=HC)"."""
    return frozenset(" ".join(split_words(text)) for text in {column, _ANNOTATION.sub(" ", column)})


def _normalize_label_key(label: str) -> str:
    decomposed = unicodedata.normalize("NFKD", label)
    normalized = "".join(filter(str.isalnum, decomposed.casefold()))
    return normalized if len(normalized) <= _MAX_LABEL_LENGTH else ""


@cache
def _compile_column_pattern() -> re.Pattern[str]:
    """One named group for each standard column."""
    alternatives = []
    for name, definition in load_yaml("columns.yaml")["columns"].items():
        forms = [
            normalize_name(alias) for alias in get_column_aliases(name, include_fallbacks=True)
        ]
        forms += [definition["pattern"]] if "pattern" in definition else []
        suffix = load_yaml("columns.yaml")["score_suffix"] if definition.get("score") else ""
        alternatives.append(f"(?P<{name}>({'|'.join(forms)}){suffix})")
    # Python's engine saves every open group at each alternative, so only the named ones capture.
    return re.compile(_UNNAMED_GROUP.sub("(?:", "|".join(alternatives)))


@cache
def _compile_subgroup_pattern() -> re.Pattern[str]:
    parts = load_yaml("labels.yaml")["patient_subgroup"]
    return re.compile("({prefix}){{0,3}}({name})({prefix}|{suffix}){{0,3}}".format_map(parts))
