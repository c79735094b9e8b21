"""REDCap exports: labelled headers, record identifiers, arms, instruments and checkboxes."""

from collections import Counter

import pandas as pd

from nigra.resources import load_yaml
from nigra.tables.parsing.text import normalize_name
from nigra.tables.parsing.visit_labels import ARM_SUFFIX
from nigra.tables.table import Table, convert_to_text
from nigra.tables.visits.dictionary import DataDictionary
from nigra.tables.visits.item_names import CHECKBOX_OPTION

EVENT, INSTRUMENT, INSTANCE = (
    "redcap_event_name",
    "redcap_repeat_instrument",
    "redcap_repeat_instance",
)
ARM = "redcap_arm"
# The columns that REDCap adds, by their header in a labelled export.
SYSTEM_COLUMNS = {
    "Event Name": EVENT,
    "Repeat Instrument": INSTRUMENT,
    "Repeat Instance": INSTANCE,
    "Data Access Group": "redcap_data_access_group",
    "Survey Identifier": "redcap_survey_identifier",
}
_STATUS_LABEL, _STATUS_SUFFIX = "Complete?", "_complete"


def is_redcap_export(table: Table) -> bool:
    """Whether `table`, after `restore_field_names`, has REDCap's event or repeat columns."""
    return table.has_column(EVENT) or table.has_column(INSTANCE)


def mask_missing_codes(table: Table) -> Table:
    """Return the REDCap export `table` without its missing data codes, such as NASK."""
    codes = "|".join(load_yaml("labels.yaml")["redcap_missing_codes"])
    return table.mask_cells(rf"^({codes})$|^[A-Z][a-z ,]+ \(({codes})\)$")


def restore_field_names(table: Table, dictionary: DataDictionary) -> Table:
    """Return `table` with the column names of a raw export, if it is a labelled one.

    A label that `dictionary` lacks stays the name, with a number appended if it repeats.
    """
    system_names = {normalize_name(label): name for label, name in SYSTEM_COLUMNS.items()}
    fields = _list_export_fields(dictionary) if dictionary.is_redcap else []
    headers = set(map(normalize_name, table.columns))
    label_count = sum(label in headers for _, label in fields)
    has_field_labels = label_count > sum(normalize_name(name) in headers for name, _ in fields)
    has_system_labels = _STATUS_LABEL in table.columns or set(SYSTEM_COLUMNS) & set(table.columns)
    if not (has_field_labels or has_system_labels):
        return table
    names, counts, position = [], Counter[str](), 0
    for header in table.columns:
        key = normalize_name(header)
        # Labels repeat between instruments, but the export keeps the order of the fields.
        indices = [index for index, (_, label) in enumerate(fields) if key and label == key]
        index = next((index for index in indices if index >= position), None)
        counts[key] += 1
        if key in system_names:
            names.append(system_names[key])
        elif header == _STATUS_LABEL:
            names.append(f"form_{counts[key]}{_STATUS_SUFFIX}")
        elif has_field_labels and index is not None:
            names.append(fields[index][0])
            position = index + 1
        else:
            names.append(f"{header} #{counts[key]}" if header and counts[key] > 1 else header)
    # A label that data.columns names must keep its meaning.
    return table.rename_columns(
        [
            header
            if table.settings.get_mapped_name(header) and counts[normalize_name(header)] == 1
            else name
            for header, name in zip(table.columns, names, strict=True)
        ]
    )


def select_record_key(table: Table) -> Table:
    """Return the REDCap export `table` with an identifier in every row.

    The first column has the record of every row. Another identifier is often in one row only: if
    data.columns names it, it is copied to the record's other rows; otherwise the record is used.
    """
    first_column = table.columns[0]
    is_system_key = table.key in SYSTEM_COLUMNS.values()
    if first_column in SYSTEM_COLUMNS.values() or not (table.keys.hasnans or is_system_key):
        return table
    if is_system_key or not table.settings.get_mapped_name(table.key):
        return table.with_key(first_column)
    filled = table.with_settings(table.settings)
    by_record = convert_to_text(table.keys).groupby(table.read_text(first_column))
    filled.keys = by_record.transform("first").astype("str").astype("category")
    return filled


def add_arm_column(table: Table) -> Table:
    """Return `table` with the column redcap_arm, if its event names state several arms.

    It holds the arm's name in a labelled export, and otherwise its number.
    """

    def extract_arm(event: str) -> str:
        match = ARM_SUFFIX.search(event.strip())
        return (match[3] or match[1] or match[2]) if match else ""

    arms = set(map(extract_arm, table.read_labels(EVENT).cat.categories)) - {""}
    if len(arms) < 2 or table.has_column(ARM):
        return table
    return table.with_derived_column(ARM, EVENT, extract_arm)


def list_instruments(table: Table) -> list[list[str]]:
    """Return the columns of each instrument of `table`. Each ends with its status column."""
    instruments: list[list[str]] = [[]]
    for column in table.get_unique_columns():
        if column != table.key and not column.startswith("redcap_"):
            instruments[-1].append(column)
            if column.endswith(_STATUS_SUFFIX):
                instruments.append([])
    return instruments[:-1]


def find_unanswered_checkboxes(table: Table) -> dict[str, pd.Series]:
    """Return, for each checkbox option, a mask of the rows in which its instrument is empty.

    REDCap exports 0 for the options of an instrument that nobody opened.
    """
    masks: dict[str, pd.Series] = {}
    for *columns, status in list_instruments(table):
        if not (options := list(filter(CHECKBOX_OPTION.fullmatch, columns))):
            continue
        is_answered = (
            table.read_text(status).str.casefold().isin(["1", "2", "unverified", "complete"])
        )
        for column in columns:
            cells = table.read_text(column).str.casefold()
            is_default = cells.isin(["0", "0.0", "unchecked"] if column in options else [])
            is_answered |= cells.notna() & ~is_default & (cells != "[not completed]")
        masks |= dict.fromkeys(options, ~is_answered)
    return masks


def _list_export_fields(dictionary: DataDictionary) -> list[tuple[str, str]]:
    """Return the raw name and the normalized label of each column that the fields export."""
    pairs = []
    for entry in dictionary.fields:
        if entry.is_checkbox:
            pairs += [
                (
                    f"{entry.name}___{code.casefold().replace('-', '_')}",
                    f"{entry.label} choice {text}",
                )
                for code, text in entry.choices.items()
            ]
        else:
            pairs.append((entry.name, entry.label))
    return [(name, normalize_name(label)) for name, label in pairs]
