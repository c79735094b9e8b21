"""Normalize and match identifiers, which are text even if they look like numbers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nigra.tables.parsing.text import normalize_name

# PPMI's identifier is an integer by definition, whatever number format a spreadsheet applied.
_INTEGER_KEYS = {"patno"}


def select_key_converter(key: str, distinct_cells: pa.Array) -> Callable[[str], str] | None:
    """Return the function that undoes number formatting in the column `key`, or None if unneeded.

    `distinct_cells` are the column's distinct values.
    """

    def is_matched_by_all(pattern: str) -> bool:
        return bool(
            pc.all(pc.match_substring_regex(distinct_cells, rf"^\s*({pattern})?\s*$")).as_py()
        )

    if normalize_name(key) in _INTEGER_KEYS:
        return None if is_matched_by_all(r"\d+") else normalize_integer_text
    # An integer column with a missing value is often saved as floats, such as 3001.0.
    return (lambda cell: cell.removesuffix(".0")) if is_matched_by_all(r"\d+\.0") else None


def normalize_identifier(identifier: str) -> str:
    """Return `identifier` without the BIDS prefix `sub-`, letter case and punctuation."""
    return normalize_name(re.sub("(?i)^sub-", "", identifier))


def match_identifiers(identifiers: Iterable[str], reference_ids: Iterable[str]) -> dict[str, str]:
    """Map each of `identifiers` to its match in `reference_ids`; omit those without one.

    Exact matches take precedence. BIDS adds `sub-` and drops punctuation, so the remaining
    identifiers match after `normalize_identifier`, if that match is unique on both sides.
    """
    identifiers, reference_ids = set(identifiers), set(reference_ids)
    counts = (
        Counter(map(normalize_identifier, reference_ids - identifiers)),
        Counter(map(normalize_identifier, identifiers - reference_ids)),
    )
    reference_by_normalized = {
        normalize_identifier(name): name for name in reference_ids - identifiers
    }
    return {name: name for name in identifiers & reference_ids} | {
        name: reference_by_normalized[normalize_identifier(name)]
        for name in identifiers - reference_ids
        if counts[0][normalize_identifier(name)] == counts[1][normalize_identifier(name)] == 1
    }


def match_identifier_case(identifiers: pd.Series, reference_ids: Iterable[str]) -> pd.Series:
    """Give `identifiers` the letter case that they have in `reference_ids`, where unambiguous."""
    spellings = pd.Series(sorted(set(reference_ids)), dtype="str")
    spellings.index = pd.Index(spellings.str.casefold())
    spellings = spellings[~spellings.index.duplicated(keep=False)]
    casefolded = identifiers.str.casefold()
    matched = casefolded.map(spellings).astype("str")
    return matched.mask(casefolded.duplicated(keep=False)).fillna(identifiers).astype("str")


def normalize_integer_text(cell: str) -> str:
    """Return the digits of a formatted integer, such as 3,001 or 3.001E+03; otherwise `cell`."""
    cell = unicodedata.normalize("NFKC", cell)
    if re.fullmatch(r"\d{1,3}([., ']\d{3})+", cell):
        return re.sub(r"\D", "", cell)
    if re.fullmatch(r"\d+([.,]0+|(\.\d+)?[eE]\+?0?\d)", cell):
        return f"{float(cell.replace(',', '.')):.10g}"
    return cell
