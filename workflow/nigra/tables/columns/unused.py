"""The list of the columns that a step did not use."""

from collections.abc import Collection, Iterable, Mapping
from typing import TypedDict

import pandas as pd

from nigra.tables.columns.metadata import IGNORED
from nigra.tables.columns.vocabulary import match_metadata_rules
from nigra.tables.table import Table

_MAX_LISTED_COLUMNS = 20


class UnusedColumn(TypedDict):
    """`table` is the setting that names the file, since a file name may identify someone."""

    table: str
    column: str
    reason: str


def list_unused_columns(
    table: Table,
    setting: str,
    used: Collection[str | None],
    reasons: Mapping[str, str] | None = None,
) -> list[UnusedColumn]:
    """List every column of `table` but the key and `used`. `reasons` overrides the default ones."""
    settings, unused = table.settings, []
    used_names = {settings.identify_column(column): column for column in used if column}
    for position, column in enumerate(table.columns):
        if column == table.key or column in used:
            continue
        name = settings.identify_column(column)
        if not column:
            if table.headers[position] or table.is_blank(position):
                continue
            column, reason = f"(column {position + 1})", "no header"
        elif reasons and column in reasons:
            reason = reasons[column]
        elif settings.is_ignored(column):
            reason = IGNORED
        elif name and name in used_names:
            reason = f"{used_names[name]} is used as {name}"
        elif name:
            reason = f"{name} is not read from this table"
        else:
            reason = next((kind for kind, _ in match_metadata_rules(column)), "name not recognised")
        unused.append(UnusedColumn(table=setting, column=column, reason=reason))
    return unused


def tabulate_unused_columns(unused: Iterable[UnusedColumn]) -> pd.DataFrame:
    """Return `unused` as the content of an unused_columns.tsv file."""
    return pd.DataFrame(list(unused), columns=["table", "column", "reason"])


def describe_unused_columns(unused: Iterable[UnusedColumn]) -> list[str]:
    """Return one log message for each table in `unused`."""
    by_table = tabulate_unused_columns(unused).groupby("table", sort=False)["column"]
    return [
        f"Unused columns of {table}: {', '.join(columns[:_MAX_LISTED_COLUMNS])}"
        + (f", ... ({len(columns)} in total)." if len(columns) > _MAX_LISTED_COLUMNS else ".")
        for table, columns in by_table
    ]
