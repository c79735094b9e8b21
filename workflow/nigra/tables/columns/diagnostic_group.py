"""Determine each participant's diagnostic group. Ambiguous labels or columns raise InputError."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from nigra.exceptions import InputError
from nigra.tables.columns.metadata import MAX_LEVELS
from nigra.tables.columns.vocabulary import (
    CONTROL,
    PATIENT,
    identify_group,
    identify_subgroup,
    is_header,
    is_label,
    is_missing_label,
    is_possible_group_column,
    is_third_party_column,
    normalize_label,
    split_words,
)
from nigra.tables.settings import normalize_code
from nigra.tables.table import Table

# Under an unknown header, this fraction of the rows must have a patient's or a control's label.
_MIN_LABELED_FRACTION = 0.1
_OTHER_CATEGORIES = {"group", "site", "rater", "item", "value", "visit"}


@dataclass(frozen=True)
class GroupColumn:
    """The `labels` of the column `name`, by row. Labels from identifiers have the key's name."""

    table: Table
    name: str
    labels: pd.Series

    @cached_property
    def meanings(self) -> dict[str, str | None]:
        """The group of each label, the most frequent first; None where it is unknown."""
        settings = self.table.settings
        declared = [*settings.get_codes(self._codes_key).values(), *settings.extra_groups]
        declared_labels = {normalize_label(label) for label in declared}
        return {
            label: identify_group(label)
            or (normalize_label(label) if normalize_label(label) in declared_labels else None)
            for label in self.labels.value_counts()
            .sort_index()
            .sort_values(ascending=False, kind="stable")
            .index
        }

    @property
    def groups(self) -> pd.Series:
        """Each row's group."""
        return self.labels.map(self.meanings).astype("str")

    @property
    def subgroups(self) -> pd.Series:
        """Each row's subgroup of the patients, where its label names one."""
        subgroups = {label: identify_subgroup(label) for label in self.meanings}
        return self.labels.map(subgroups).astype("str")

    @property
    def is_resolved(self) -> bool:
        """Whether every label maps to a group."""
        return None not in self.meanings.values()

    @property
    def has_standard_labels(self) -> bool:
        """Whether any label means patient or control."""
        return not {PATIENT, CONTROL}.isdisjoint(self.meanings.values())

    @property
    def _codes_key(self) -> str:
        return "group" if self.name == self.table.key else self.name

    def build_error(self) -> InputError:
        """Return the error for unknown labels, with a proposed meaning for each."""
        unknown_labels = [label for label, group in self.meanings.items() if group is None]
        proposal = dict.fromkeys(sorted(unknown_labels), "other")
        if not self.has_standard_labels:
            for label in unknown_labels:
                code = normalize_code(label)
                if code in (1, "true", "p"):
                    proposal[label] = PATIENT
                elif code in (0, "false", "c") or (code == 2 and len(unknown_labels) == 2):
                    proposal[label] = CONTROL
        if PATIENT not in [*proposal.values(), *self.meanings.values()]:
            proposal[unknown_labels[0]] = PATIENT
        settings, row = self.table.settings, self.labels.index[self.labels.isin(unknown_labels)][0]
        recognized_text = "".join(
            f" {label!r} is read as {g}." for label, g in self.meanings.items() if g
        )
        is_identifier = self.name == self.table.key
        message = (
            f"{self.table.describe_cell(self.name, row)} "
            + ("suggests a group that is not known" if is_identifier else "is not a known group")
            + f".{recognized_text} State what each label means: pd, control, or another name for "
            "a group that is neither. The meanings below are only a template; correct them, and "
            "add them to the configuration file:"
            f"{settings.format_yaml('codes', {self._codes_key: proposal})}"
        )
        if not is_identifier:
            message += (
                "If the column does not hold diagnostic groups, add this instead (or list it "
                "in data.feature_columns, to keep it as a feature or covariate):"
                f"{settings.format_yaml('ignored_columns', [settings.qualify_column(self.name)])}"
            )
        return InputError(message.rstrip())


