"""The stage that applies the quality limits and visual ratings, and gathers the feature tables."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nigra.core.baseline_window import infer_scan_months
from nigra.exceptions import InputError
from nigra.imaging.scan_index import Scan
from nigra.imaging.t1.quality.limits import QUALITY_LIMITS, get_quality_failure, scale_limits
from nigra.imaging.t1.quality.outliers import flag_outliers
from nigra.imaging.t1.ratings import (
    compute_rater_agreement,
    find_accepted_scans,
    find_rejected_scans,
    list_unused_rating_columns,
    read_ratings,
)
from nigra.imaging.t1.subject_files import ScanRecord, get_thickness_method
from nigra.tables.schemas import FEATURE_SCHEMAS
from nigra.tables.table import Table

_KEY_COLUMNS = ["participant", "session"]
_QUALITY_COLUMNS = ["scanner", "native_voxel_mm", *QUALITY_LIMITS]
_SUBJECT_DIRECTORY_PATTERNS = [
    "morphometry/sub-*",
    "morphometry/work/visits/sub-*",
    "qc/morphometry/pictures/sub-*",
]


@dataclass(frozen=True)
class MorphometryFeatures:
    """The feature tables of the scans that passed, the QC table of all scans, and a summary."""

    thickness: pd.DataFrame
    volumes: pd.DataFrame
    scans: pd.DataFrame
    qc_table: pd.DataFrame
    summary: dict[str, Any]


def gather_features(
    records: Iterable[ScanRecord],
    indexed_scans: Iterable[Scan],
    atlas_summary: Mapping[str, Any],
    *,
    ratings_table: Table | None,
    is_simulated: bool,
    max_gap_days: int = 0,
) -> MorphometryFeatures:
    """Tabulate the features of the scans that passed automatic QC and that no rater rejected.

    Parameters
    ----------
    records : the results of `measure_subject` for all subjects.
    indexed_scans : the T1 entries of the scan index, which give each file's participant and date.
    atlas_summary : the summary of `prepare_atlases`.
    ratings_table : the setting morphometry.ratings, if there is one.
    is_simulated : whether the scans are simulated.
    max_gap_days : the setting images.max_gap_days, which the summary passes on to fusion.
    """
    scans_by_file = {scan["file"]: scan for scan in indexed_scans}
    rows: list[ScanRecord] = [{**scans_by_file[record["file"]], **record} for record in records]
    measured = [row for row in rows if not row["problem"]]
    thickness_method = _get_common_method(
        map(get_thickness_method, measured), "thickness", "morphometry_thickness"
    )
    volume_method = _get_common_method(
        (row.get("volume_method", "whole_brain") for row in measured),
        "volumes",
        "morphometry_measure",
    )
    qc_table = pd.DataFrame(rows).drop(
        columns=["thickness", "volumes", "thickness_method", "volume_method", "kind", "digest"],
        errors="ignore",
    )
    agreement, unused_columns, ratings = None, [], None
    if ratings_table is not None:
        ratings = read_ratings(ratings_table, qc_table)
        agreement = compute_rater_agreement(ratings)
        unused_columns = list_unused_rating_columns(ratings_table)
    qc_table = _apply_quality_control(qc_table, ratings, atlas_summary["voxel_mm"])
    has_passed = qc_table["problem"] == ""
    scans = _tabulate_scans(qc_table)[has_passed]

    def concatenate_features(name: str) -> pd.DataFrame:
        tables = [
            pd.DataFrame(rows[index][name]).assign(**scans.loc[index, _KEY_COLUMNS])
            for index in scans.index
        ]
        return pd.concat(tables or [pd.DataFrame()], ignore_index=True)

    method = f"{atlas_summary['template']}, {atlas_summary['voxel_mm']} mm"
    # Fusion compares these strings with a stored model's, in which the paper's methods have no
    # suffix.
    thickness_suffix = ", projection thickness" if thickness_method == "projection" else ""
    volume_suffix = ", refined volumes" if volume_method == "refined" else ""
    summary = {
        "scans": len(qc_table),
        "passed": len(scans),
        "people": scans["participant"].nunique(),
        "problems": qc_table.loc[~has_passed, "problem"].value_counts().to_dict(),
        "quality": _summarize_quality(qc_table, atlas_summary["voxel_mm"]),
        "ratings": agreement,
        "simulated": is_simulated,
        "max_gap_days": max_gap_days,
        "unused_columns": unused_columns,
        "thickness_method": thickness_method,
        "volume_method": volume_method,
        "methods": {
            "cortical_thickness": method + thickness_suffix,
            "subcortical_volume": f"{method}, {atlas_summary['nuclei']}{volume_suffix}",
        },
    }
    thickness = concatenate_features("thickness").assign(method=thickness_method)
    volumes = concatenate_features("volumes").assign(method=volume_method)
    return MorphometryFeatures(thickness, volumes, scans, qc_table.round(3), summary)


def _apply_quality_control(
    qc_table: pd.DataFrame, ratings: pd.DataFrame | None, voxel_mm: float
) -> pd.DataFrame:
    """Add the failures of image quality on a grid of `voxel_mm`, and of `ratings`, to `qc_table`.

    The new column kept_by_rating has the failures that `ratings` override, and outlier_in the
    result of `flag_outliers`.
    """
    columns = qc_table.columns.union(_QUALITY_COLUMNS, sort=False)
    qc_table = qc_table.reindex(columns=columns)
    failures = qc_table.apply(get_quality_failure, axis="columns", voxel_mm=voxel_mm)
    failures = failures.where(qc_table["problem"] == "", "")
    overridden = pd.Series("", qc_table.index)
    if ratings is not None:
        is_accepted = qc_table.index.isin(find_accepted_scans(ratings))
        overridden, failures = failures.where(is_accepted, ""), failures.mask(is_accepted, "")
        is_rejected = qc_table.index.isin(find_rejected_scans(ratings))
        failures = failures.mask(is_rejected & (failures == ""), "rated 0 in morphometry.ratings")
    return qc_table.assign(
        problem=qc_table["problem"].where(qc_table["problem"] != "", failures),
        kept_by_rating=overridden,
        outlier_in=flag_outliers(qc_table),
    )


def _summarize_quality(qc_table: pd.DataFrame, voxel_mm: float) -> dict[str, Any]:
    """Return the limits for `voxel_mm`, and counts of the scans in `qc_table` that passed."""
    passed = qc_table[qc_table["problem"] == ""]
    return {
        "limits": scale_limits(voxel_mm),
        "outliers": (passed["outlier_in"] != "").sum(),
        "kept_by_rating": (passed["kept_by_rating"] != "").sum(),
    }


def _tabulate_scans(qc_table: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of the feature table t1_scans for every row of `qc_table`."""
    scans = qc_table.reindex(columns=[*FEATURE_SCHEMAS["t1_scans"].names, "intracranial_ml"])
    scans["intracranial_volume"] = 1000 * scans.pop("intracranial_ml")
    scans["date"] = pd.to_datetime(scans["date"].replace("", None))
    scans["inferred_month"] = infer_scan_months(scans)
    return scans


def _get_common_method(methods: Iterable[str], feature: str, rule_name: str) -> str | None:
    """Return the one value in `methods`, by which `rule_name` measured `feature`, or None."""
    counts = Counter(methods)
    if len(counts) > 1:
        raise InputError(
            f"The scans' records of {feature} have different methods: {dict(counts)}. "
            f"Run again with --forcerun {rule_name}, which applies the setting "
            f"morphometry.{feature} to every scan."
        )
    return next(iter(counts), None)


def remove_stale_subjects(results_directory: Path, subjects: Collection[str]) -> None:
    """Delete the morphometry outputs in `results_directory` of all but `subjects` (sub-LABEL)."""
    for pattern in _SUBJECT_DIRECTORY_PATTERNS:
        for directory in results_directory.glob(pattern):
            if directory.name not in subjects:
                shutil.rmtree(directory)
