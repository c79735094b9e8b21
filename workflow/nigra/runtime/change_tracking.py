"""Counts of the data that changed between runs, from fingerprints that each run saves.

A fingerprint table has one row for each unit (participant, visit, sample, scan or file), with the
columns `data` (its source), `unit`, `key` (which one it is) and `content` (a hash of its rows).
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
from pandas.util import hash_pandas_object

from nigra.core.files import write_atomically
from nigra.imaging.scan_index import read_scans

_PARTICIPANT_COLUMNS = ["cohort", "participant"]
# A table is counted in the unit of the first of these columns that it has.
_UNITS = {"session": "scans", "sample": "samples", "visit": "visits", "participant": "people"}
_COLUMN_TYPES = {"data": "str", "unit": "str", "key": "str", "content": "str"}


def track_changes(
    file_digests: Mapping[str, Mapping[str, str]],
    table_paths: Iterable[str],
    scan_index_paths: Iterable[str],
    store_path: Path,
) -> dict[str, Any]:
    """Fingerprint this run's data, and return the result of `update_fingerprints`.

    Parameters
    ----------
    file_digests : the digest of each input file, by setting and path.
    table_paths : the imported parquet tables.
    scan_index_paths : the index of converted scans, if there is one.
    store_path : the parquet file with the fingerprints of earlier runs.
    """
    parts = [fingerprint_files(setting, digests) for setting, digests in file_digests.items()]
    parts += [fingerprint_feature_file(Path(path).stem, path) for path in table_paths]
    for path in scan_index_paths:
        for kind in ("t1", "dat"):
            columns = ["participant", "session", "digest"]
            scans = pd.DataFrame(read_scans(path, kind), columns=columns)
            parts.append(fingerprint_table(f"{kind}_images", scans))
    return update_fingerprints(parts, store_path, datetime.now())


def fingerprint_table(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the fingerprints of the table `name`, which do not depend on the order of `rows`."""
    unit_column = next(column for column in _UNITS if column in rows)
    key_columns = rows.filter(dict.fromkeys([*_PARTICIPANT_COLUMNS, unit_column]))
    if unit_column == "visit" and "date" in rows:
        key_columns = key_columns.assign(date=rows["date"].where(rows["visit"].isna()))
    keys = hash_pandas_object(key_columns, index=False)
    content = hash_pandas_object(rows, index=False).groupby(keys.to_numpy()).sum()
    return _build_fingerprints(name, _UNITS[unit_column], content)


def fingerprint_feature_file(name: str, path: str) -> pd.DataFrame:
    """Return the fingerprints of the table `name` in the parquet file at `path`."""
    # Text is read as categories, which keeps ten million rows small.
    text_columns = [field.name for field in pq.read_schema(path) if field.type == "string"]
    return fingerprint_table(name, pd.read_parquet(path, read_dictionary=text_columns))


def fingerprint_files(setting: str, digests: Mapping[str, str]) -> pd.DataFrame:
    """Return the fingerprints of the files of `setting`, from their `digests` by path."""
    return _build_fingerprints(setting, "files", pd.Series(digests))


def update_fingerprints(
    parts: list[pd.DataFrame], store_path: Path, now: datetime
) -> dict[str, Any]:
    """Save the fingerprint tables `parts` in `store_path` as seen at `now`, if they have changed.

    Returns the latest change: the time of the previous version (`since`), that of the current one
    (`noticed`) and the `counts` of `compare_fingerprints`. The store keeps both versions, so
    unchanged data give the same result again, and a retry loses nothing.
    """
    current = pd.concat([_build_fingerprints("", "", pd.Series()), *parts], ignore_index=True)
    if store_path.exists():
        versions = pd.read_parquet(store_path)
    else:
        versions = current[:0].assign(state=0, seen="")
    latest = versions[versions["state"] == versions["state"].max()]
    if latest.empty or any(
        row["new"] + row["changed"] + row["gone"] for row in compare_fingerprints(latest, current)
    ):
        number = latest["state"].iloc[0] + 1 if len(latest) else 0
        versions = pd.concat([latest, current.assign(state=number, seen=f"{now:%Y-%m-%d %H:%M}")])
        with write_atomically(store_path) as temporary_path:
            versions.to_parquet(temporary_path, index=False)
    *earlier, latest = [rows for _, rows in versions.groupby("state")] or [None]
    return {
        "since": earlier[0]["seen"].iloc[0] if earlier else None,
        "noticed": None if latest is None else latest["seen"].iloc[0],
        "counts": compare_fingerprints(earlier[0], latest) if earlier else [],
    }


def compare_fingerprints(before: pd.DataFrame, after: pd.DataFrame) -> list[dict[str, Any]]:
    """Return, for each source, how many units are in `before`, and new, changed or gone `after`."""
    merged = before.merge(after, "outer", ["data", "unit", "key"], suffixes=("_before", "_after"))
    old_content, new_content = merged["content_before"], merged["content_after"]
    counts = merged[["data", "unit"]].assign(
        before=old_content.notna(),
        new=old_content.isna(),
        changed=old_content.notna() & new_content.notna() & (old_content != new_content),
        gone=new_content.isna(),
    )
    totals = counts.groupby(["data", "unit"]).sum()
    sources = pd.concat([after, before])[["data", "unit"]].drop_duplicates()
    return sources.merge(totals.reset_index()).to_dict("records")


def _build_fingerprints(source: str, unit: str, content: pd.Series) -> pd.DataFrame:
    table = pd.DataFrame({"key": content.index, "content": content.to_numpy()})
    return table.assign(data=source, unit=unit)[list(_COLUMN_TYPES)].astype(_COLUMN_TYPES)