def find_group_columns(
    tables: Sequence[Table], listed_groups: pd.Series | None = None
) -> list[GroupColumn]:
    """Return the group column of each of `tables` that has one. All describe one cohort.

    `listed_groups` are the groups in the participants table, which are all pd if it has no group
    column, and NaN for unlisted participants. A column with unknown labels raises InputError,
    unless another table states the groups. As a last resort, identifiers such as HC01 are read.
    """
    columns = [column for table in tables if (column := _select_column(table))]
    resolved = [column for column in columns if column.is_resolved]
    if any((column.groups.dropna() != PATIENT).any() for column in resolved) or (
        listed_groups is not None
        and listed_groups.notna().all()
        and (listed_groups != PATIENT).any()
    ):
        return resolved
    if not columns and listed_groups is None and tables:
        if headers := tables[0].settings.get_mapped_columns("group"):
            raise InputError(
                f"{tables[0].source} has no column {headers[0]} with values, which "
                "data.columns.group names. Correct the setting, or add the column."
            )
        columns = [column for table in tables if (column := _read_identifier_labels(table))]
        # An empty group column makes everyone's group unknown, not everyone a patient.
        named = (
            _read_column(table, name) for table in tables if (name := table.find_column("group"))
        )
        columns = columns or [column for column in named if not column.meanings]
    for column in columns:
        if not column.is_resolved:
            raise column.build_error()
    return columns


def describe_groups(column: GroupColumn | None) -> str:
    """Return a note on the source of the groups, `column`. It omits labels, which may be typos."""
    if column is None:
        return "The table has no group column, so every participant is treated as a patient."
    if column.name == column.table.key:
        return "The table has no group column, so the groups are inferred from its identifiers."
    return f"The groups are read from the column {column.name}."


def merge_groups(
    column: GroupColumn, identifiers: pd.Series, listed_groups: pd.Series
) -> pd.Series:
    """Return `listed_groups`, by participant, completed from `column`. A conflict is an error.

    `identifiers` has the participant of each row. If everyone listed is pd, that is a default,
    which the column overrides.
    """
    groups = column.groups.groupby(identifiers).first()
    row_groups = column.groups.dropna()
    identifiers = identifiers[row_groups.index]
    is_default = (listed_groups.dropna() == PATIENT).all()
    references = [(groups, "this participant's earlier rows. Use one group per participant")]
    if not is_default:
        references.append(
            (listed_groups, "data.participants or another table. Correct one of the two")
        )
    for reference, problem in references:
        expected = identifiers.map(reference).astype("str")
        if len(rows := row_groups.index[expected.notna() & (expected != row_groups)]):
            raise column.table.build_cell_error(column.name, rows[0], f"differs from {problem}")
    merged = groups.reindex(listed_groups.index)
    if not is_default:
        return merged.fillna(listed_groups)
    # The default applies neither to an empty cell, nor beside a column that has several groups.
    keeps_default = ~merged.index.isin(groups.index) & (groups.nunique() < 2)
    return merged.fillna(listed_groups[keeps_default])


def _select_column(table: Table) -> GroupColumn | None:
    """Prefer a column with recognized labels, and check it against the others."""
    named_columns = [
        _read_column(table, name) for name in table.settings.find_columns(table.columns, "group")
    ]
    named_columns = [column for column in named_columns if column.meanings]
    if named_columns and table.settings.get_mapped_name(named_columns[0].name):
        return named_columns[0]
    named_columns = [column for column in named_columns if not _is_continuous(column)]
    possible_columns, labeled_columns = [], []
    for column in _read_categorical_columns(table):
        if is_possible_group_column(column.name, len(column.meanings)):
            if not _is_other_status(column):
                possible_columns.append(column)
        elif _has_specific_labels(column):
            labeled_columns.append(column)
    candidates = [*named_columns, *possible_columns]
    recognized = [column for column in candidates if column.has_standard_labels]
    if not recognized:
        resolved = (column for column in [*named_columns, *labeled_columns] if column.is_resolved)
        return next(resolved, next(iter([*candidates, *labeled_columns]), None))
    selected = recognized[0]
    comparison_columns = [
        column for column in recognized[1:] if PATIENT in column.meanings.values()
    ]
    comparison_columns += [c for c in named_columns if c.is_resolved and not c.has_standard_labels]
    for other in comparison_columns if selected.is_resolved else ():
        differs = (selected.groups == PATIENT) != (other.groups == PATIENT)
        if len(rows := table.index[differs & selected.labels.notna() & other.labels.notna()]):
            raise InputError(
                f"{table.describe_cell(selected.name, rows[0])} and {other.labels[rows[0]]!r} in "
                f"column {other.name} disagree on whether this is a patient. Name the column that "
                "holds the groups in the configuration file, for example:"
                f"{table.settings.format_yaml('columns', {'group': [other.name]})}".rstrip()
            )
    return selected


