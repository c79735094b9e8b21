"""Propose meanings for unrecognized columns. Proposals are shown for review, and never applied."""

import difflib
import re
from collections.abc import Collection

from nigra.tables.columns.vocabulary import (
    get_column_aliases,
    get_maximum,
    get_score_names,
    identify_column,
    split_words,
)
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table

_MIN_DATE_FRACTION = 0.9
# A column without a higher value is a part of a longer scale, as moca_naming is.
_MAX_SUBSCORE = 6
_MIN_SIMILARITY = 0.85
_FACT_NAMES = ["sex", "age", "education", "site", "state", "month", "visit"]
# Beside these words, a header names a part of an instrument or a derived value.
_DERIVED = re.compile(r"\b(\d+|z|t|change|delta|diff|item|sub\w*|date|dt|complete|percentile|at)\b")


def suggest_date_column(table: Table) -> str:
    """Return the unrecognized column of `table` whose dates differ most within participants."""
    counts = {}
    for column in table.get_unique_columns():
        if column == table.key or table.settings.identify_column(column):
            continue
        cells = table.read_labels(column)
        # Two separators or a month's name distinguish a date from a number.
        is_date = cells.cat.categories.str.match(
            r"(?i)\d+([-/.])\w+\1\d+|\d+ [a-z]{3,9} \d+|\d\d?/\d{4}"
        )
        if len(is_date) and is_date.mean() >= _MIN_DATE_FRACTION:
            counts[column] = cells.groupby(table.keys, observed=True).nunique().clip(lower=1).mean()
    return max(
        (column for column in counts if counts[column] > 1), key=counts.__getitem__, default=""
    )


def suggest_month_column(table: Table) -> str:
    """Return the visit column of `table`, or one named time, if it holds 0, 6, 12 or the like."""
    for column in filter(table.has_column, [table.find_column("visit"), "time"]):
        numbers = table.read_numbers(column, strict=False).dropna()
        if numbers.min() == 0 < numbers.max() and not (numbers % 3).any():
            return table.get_header(column)
    return ""


def suggest_standard_name(table: Table, column: str, used_names: Collection[str]) -> str:
    """Return the standard name, not among `used_names`, that `column` resembles; or ""."""
    words = split_words(column)
    names = [name for name in [*get_score_names(), *_FACT_NAMES] if name not in used_names]
    candidates = []
    for length in range(len(words) - 1, 0, -1):
        for start in range(len(words) - length + 1):
            other_words = " ".join([*words[:start], *words[start + length :]])
            # A version, as in moca_v8, does not make a column a part of its instrument.
            if not _DERIVED.search(re.sub(r"\bv \d+", "", other_words)):
                candidates.append(identify_column(" ".join(words[start : start + length])))
    aliases = {normalize_name(alias): name for name in names for alias in get_column_aliases(name)}
    similar = difflib.get_close_matches(
        normalize_name(column), aliases, len(aliases) or 1, _MIN_SIMILARITY
    )
    if not _DERIVED.search(" ".join(words)):
        # Of several parts, a bare UPDRS is most often the motor exam.
        candidates += (
            ["updrs3"]
            if normalize_name(column) in ("updrs", "mdsupdrs")
            else [aliases[alias] for alias in similar]
        )
    numbers = table.read_numbers(column, strict=False).dropna()
    for name in candidates:
        maximum, is_numeric = get_maximum(name), name not in ("sex", "site", "state", "visit")
        is_plausible = len(numbers) and (maximum is None or numbers.median() <= maximum)
        if maximum and maximum > _MAX_SUBSCORE >= numbers.max():
            continue
        if name in names and (is_plausible or not is_numeric):
            return str(name)
    return ""
