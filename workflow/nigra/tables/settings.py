"""The settings under `data` that say what the columns and values of users' tables mean."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import yaml

from nigra.tables.columns.vocabulary import (
    get_column_aliases,
    get_column_definitions,
    identify_column,
    rank_column,
)
from nigra.tables.parsing.text import normalize_name

type Code = str | float
type CodeList = Sequence[Code] | Mapping[str, Sequence[Code]]

# YAML reads an unquoted yes, no, on or off as a boolean.
_BOOLEAN_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?(e[+-]?\d+)?")
_TIME_COLUMNS = ["month", "years", "weeks", "days"]
# A list of missing codes does not apply to the columns that identify a row.
_ROW_KEYS = {"participant", "record", "sample", "species", "visit", "item", *_TIME_COLUMNS}


def normalize_code(code: object) -> float | str:
    """Return one representation of `code` for 1, 1.0 and "1,0", and for text in any letter case."""
    return _normalize_text_code(str(code))


@lru_cache(maxsize=1024)
def _normalize_text_code(code: str) -> float | str:
    text = " ".join(code.casefold().replace("\u2212", "-").split())
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return _BOOLEAN_WORDS.get(text, text)


@dataclass(frozen=True)
class TableSettings:
    """The fields are documented in config/config.yaml, under `data`.

    `extra_groups` are the labels in fusion.groups, which therefore count as known.
    `dictionary` is the path in data.dictionary. Only the clinical tables are read with it.
    `file_name` is that of the table being read, for entries of the form "participants.csv:cohort".
    """

    columns: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    codes: Mapping[str, Mapping[str, Code | None]] = field(default_factory=dict)
    missing_codes: CodeList = ()
    valid_values: CodeList = ()
    ignored_columns: Sequence[str] = ()
    feature_columns: Sequence[str] = ()
    extra_groups: Sequence[str] = ()
    dictionary: str | None = None
    file_name: str = ""

    def with_features(self, columns: Iterable[str]) -> TableSettings:
        """Return these settings with a saved model's `columns` added to `feature_columns`."""
        return replace(self, feature_columns=[*self.feature_columns, *columns])

    def get_mapped_columns(self, name: str) -> list[str]:
        """Return the headers that data.columns gives for the standard name `name`."""
        headers = self.columns.get(name, [])
        return [headers] if isinstance(headers, str) else list(headers)

    def get_mapped_name(self, column: str) -> str | None:
        """Return the standard name that data.columns gives to the header `column`."""
        return self._mapped_names.get(normalize_name(column))

    def get_key_names(self, *names: str, include_fallbacks: bool = False) -> list[str]:
        """Return the headers by which `read_table` may locate these standard columns."""
        headers = [header for name in names for header in self.get_mapped_columns(name)]
        headers += [a for name in names for a in get_column_aliases(name, include_fallbacks)]
        return [header for header in headers if self.identify_column(header) in names]

    def get_participant_key_lists(self) -> tuple[list[str], list[str]]:
        """Return the specific headers of a participant column, then those plus the generic ones."""
        return (
            self.get_key_names("participant"),
            self.get_key_names("participant", "record", include_fallbacks=True),
        )

    def is_ignored(self, column: str) -> bool:
        """Whether data.ignored_columns lists `column`."""
        return self._is_listed(self._normalized_ignored, column)

    def qualify_column(self, column: str) -> str:
        """Return the entry that names `column` in this file only."""
        return f"{self.file_name}:{column}"

    def is_feature(self, column: str) -> bool:
        """Whether data.feature_columns lists `column`."""
        return self._is_listed(self._normalized_features, column)

    def identify_column(self, column: str) -> str | None:
        """Return the standard name that the header `column` means under these settings."""
        if self.is_ignored(column):
            return None
        if name := self.get_mapped_name(column):
            return name
        name = identify_column(column)
        if name and self.is_feature(column):
            is_metadata = name == "group" or "metadata" in get_column_definitions()[name]
            return None if is_metadata else name
        return name

    def find_columns(self, columns: Iterable[str], name: str) -> list[str]:
        """Return those of `columns` that mean the standard name `name`, the preferred first."""
        return sorted(
            (column for column in columns if self.identify_column(column) == name),
            key=lambda column: (
                not self.get_mapped_name(column),
                rank_column(column, name),
                column,
            ),
        )

    def get_codes(self, column: str) -> dict[float | str, str]:
        """Return the replacement of each normalized cell of `column`; "" means missing."""
        if not (self.missing_codes or self.codes):
            return {}
        codes = dict.fromkeys(
            map(normalize_code, self._select_codes(self.missing_codes, column)), ""
        )
        if (
            isinstance(self.missing_codes, Sequence)
            and codes
            and self.identify_column(column) in _ROW_KEYS
        ):
            codes = {}
        for meanings in self._select_entries(self.codes, column):
            codes |= {
                normalize_code(code): "" if meaning is None else str(meaning)
                for code, meaning in meanings.items()
            }
        return codes

    def get_valid_values(self, column: str) -> list[float]:
        """Return the numbers that data.valid_values declares real in `column`."""
        codes = map(normalize_code, self._select_codes(self.valid_values, column))
        return [code for code in codes if isinstance(code, float)]

    def has_column_codes(self, column: str) -> bool:
        """Whether data.codes or data.missing_codes has an entry for `column` by name."""
        return any(
            isinstance(setting, Mapping) and self._select_entries(setting, column)
            for setting in (self.codes, self.missing_codes)
        )

    def format_yaml(self, setting: str, addition: Any) -> str:
        """Return data.`setting` with `addition` merged into its current value, as a YAML block."""
        current = getattr(self, setting)
        if current and isinstance(current, Sequence) and isinstance(addition, Mapping):
            if setting == "missing_codes":
                # In the list for all columns, a code such as 9 would erase valid scores.
                by_column = {column: dict.fromkeys(codes) for column, codes in addition.items()}
                return self.format_yaml("codes", by_column)
            addition = [code for codes in addition.values() for code in codes]
        content = {"data": {setting: merge_values(current, addition) if current else addition}}
        text = yaml.safe_dump(content, default_flow_style=None, allow_unicode=True, sort_keys=False)
        return f"\n\n{text}\n"

    @cached_property
    def _normalized_features(self) -> set[str]:
        return set(map(normalize_name, self.feature_columns))

    @cached_property
    def _normalized_ignored(self) -> set[str]:
        return set(map(normalize_name, self.ignored_columns))

    @cached_property
    def _mapped_names(self) -> dict[str, str]:
        """The first standard name of each normalized header in `columns`."""
        return {
            normalize_name(header): name
            for name in reversed(list(self.columns))
            for header in self.get_mapped_columns(name)
        }

    def _is_listed(self, names: set[str], column: str) -> bool:
        return bool(names) and (
            normalize_name(column) in names or normalize_name(self.qualify_column(column)) in names
        )

    def _select_entries[T](self, by_column: Mapping[str, T], column: str) -> list[T]:
        """The entries under the column's standard name, then those under its own header."""
        if not by_column:
            return []
        names = dict.fromkeys(
            [normalize_name(self.identify_column(column) or column), normalize_name(column)]
        )
        return [
            entry
            for name in names
            for key, entry in by_column.items()
            if normalize_name(key) == name
        ]

    def _select_codes(self, setting: CodeList, column: str) -> Sequence[Code]:
        if isinstance(setting, Mapping):
            return [code for codes in self._select_entries(setting, column) for code in codes]
        return setting


DEFAULT_SETTINGS = TableSettings()


def merge_values(current: Any, addition: Any) -> Any:
    """Merge mappings recursively, and take the union of lists. Otherwise `addition` wins."""
    if isinstance(current, Mapping) and isinstance(addition, Mapping):
        return dict(current) | {k: merge_values(current.get(k), v) for k, v in addition.items()}
    if isinstance(current, list | tuple) and isinstance(addition, list):
        return list(dict.fromkeys([*current, *addition]))
    return addition
