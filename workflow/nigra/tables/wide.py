"""Read wide tables, which have one numeric column per feature."""

from collections.abc import Collection

import pandas as pd

from nigra.exceptions import InputError
from nigra.tables.columns.metadata import IGNORED, classify_metadata
from nigra.tables.parsing.numbers import AMBIGUOUS_NUMBER_PATTERN, mask_missing_marker
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table


def read_numeric_columns(
    table: Table, excluded_columns: Collection[str] = (), classify_content: bool = False
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Read the numeric features of `table`, skipping its key and `excluded_columns`.

    Returns the features as floats, indexed by row number, and the reason for excluding each other
    column. With `classify_content`, row counters and numeric dates are detected under any header.
    """
    excluded_names = set(map(normalize_name, excluded_columns))
    names = [
        name
        for name in table.columns
        if name and name != table.key and normalize_name(name) not in excluded_names
    ]
    reasons = {name: IGNORED for name in names if table.settings.is_ignored(name)}
    read_names = [name for name in names if name not in reasons]
    values, is_numeric = table.read_number_columns(read_names)
    for name, numbers, is_verified in zip(read_names, values, is_numeric, strict=True):
        if kind := classify_metadata(name, numbers, table.settings, classify_content):
            reasons[name] = kind
        elif not is_verified:
            try:
                table.read_numbers(name)
            except InputError:
                if is_mostly_numeric(table, name):
                    raise
                reasons[name] = "text"
    features = pd.DataFrame(values.T, table.index, read_names, copy=False)
    return (
        features.loc[:, [name not in reasons for name in read_names]],
        {name: reasons[name] for name in names if name in reasons},
    )


def is_mostly_numeric(table: Table, name: str) -> bool:
    """Whether at least half of the non-missing cells of column `name` of `table` are numbers."""
    cells = table.read_text(name, mask_missing_marker).dropna()
    is_number = table.read_numbers(name, strict=False).notna().loc[cells.index]
    return (is_number | cells.str.fullmatch(AMBIGUOUS_NUMBER_PATTERN)).mean() >= 0.5