def _read_column(table: Table, name: str) -> GroupColumn:
    labels = table.read_text(name, lambda cell: None if is_missing_label(cell) else cell)
    return GroupColumn(table, name, labels)


def _is_other_status(column: GroupColumn) -> bool:
    """Whether a column such as `status` describes follow-up, a sample or the like."""
    if all(is_label("not_group", label) for label in column.meanings):
        return True
    return (
        split_words(column.name) == ["status"]
        and not column.has_standard_labels
        and any(is_header("survival_time", header) for header in column.table.columns)
    )


def _is_continuous(column: GroupColumn) -> bool:
    """Whether a column such as `dx` is a measurement."""
    numbers = column.table.read_numbers(column.name, strict=False)
    return numbers.nunique() > MAX_LEVELS or bool((numbers.dropna() % 1).any())


def _read_categorical_columns(table: Table) -> Iterator[GroupColumn]:
    """Yield the other columns whose header or labels could be those of groups."""
    settings = table.settings
    for name in table.get_unique_columns():
        if (
            name == table.key
            or not (is_possible_group_column(name, 2) or table.may_have_words(name))
            or settings.identify_column(name) in _OTHER_CATEGORIES
            or settings.get_mapped_name(name)
            or settings.is_ignored(name)
            or settings.is_feature(name)
            or is_third_party_column(name)
        ):
            continue
        # Twice the limit leaves room for missing-value markers and variant spellings.
        levels = table.get_levels(name, 2 * MAX_LEVELS)
        if levels and (is_possible_group_column(name, 2) or any(map(identify_group, levels))):
            yield _read_column(table, name)


def _has_specific_labels(column: GroupColumn) -> bool:
    """Whether the labels alone show that `column` distinguishes patients from others."""
    specific = [
        label
        for label, group in column.meanings.items()
        if group in (PATIENT, CONTROL) and not is_label("nonspecific", label)
    ]
    return (
        len(set(column.meanings.values())) > 1
        and column.labels.isin(specific).sum() >= _MIN_LABELED_FRACTION * column.labels.count()
    )


def _read_identifier_labels(table: Table) -> GroupColumn | None:
    """Return the letters in which the identifiers differ, if some mean control, as in sub-hc1."""
    identifiers = table.read_identifiers()
    words = {
        identifier: [word for word in split_words(identifier) if word.isalpha()]
        for identifier in identifiers.dropna().unique()
    }
    if not words:
        return None
    common_words = set.intersection(*map(set, words.values()))
    labels = {
        identifier: " ".join(word for word in parts if word not in common_words) or "no letters"
        for identifier, parts in words.items()
    }
    distinct = set(labels.values())
    if len(distinct) > MAX_LEVELS or not any(
        identify_group(label) == CONTROL
        and (PATIENT in distinct or not is_label("nonspecific", label))
        for label in distinct
    ):
        return None
    codes = table.settings.get_codes("group")
    recoded = {
        key: codes.get(normalize_code(label), label) or None for key, label in labels.items()
    }
    return GroupColumn(table, table.key, identifiers.map(recoded).astype("str"))
