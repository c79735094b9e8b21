"""The stage that converts an image download to BIDS."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nigra.core.data_origin import SIMULATION_MARKER
from nigra.imaging.conversion.bids_writer import SERIES_COLUMNS, BIDSWriter
from nigra.imaging.conversion.converter import get_sidecar_path
from nigra.imaging.conversion.discovery import ImageSettings, find_series
from nigra.imaging.conversion.file_listing import list_sources
from nigra.imaging.conversion.ranking import MAX_T1_SPACING_MM, MIN_T1_EXTENT_MM
from nigra.imaging.conversion.series import ReasonCode, SeriesStatus
from nigra.imaging.scan_index import Scan
from nigra.imaging.scanners import identify_scanner
from nigra.tables.parsing.text import normalize_name
from nigra.tables.store import read_json

logger = logging.getLogger(__name__)

_GEOMETRY_REASON = f"slice spacing > {MAX_T1_SPACING_MM:g} mm or coverage < {MIN_T1_EXTENT_MM:g} mm"


@dataclass(frozen=True)
class ConversionResult:
    """`series` has a row per series, `scans` the analyzed ones, and `summary` only counts."""

    series: pd.DataFrame
    scans: list[Scan]
    summary: dict[str, Any]


def convert_download(
    root: Path,
    bids_directory: Path,
    work_directory: Path,
    *,
    settings: ImageSettings,
    code_version: str,
    thread_count: int = 1,
) -> ConversionResult:
    """Convert the new series of a download, and delete the images of those no longer in it.

    Parameters
    ----------
    root : the download, a directory or a zip file.
    bids_directory : the output. Its parent, the results directory, is never searched for images.
    work_directory : the directory of the header cache and the conversion cache.
    settings : the settings under `images`.
    code_version : a digest of the code. Caches of another version are discarded, not reused.
    thread_count : the maximum number of worker processes.
    """
    signatures = list_sources(root, bids_directory.parent)
    header_cache_path = work_directory / f"headers_{code_version}.parquet"
    for path in set(work_directory.glob("headers_*")) - {header_cache_path}:
        path.unlink()
    series_list = find_series(root, signatures, settings, header_cache_path, thread_count)
    # Existing results directories have their entries under this name, and stale images are
    # deleted only through their entries.
    cache_directory = work_directory / "receipts" / code_version
    writer = BIDSWriter(bids_directory, cache_directory, settings["assumed_axes"])
    table = writer.synchronize_series(series_list, thread_count)

    is_simulated = any(source.name == SIMULATION_MARKER for source in signatures)
    if is_simulated:
        (bids_directory / SIMULATION_MARKER).write_text("These scans are simulated.\n")
    else:
        (bids_directory / SIMULATION_MARKER).unlink(missing_ok=True)
    summary = summarize_series(table, settings["override"], is_simulated)
    counts = [f"{count} {status}" for status, count in table["fate"].value_counts().items()]
    logger.info("Series: %s. See %s/series.tsv.", ", ".join(counts), bids_directory)
    if summary["unused_overrides"]:
        logger.warning(
            "%d of the keys of images.override match no series identifier or description.",
            summary["unused_overrides"],
        )
    index_columns = [name for name in Scan.__annotations__ if name in Scan.__required_keys__]
    scans = table.loc[table["analysed"], index_columns].to_dict("records")
    for scan in scans:
        if scan["kind"] == "t1":
            scan |= identify_scanner(read_json(get_sidecar_path(bids_directory / scan["file"])))
    return ConversionResult(table[SERIES_COLUMNS], scans, summary)


def summarize_series(
    table: pd.DataFrame, override_names: Iterable[str], is_simulated: bool
) -> dict[str, Any]:
    """Count the series of `table`, from `BIDSWriter`, and the `override_names` that match none.

    The report shows the result, so it omits the reasons for failures, which may name a file.
    `is_simulated` is stored as given.
    """
    reasons = table["reason"].mask(table["fate"] == SeriesStatus.FAILED, "")
    # These messages include each series' values, and would each be a group.
    is_geometry = table["reason_code"].isin([ReasonCode.SLICE_SPACING, ReasonCode.SLICE_COVERAGE])
    reasons = reasons.mask(is_geometry, _GEOMETRY_REASON)
    status_counts = table.assign(reason=reasons).groupby(["fate", "kind", "reason"]).size()
    names = {normalize_name(name) for name in [*table["series"], *table["description"]]}
    analyzed = table[table["analysed"]]
    return {
        "simulated": is_simulated,
        "series": len(table),
        "people": table.loc[table["participant"] != "", "participant"].nunique(),
        "people_with": {
            kind: analyzed.loc[analyzed["kind"] == kind, "participant"].nunique()
            for kind in ("t1", "dat")
        },
        "fates": status_counts.reset_index(name="count").to_dict("records"),
        "unused_overrides": sum(normalize_name(name) not in names for name in override_names),
    }
