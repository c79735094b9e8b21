"""Identify the score or MDS-UPDRS item, and the medication state, that a header names."""

import re

from nigra.tables.columns.updrs_items import MAX_RATING, list_updrs_items
from nigra.tables.columns.vocabulary import (
    get_column_definitions,
    is_header,
    split_words,
)
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table
from nigra.tables.visits.item_names import (
    ON_SUFFIX,
    is_clinical_measure,
    is_motor_exam,
)


def identify_measures(table: Table) -> dict[str, str]:
    """Return the standard measure of each column, or "". Preferred spellings come first."""
    names = {
        column: identify_measure(table, column)
        for column in table.columns
        if column and column != table.key
    }
    is_original_updrs = any(is_header("original_updrs_item", column) for column in names)
    for column, name in names.items():
        if name and not table.settings.get_mapped_name(column):
            # The original UPDRS has other items under the numbers of the MDS-UPDRS.
            is_original_item = is_original_updrs and split_words(column)[0] == "updrs"
            if is_original_item if name in list_updrs_items() else _is_numbered_item(table, column):
                names[column] = ""
    ranks = {
        column: rank
        for name in set(names.values()) - {""}
        for rank, column in enumerate(
            table.settings.find_columns([c for c in names if names[c] == name], name)
        )
    }
    # Of a score on both versions of the UPDRS, that of the MDS-UPDRS is used.
    columns = sorted(
        names,
        key=lambda column: (
            not table.settings.get_mapped_name(column),
            not (names[column] and normalize_name(column).startswith("mds")),
            ranks.get(column, 0),
        ),
    )
    return {column: names[column] for column in columns}


def _is_numbered_item(table: Table, column: str) -> bool:
    """Whether `column`, such as updrs_1 or gds_15, is one in a series of items, and no total."""
    match = re.fullmatch(r"(\D+)\d+", normalize_name(column))
    if not (match and table.has_column(f"{match[1]}5") and table.has_column(f"{match[1]}6")):
        return False
    # The original UPDRS has six parts.
    return table.has_column(f"{match[1]}7") or not (
        table.read_numbers(column, strict=False).between(MAX_RATING + 1, 98).any()
    )


def identify_measure(table: Table, label: str) -> str:
    name = table.settings.identify_column(label) or ""
    is_status = get_column_definitions().get(name, {}).get("status")
    return name if is_clinical_measure(name) or is_status or name == "putamen_ratio" else ""


def identify_header_state(label: str, name: str) -> str:
    if name.endswith(ON_SUFFIX):
        return "on"
    words = split_words(label) if name and is_motor_exam(name) else []
    suffix = normalize_name(label).removeprefix(name.casefold())
    if words and ("off" in words or suffix.endswith("off")):
        return "off"
    return "on" if words and name.startswith("NP") and ("on" in words or suffix == "on") else ""
