"""Identify PDBP's tables by file name. Planning imports this module, so it avoids pandas."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from nigra.resources import load_yaml
from nigra.tables.parsing.text import normalize_name
from nigra.tables.source import Source

# The layouts, as indices into the name pairs of resources/pdbp/.
DMR, AMP_PD = 0, 1

_RELEASE_PATTERN = r"\d{4}_v[\d-]+release_\d{4}"
_TIMESTAMP_PATTERN = r"\d{4}-\d\d-\d\dt[\d-]+"
# A browser flattens the release's directories into the name, and numbers a second download.
_NAME_AFFIXES = re.compile(
    rf"^(releases_)?{_RELEASE_PATTERN}_(clinical_)?|^query_result_"
    rf"|_{_TIMESTAMP_PATTERN}.*|\s*\(\d+\)$"
)


def match_table_names(source: Source, layout: int) -> list[str]:
    """Return the tables that `source` holds, by its name, in `layout` (`DMR` or `AMP_PD`)."""
    name = normalize_name(_NAME_AFFIXES.sub("", PurePath(source.name).stem.casefold()))
    if _is_dmr_query(source) != (layout == DMR):
        return []
    tables = load_yaml("pdbp/tables.yaml")["tables"]
    return [
        table
        for table, pair in tables.items()
        if pair[layout] and name == normalize_name(pair[layout])
    ]


def select_candidate_files(sources: Sequence[Source]) -> list[Source]:
    """Return those of `sources` that the reader may open.

    A DMR form is identified by its columns, so any name qualifies. An AMP-PD release has many
    large, unrelated files, so there the name must match.
    """
    is_release = any(
        "amppd" in normalize_name(source.name) and match_table_names(source, AMP_PD)
        for source in sources
    )
    return [
        source
        for source in sources
        if not source.is_compressed
        and (not is_release or _is_dmr_query(source) or match_table_names(source, AMP_PD))
    ]


def get_version_key(source: Source) -> list[str]:
    """Return a key that sorts `source` by its release or export time, oldest first."""
    return re.findall(f"{_RELEASE_PATTERN}|{_TIMESTAMP_PATTERN}", str(source).casefold())[-1:]


def _is_dmr_query(source: Source) -> bool:
    return normalize_name(source.name).startswith("queryresult")
