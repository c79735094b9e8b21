"""Data dictionaries: REDCap's table of fields, and BIDS JSON sidecars."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nigra.exceptions import InputError
from nigra.tables.columns.vocabulary import (
    get_column_definitions,
    get_sex_labels,
    identify_column,
    identify_group,
    identify_state,
)
from nigra.tables.parsing.text import normalize_name
from nigra.tables.reader import read_table
from nigra.tables.settings import normalize_code
from nigra.tables.source import Source
from nigra.tables.table import Table

# The headers of a downloaded dictionary, and those of REDCap's API.
_NAME_HEADERS = ["Variable / Field Name", "field_name"]
TYPE_HEADER = "Field Type"
_HEADERS = {
    "type": [TYPE_HEADER],
    "label": ["Field Label"],
    "choices": ["Choices, Calculations, OR Slider Labels", "select_choices_or_calculations"],
    "validation": ["Text Validation Type OR Show Slider Number"],
    "identifier": ["Identifier"],
}
_CHOICE_TYPES = {"radio", "dropdown", "checkbox"}
_FREE_TEXT_TYPES = {"notes", "file", "descriptive"}
_CONTACT_VALIDATION = re.compile(r"phone|email|zip|postal|mrn|ssn")
# A rating scale has no such choice.
_OTHER_CHOICE = re.compile(r"(?i)\s*others?\s*([,:(].*)?")
_MARKUP = re.compile(r"<[^<>]*>")
_SIDECAR_KEYS = {"Description", "Levels", "LongName", "Units"}
# A label such as "Month" or "Tremor" is as often one question of an instrument.
_LABELED_NAMES = {"group", "sex", "state", "education", "site", "hoehn_yahr", "schwab_england"}
_LABELED_NUMERIC_NAMES = {"age", "onset_age", "diagnosis_age", "duration", "putamen_ratio"}


@dataclass(frozen=True)
class Field:
    """One variable of a dictionary.

    `choices` has the label of each code. `exclusion` is the reason for which the field must not
    become an item, and otherwise empty.
    """

    name: str
    label: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)
    is_checkbox: bool = False
    is_date: bool = False
    exclusion: str = ""


@dataclass(frozen=True)
class DataDictionary:
    """The `fields` in their order. In REDCap's, `is_redcap`, the first identifies the record."""

    fields: Sequence[Field] = ()
    is_redcap: bool = False

    def find_field(self, column: str) -> Field | None:
        """Return the field of `column`, which may be a checkbox option such as meds___2."""
        names = {normalize_name(column), normalize_name(column.partition("___")[0])}
        return next((entry for entry in self.fields if normalize_name(entry.name) in names), None)


def read_dictionary(path: Path | str) -> DataDictionary:
    """Read the REDCap dictionary or BIDS sidecar at `path`. Raises InputError for other files."""
    source = Source(Path(path))
    if source.path.suffix.lower() == ".json":
        return _read_sidecar(source)
    table = read_table(source, _NAME_HEADERS)
    if not table.has_column(TYPE_HEADER):
        raise InputError(
            f"{source} has no column Field Type. data.dictionary needs a REDCap data dictionary as "
            "downloaded, or a BIDS JSON sidecar."
        )
    columns = [
        table.read_text(table.choose_column(*names)).fillna("") for names in _HEADERS.values()
    ]
    rows = zip(table.read_identifiers().fillna(""), *columns, strict=True)
    return DataDictionary([_build_redcap_field(*row) for row in rows if row[0]], is_redcap=True)


def is_dictionary(path: Path | str) -> bool:
    """Whether the file at `path` is, or as a workbook contains, a data dictionary."""
    try:
        return bool(read_dictionary(path).fields)
    except InputError:
        return False


def apply_dictionary(table: Table, dictionary: DataDictionary) -> Table:
    """Return `table` with the choices of `dictionary` as value labels.

    A column whose name is not recognized takes the standard name that its label means, if any.
    """
    fields = {
        column: entry
        for column in table.get_unique_columns()
        if column != table.key
        and (entry := dictionary.find_field(column))
        and not entry.is_checkbox
    }
    labels = {
        column: {code: label for code, label in entry.choices.items() if not _is_readable(code)}
        for column, entry in fields.items()
    }
    settings, mapped_columns = table.settings, dict(table.settings.columns)
    for column, entry in fields.items():
        if settings.identify_column(column) or not (name := _identify_label(entry)):
            continue
        if not (table.find_column(name) or settings.is_feature(column)):
            headers = replace(settings, columns=mapped_columns).get_mapped_columns(name)
            mapped_columns[name] = [*headers, column]
    table = table.with_value_labels({column: entry for column, entry in labels.items() if entry})
    return table.with_settings(replace(settings, columns=mapped_columns))


def _is_readable(code: str) -> bool:
    """Whether a code such as HC or F has a known meaning, which its description may obscure."""
    is_known = identify_group(code) or identify_state(code) or code.casefold() in get_sex_labels()
    return isinstance(normalize_code(code), str) and bool(is_known)


def _identify_label(entry: Field) -> str | None:
    name = identify_column(entry.label) or ""
    definition = get_column_definitions().get(name, {})
    if definition.get("metadata") == "date":
        return name if entry.is_date else None
    is_numeric = definition.get("score") or name in _LABELED_NUMERIC_NAMES
    is_specific = name in _LABELED_NAMES or name.startswith("NP") or definition.get("status")
    return name if is_specific or (is_numeric and not entry.choices) else None


def _build_redcap_field(
    name: str, field_type: str, label: str, choices: str, validation: str, identifier: str
) -> Field:
    pairs = [choice.partition(",") for choice in choices.split("|") if field_type in _CHOICE_TYPES]
    exclusion = ""
    if identifier.casefold() in ("y", "yes", "1") or _CONTACT_VALIDATION.match(validation):
        exclusion = "identifier"
    elif field_type in _FREE_TEXT_TYPES:
        exclusion = "free text"
    elif field_type != "checkbox" and any(_OTHER_CHOICE.fullmatch(text) for *_, text in pairs):
        exclusion = "unordered categories"
    return Field(
        name,
        _MARKUP.sub("", label).strip(),
        {code.strip(): _MARKUP.sub("", text).strip() for code, _, text in pairs if text},
        is_checkbox=field_type == "checkbox",
        is_date=validation.startswith("date"),
        exclusion=exclusion,
    )


def _read_sidecar(source: Source) -> DataDictionary:
    try:
        content = json.loads(source.read_bytes())
    except ValueError as error:
        raise InputError(f"{source} is not valid JSON ({error}). Correct it.") from None
    if not isinstance(content, dict):
        raise InputError(f"{source} is no BIDS sidecar: it needs an object with a key per column.")
    entries = {
        name: entry
        for name, entry in content.items()
        if isinstance(entry, dict) and _SIDECAR_KEYS & entry.keys()
    }
    return DataDictionary(
        [
            Field(name, str(entry.get("LongName", "")), _read_levels(entry.get("Levels")))
            for name, entry in entries.items()
        ]
    )


def _read_levels(levels: Any) -> dict[str, str]:
    """A level is described by a string, or by an object with a Description."""
    return {
        code: str(level.get("Description", code) if isinstance(level, dict) else level)
        for code, level in (levels.items() if isinstance(levels, dict) else ())
    }
