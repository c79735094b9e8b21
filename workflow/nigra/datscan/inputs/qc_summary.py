"""The scans that pass quality control (QC), and whether they suffice for training."""

import hashlib
import logging
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nigra.datscan.inputs.cross_fitting import HALVES, assign_participant_fold

logger = logging.getLogger(__name__)

MIN_PARTICIPANTS_PER_HALF = 5
# The value of datscan.flip that corrects each of these values of the column problem_code.
_FLIPS_BY_PROBLEM_CODE = {
    "upside_down": "[up_down]",
    "back_to_front": "[front_back]",
    "upside_down_and_back_to_front": "[front_back, up_down]",
}
_INTERNAL_COLUMNS = ["visit", "kind", "digest", "problem_code", "row", "batch"]


@dataclass(frozen=True)
class QCSummary:
    """The result of `summarize_qc`.

    Attributes
    ----------
    passed_scans : the result of `select_passed_scans`.
    table : the content of qc/datscan/scans.tsv.
    summary : the content of preparation.json: counts, and a digest of each half's scans.
    skip_reason : why the analysis cannot run, or None. `summary` has it under `obstacle`.
    """

    passed_scans: pd.DataFrame
    table: pd.DataFrame
    summary: dict[str, Any]
    skip_reason: str | None


def select_passed_scans(scans: pd.DataFrame) -> pd.DataFrame:
    """Return the `scans` that passed QC, with their `fold`, in an order independent of batches."""
    passed = scans[scans["problem"] == ""].sort_values(["participant", "session"])
    folds = passed["participant"].map(assign_participant_fold).astype(int)
    return passed.assign(fold=folds).reset_index(drop=True)


def count_participants_by_half(scans: pd.DataFrame) -> dict[str, int]:
    """Count the participants of `scans` in the first half (`training`) and in the second."""
    training_count = scans.loc[scans["fold"] < 0, "participant"].nunique()
    return {"training": training_count, "held_out": scans["participant"].nunique() - training_count}


def summarize_qc(scans: pd.DataFrame) -> QCSummary:
    """Summarize `scans`, the concatenated tables of the rule datscan_prepare."""
    scans = scans.sort_values(["participant", "session"])
    passed, failed = select_passed_scans(scans), scans[scans["problem"] != ""]
    counts, advice = count_participants_by_half(passed), _suggest_flip(failed, len(passed))
    skip_reason = None
    if min(counts.values()) < MIN_PARTICIPANTS_PER_HALF:
        skip_reason = (
            f"{len(passed)} of {len(scans)} DaT scans passed QC, from {counts['training']} "
            f"participants in the first cross-fitting half and {counts['held_out']} in the second. "
            f"Each half needs at least {MIN_PARTICIPANTS_PER_HALF}. The exclusions are listed in "
            f"bids/series.tsv and qc/datscan/scans.tsv. {advice}"
        ).strip()
    logger.info(skip_reason or f"{len(passed)} of {len(scans)} scans passed. {advice}")
    halves = [passed[passed["fold"] < 0], passed[passed["fold"] >= 0]]
    summary = {
        "scans": len(scans),
        "passed": len(passed),
        "training_scans": len(halves[0]),
        "people": counts,
        "problems": failed["problem"].value_counts().to_dict(),
        "advice": advice,
        "digests": {
            name: hashlib.sha256(" ".join(half["digest"]).encode()).hexdigest()
            for name, half in zip(HALVES, halves, strict=True)
        },
        "obstacle": skip_reason,
    }
    return QCSummary(passed, scans.drop(columns=_INTERNAL_COLUMNS).round(3), summary, skip_reason)


def remove_stale_qc_images(image_directory: Path, batch_names: Collection[str]) -> None:
    """Delete the subdirectories of `image_directory` that are not among `batch_names`."""
    for batch_directory in image_directory.glob("*"):
        if batch_directory.name not in batch_names:
            shutil.rmtree(batch_directory)


def _suggest_flip(failed: pd.DataFrame, passed_count: int) -> str:
    """Return advice on datscan.flip if one reversal fails more scans than pass, or else ""."""
    counts = failed["problem_code"].value_counts()
    if counts.empty or counts.iloc[0] <= passed_count:
        return ""
    if (code := counts.index[0]) not in _FLIPS_BY_PROBLEM_CODE:
        return ""
    message = failed.loc[failed["problem_code"] == code, "problem"].iloc[0]
    return (
        f"{counts.iloc[0]} scans failed QC for the same reason: {message}. If the images in "
        f"qc/datscan/pictures confirm this, set datscan.flip: {_FLIPS_BY_PROBLEM_CODE[code]}."
    )
