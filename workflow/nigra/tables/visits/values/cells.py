"""Read the cells of a score or item as numbers: ratings, stages, answers and ordinal words."""

import math
import re
from collections.abc import Callable
from functools import partial

import pandas as pd

from nigra.resources import load_yaml
from nigra.tables.columns.updrs_items import list_updrs_items
from nigra.tables.columns.vocabulary import (
    get_column_definitions,
    is_header,
    is_label,
    is_missing_label,
)
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table
from nigra.tables.visits.item_names import (
    CHECKBOX_OPTION,
)

_MAX_CATEGORIES, _MIN_CATEGORY_PARTICIPANTS = 6, 5
# A rating with its description, as in "2: Mild"; a percentage; or "Stage 2".
_DESCRIBED_NUMBER = re.compile(
    r"(?i)(?:stage )?(\d+(?:\.\d+)?) ?(?:%|%? ?[:=)\u2013-] ?[^\W\d].*|\([^\W\d].*)?", re.DOTALL
)


def read_ranks(table: Table, column: str) -> pd.Series:
    """Return the rank of each word of `column` on an ordinal scale; all NaN if it has none."""
    words = _read_words(table, column, normalize_name)
    distinct_words = set(words.dropna().unique())
    for scale in load_yaml("labels.yaml")["ordinal_scales"]:
        ranks = {word: rank for rank, level in enumerate(scale) for word in level.split("|")}
        if len(distinct_words) > 1 and distinct_words <= ranks.keys():
            return words.map(ranks).astype(float)
    return table.read_numbers("")


def read_indicators(table: Table, column: str) -> dict[str, pd.Series]:
    """Return, by category of the text `column`, 1 in its rows and 0 in the other filled rows.

    The result is empty unless every category is frequent, since its text reaches the report, and
    the column changes between visits or is in data.feature_columns, since it may be an outcome.
    """
    if is_header("named_person", column) or not table.get_levels(column, 2 * _MAX_CATEGORIES):
        return {}
    labels = _read_words(table, column, str.casefold).dropna()
    participant_ids = table.keys[labels.index]
    participant_counts = participant_ids.groupby(labels).nunique()
    is_changing = participant_counts.sum() > participant_ids.nunique()
    if not (
        2 <= len(participant_counts) <= _MAX_CATEGORIES
        and participant_counts.min() >= _MIN_CATEGORY_PARTICIPANTS
        and (is_changing or table.settings.is_feature(column))
    ):
        return {}
    return {label: (labels == label).astype(float) for label in participant_counts.index}


def _read_words(table: Table, column: str, normalize: Callable[[str], str]) -> pd.Series:
    """Return `normalize` of each cell of `column`. Among words, "none" is no missing value."""
    return table.read_text(
        column,
        lambda cell: (
            None if cell.casefold() != "none" and is_missing_label(cell) else normalize(cell)
        ),
    )


def read_item_values(table: Table, column: str, name: str) -> pd.Series:
    """Return `column` as the values of the standard measure `name`, or of any item if it is ""."""
    if not get_column_definitions().get(name, {}).get("status"):
        parse_label = partial(
            _parse_label, name=name, is_checkbox=bool(CHECKBOX_OPTION.fullmatch(column))
        )
        numbers = table.read_numbers(column, parse_label=parse_label)
        # Choices such as "1, Stage 0 | 2, Stage 1" or "1, Yes | 2, No" state the number themselves.
        stated = {label: parse_label(label) for label in table.get_value_labels(column).values()}
        if not stated or None in stated.values():
            return numbers
        return table.read_text(column).map(stated).astype(float).fillna(numbers)
    resource = load_yaml("labels.yaml")
    answers = resource["answers"] | resource["status_answers"]
    meanings = {label: None if value is None else str(value) for label, value in answers.items()}
    return table.read_categories(column, meanings, ["1", "0"]).astype(float)


def _parse_label(cell: str, name: str, is_checkbox: bool) -> float | None:
    """Return the number that the text `cell` means in the standard measure `name`, or None."""
    resource, key = load_yaml("labels.yaml"), normalize_name(cell)
    is_rating = name in list_updrs_items()
    is_missing = is_missing_label(cell) or is_label("missing_measurement", cell)
    if is_missing or (is_rating and key == "ur"):
        return math.nan
    if match := _DESCRIBED_NUMBER.fullmatch(cell):
        return float(match[1])
    if is_rating or name.startswith("hoehn_yahr"):
        words = resource["ratings" if is_rating else "stages"]
        word = normalize_name(cell.partition(":")[0]).removeprefix("stage")
        return words.index(word) if word in words else None
    return None if name else resource["checkbox_answers" if is_checkbox else "answers"].get(key)
