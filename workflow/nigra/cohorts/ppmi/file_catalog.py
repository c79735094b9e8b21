"""Identify PPMI's tables by file name. Planning imports this module, so it avoids pandas."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import PurePath

from nigra.resources import load_yaml
from nigra.tables.parsing.text import normalize_name
from nigra.tables.source import Source

_MONTH_PATTERN = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NAME_SUFFIX = re.compile(
    r"[\s_-]+((?P<archived>archived)|(?P<revised>rev\d*)|copy( \d+)?"
    rf"|(?P<date>(\d\d?)?({_MONTH_PATTERN})\d{{4}}|\d{{8}}|\d{{4}}-\d\d-\d\d))$"
    r"|\s*\(\d+\)$"
)
_DATE_FORMATS = ["%d%b%Y", "%b%Y", "%Y%m%d", "%Y-%m-%d"]


@dataclass(frozen=True)
class CandidateFile:
    """A file whose name matches `table`. Of several copies, the highest `rank` is preferred."""

    source: Source
    table: str
    rank: tuple[bool, list[datetime], bool, int]


def match_table_name(source: Source) -> CandidateFile | None:
    """Return the table that the name of `source` matches, or None.

    Names must be equal apart from their suffixes, because "Part I" is a prefix of Parts II to IV.
    """
    stem, is_archived, is_revised, dates = PurePath(source.name).stem.casefold(), False, False, []
    while suffix := _NAME_SUFFIX.search(stem):
        stem = stem[: suffix.start()]
        is_archived |= bool(suffix["archived"])
        is_revised |= bool(suffix["revised"])
        dates += _parse_dates(suffix["date"] or "")
    name = normalize_name(stem)
    for table, alias_index, alias, is_prefix in _load_aliases():
        if name == alias or (is_prefix and name.startswith(alias) and "dictionary" not in name):
            return CandidateFile(source, table, (not is_archived, dates, is_revised, -alias_index))
    return None


def select_candidate_files(sources: Sequence[Source]) -> list[Source]:
    """Return those of `sources` that the reader may open: those named after a PPMI table."""
    return [source for source in sources if match_table_name(source)]


def get_current_file_names() -> dict[str, str]:
    """Return PPMI's current file name for each table."""
    return {table: names[0].rstrip("*") for table, names in load_yaml("ppmi/files.yaml").items()}


@cache
def _load_aliases() -> list[tuple[str, int, str, bool]]:
    return [
        (table, alias_index, normalize_name(alias), alias.endswith("*"))
        for table, aliases in load_yaml("ppmi/files.yaml").items()
        for alias_index, alias in enumerate(aliases)
    ]


def _parse_dates(text: str) -> list[datetime]:
    for pattern in _DATE_FORMATS:
        try:
            return [datetime.strptime(text, pattern)]
        except ValueError:
            continue
    return []
