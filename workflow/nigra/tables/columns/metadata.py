"""Detect numeric columns that are metadata: identifiers, dates, visit numbers and site codes."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nigra.tables.columns.vocabulary import is_possible_group_column, match_metadata_rules
from nigra.tables.settings import TableSettings

IGNORED = "in data.ignored_columns"
MAX_LEVELS = 12
_MIN_ROWS_FOR_CONTENT = 10
# 1 January 2000 and 2035, as a spreadsheet's day numbers.
_FIRST_DAY_NUMBER, _LAST_DAY_NUMBER = 36526, 49310


def _is_integer_valued(values: NDArray[np.float64]) -> bool:
    return bool((values == np.trunc(values)).all())


_CONDITIONS: dict[str | None, Callable[[NDArray[np.float64]], bool]] = {
    None: lambda values: True,
    "integers": _is_integer_valued,
    "distinct": lambda values: _is_integer_valued(values) and len(set(values)) == len(values),
    "levels": lambda values: _is_integer_valued(values) and len(set(values)) <= MAX_LEVELS,
    "large": lambda values: not len(values) or bool(np.median(values) > 1000),
    "years": lambda values: bool(((values >= 1900) & (values <= 2100)).all()),
    "statuses": lambda values: set(values) <= {0, 1, 2},
}


def classify_metadata(
    column: str,
    numbers: pd.Series | NDArray[np.float64],
    settings: TableSettings,
    classify_content: bool = False,
) -> str | None:
    """Return why `column`, whose numeric cells are `numbers`, is not a feature; None if it is."""
    if settings.is_ignored(column):
        return IGNORED
    if settings.is_feature(column):
        return None
    values = np.asarray(numbers, float)
    values = values[~np.isnan(values)]
    mapped_name = settings.get_mapped_name(column)
    for kind, condition in match_metadata_rules(mapped_name or column):
        if mapped_name or _CONDITIONS[condition](values):
            return kind
    if mapped_name or settings.identify_column(column) or not _is_integer_valued(values):
        return None
    if is_possible_group_column(column, len(set(values.tolist()))):
        return "group"
    has_evidence = classify_content and len(values) >= _MIN_ROWS_FOR_CONTENT
    return _classify_content(values) if has_evidence else None


def _classify_content(integers: NDArray[np.float64]) -> str | None:
    """Recognize row counters and dates under any name."""
    lowest, highest = integers.min(), integers.max()
    if highest - lowest + 1 == len(integers) == len(set(integers)):
        return "row index"
    if lowest >= _FIRST_DAY_NUMBER and highest <= _LAST_DAY_NUMBER:
        return "date"
    if lowest >= 19000101 and highest <= 21000101:
        dates = pd.to_datetime(integers.astype(int).astype(str), format="%Y%m%d", errors="coerce")
        return "date" if dates.notna().all() else None
    return None
