"""Detect missing-value codes, such as 999 or -9, that no setting declares."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nigra.exceptions import InputError
from nigra.tables.columns.vocabulary import get_maximum
from nigra.tables.settings import TableSettings

_CONVENTIONAL_CODE = re.compile(r"-?(9+[6-9]|8{2,}|7{2,}|6{2,})(\.9+)?|-?[789]|9\.99+|101|-[14]")
_MIN_OTHER_VALUES = 5
# A gap is the distance from a value to the nearest other one, in units of the other values' range
# extended to 0. These are the minimum gaps of a conventional code that occurs once, twice in the
# table, and three times in the column; and of any other value that repeats in its column.
_SINGLE_GAP, _REPEATED_GAP, _FREQUENT_GAP, _UNCONVENTIONAL_GAP = 5, 1, 1 / 3, 10
_MAX_RATING = 4
_MAX_LISTED_COLUMNS = 10
# The minimum occurrences in the table of a 9 beside a rating scale, and of a -1 beside 0.
_MIN_DIGIT_COUNT, _MIN_ADJACENT_COUNT = 3, 5


class _Candidate(NamedTuple):
    column: str
    value: float
    occurrences: int
    min_table_count: int


def find_sentinels(columns: Mapping[str, ArrayLike]) -> dict[str, list[float]]:
    """Return the values of each column that are far enough from its others to be codes.

    A floor at 0, a ceiling that adjoins the distribution and a skewed tail are not reported.
    """
    histograms, has_signed_values = {}, False
    for name, column in columns.items():
        values = np.sort(np.asarray(column, float))
        values = values[: values.searchsorted(np.nan)]
        has_signed_values = has_signed_values or not all(map(_is_conventional, values[values < 0]))
        if _may_have_candidates(values):
            histograms[name] = np.unique(values, return_counts=True)
    candidates = [
        candidate
        for name, histogram in histograms.items()
        for candidate in _find_candidates(name, *histogram, has_signed_values)
    ]
    totals: Counter[float] = Counter()
    for candidate in candidates:
        totals[candidate.value] += candidate.occurrences
    sentinels: dict[str, list[float]] = {}
    for candidate in candidates:
        if totals[candidate.value] >= candidate.min_table_count:
            sentinels.setdefault(candidate.column, []).append(candidate.value)
    return sentinels


def check_values(
    columns: Mapping[str, pd.Series] | pd.DataFrame,
    settings: TableSettings,
    describe_cell: Callable[[str, Any], str],
    check_ranges: bool = False,
    value_column: str | None = None,
    range_columns: Collection[str] = (),
) -> None:
    """Raise InputError, with the YAML that resolves it, if a column holds undeclared codes.

    `describe_cell` takes a column's name and a row's label. A standard score must also lie within
    its instrument's range: any with `check_ranges`, and otherwise those in `range_columns`. In a
    long table, `columns` are the items and `value_column` is the header of their values.
    """
    always_valid = settings.get_valid_values(value_column) if value_column else []
    # Taking a Series from a DataFrame costs more than checking it.
    arrays = (
        dict(zip(columns, columns.to_numpy(float).T, strict=True))
        if isinstance(columns, pd.DataFrame)
        else {name: values.to_numpy(float) for name, values in columns.items()}
    )
    for name, array in arrays.items():
        if valid := settings.get_valid_values(name) + always_valid:
            arrays[name] = np.where(np.equal.outer(valid, array).any(axis=0), np.nan, array)

    def get_checked(name: str) -> pd.Series:
        return pd.Series(arrays[name], columns[name].index)

    suspects, ranges = find_sentinels(arrays), {}
    for name in arrays if check_ranges else range_columns:
        values, maximum = get_checked(name), get_maximum(settings.identify_column(name))
        if maximum and len(outside := values[(values < 0) | (values > maximum)]):
            suspects[name] = sorted({*suspects.get(name, []), *outside})
            ranges[name] = maximum
    if not suspects:
        return

    name = next(iter(ranges or suspects))
    values = get_checked(name)
    other_values = values[~values.isin(suspects[name])]
    if name in ranges:
        row = values.index[(values < 0) | (values > ranges[name])][0]
        problem = f"is not from 0 to {ranges[name]}"
    else:
        row = values.index[values.isin(suspects[name])][0]
        lowest, highest = other_values.min(), other_values.max()
        problem = f"is far outside the other values of {name}, {lowest:g} to {highest:g}"
    codes = {
        key: [int(v) if v % 1 == 0 else float(v) for v in suspect_values]
        for key, suspect_values in suspects.items()
    }
    if value_column and len(codes) > 1:
        all_codes = sorted({code for suspect_values in codes.values() for code in suspect_values})
        if not any(
            v.isin(set(all_codes) - set(codes.get(k, []))).any() for k, v in columns.items()
        ):
            codes = {value_column: all_codes}
    others = "".join(
        f" Also {describe_cell(key, get_checked(key).isin(suspects[key]).idxmax())}."
        for key in [key for key in suspects if key != name][:_MAX_LISTED_COLUMNS]
    )
    raise InputError(
        f"{describe_cell(name, row)} {problem}.{others} Correct the cell if it is a typing error. "
        "If these values are codes for missing data, add to the configuration file:"
        f"{settings.format_yaml('missing_codes', codes)}"
        "If they are real values, add instead:"
        f"{settings.format_yaml('valid_values', codes)}".rstrip()
    )


def _is_conventional(value: float) -> bool:
    return bool(_CONVENTIONAL_CODE.fullmatch(f"{value:.12g}"))


def _may_have_candidates(values: NDArray[np.float64]) -> bool:
    """Whether an extreme of the sorted `values` is conventional, or repeated and far enough out."""
    if len(values) <= _MIN_OTHER_VALUES:
        return False
    lowest, highest = float(values[0]), float(values[-1])
    return (
        _is_conventional(lowest)
        or _is_conventional(highest)
        or (lowest == values[1] and lowest < 0)
        or (highest == values[-2] and highest > 0)
    )


def _find_candidates(
    column: str, values: NDArray[np.float64], counts: NDArray[np.intp], has_signed_values: bool
) -> Iterator[_Candidate]:
    """Remove suspect values from both ends of the sorted distinct `values`, outermost first."""
    while len(values) > 1:
        candidates = _find_outer_candidates(column, values, counts, has_signed_values)
        if not candidates:
            return
        yield from candidates
        is_remaining = ~np.isin(values, [candidate.value for candidate in candidates])
        values, counts = values[is_remaining], counts[is_remaining]


def _find_outer_candidates(
    column: str, values: NDArray[np.float64], counts: NDArray[np.intp], has_signed_values: bool
) -> list[_Candidate]:
    """Test each run of conventional codes at either end, such as 98 and 99, then each extreme."""
    low_code_count, high_code_count = (
        len(list(takewhile(_is_conventional, end))) for end in (values, values[::-1])
    )
    # Negative codes must not widen the range against which high ones are measured.
    start = int((values[:low_code_count] < 0).sum())
    splits = [(slice(-size, None), slice(start, -size)) for size in range(high_code_count, 0, -1)]
    splits += [(slice(size), slice(size, None)) for size in range(low_code_count, 0, -1)]
    splits += [(slice(-1, None), slice(-1)), (slice(1), slice(1, None))]
    for outer, inner in splits:
        if counts[inner].sum() >= _MIN_OTHER_VALUES:
            candidates = [
                _Candidate(column, float(value), int(count), min_count)
                for value, count in zip(values[outer], counts[outer], strict=True)
                if (
                    min_count := _get_min_table_count(
                        value, count, values[inner], has_signed_values
                    )
                )
            ]
            if len(candidates) == len(values[outer]):
                return candidates
    return []


def _get_min_table_count(
    value: float, count: int, other_values: NDArray[np.float64], has_signed_values: bool
) -> int | None:
    """Return how often `value` must stand apart in the table to be a code; None if it is valid.

    It occurs `count` times in its column. The other distinct values are the sorted `other_values`.
    """
    lowest, highest = other_values[0], other_values[-1]
    gap = max(value - highest, lowest - value) / max(max(highest, 0) - min(lowest, 0), 1)
    if not _is_conventional(value):
        return 1 if count > 1 and len(other_values) > 2 and gap >= _UNCONVENTIONAL_GAP else None
    if value == -1:
        # Also the lowest value of a signed rating or a change score.
        is_only_negative = lowest >= 0 and len(other_values) > 3 and not has_signed_values
        return (2 if lowest > 2 else _MIN_ADJACENT_COUNT) if is_only_negative else None
    if 0 < value < 10:
        # Also a count, unless it stands apart from a rating scale.
        is_rating = highest <= _MAX_RATING and not (other_values % 1).any()
        return _MIN_DIGIT_COUNT if is_rating and gap >= 0.75 else None
    if 0 < value < min(lowest, 999):
        return None
    if gap >= _SINGLE_GAP or (gap >= _FREQUENT_GAP and count > 2) or (value <= -99 and lowest >= 0):
        return 1
    if value < 0 <= lowest and (value <= -9 or not has_signed_values):
        return 2
    return 2 if gap >= _REPEATED_GAP else None
