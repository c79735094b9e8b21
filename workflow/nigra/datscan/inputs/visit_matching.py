"""Matching of scans to participants and clinical visits, and the check of their laterality."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray
from nigra.core.assay_methods import select_best_covered_method
from nigra.core.exclusions import ExclusionLog
from nigra.core.scan_dates import DAYS_PER_MONTH, compute_elapsed_days, infer_visit_months
from nigra.core.timepoints import SINGLE_SESSION_NAMES
from nigra.exceptions import InputError
from nigra.stats.intervals import Z_95
from nigra.tables.parsing.identifiers import match_identifiers
from nigra.tables.parsing.text import normalize_name

logger = logging.getLogger(__name__)

MALE_INDICATORS = {"male": 1.0, "female": 0.0}
# PPMI gives only the month of a visit, which is stored as its first day.
_MID_MONTH_OFFSET = pd.Timedelta(days=14)
_MIN_LATERALITY_PARTICIPANTS = 10


@dataclass(frozen=True)
class MatchedScans:
    """The result of `match_scans`.

    Attributes
    ----------
    clinical : one row for each scan, with its group, age, sex and outcomes; see `add_scores`.
    binding_ratios : one row for each scan, with left and right swapped if the scans are mirrored.
    exclusions : the participant, session, outcome and reason of each missing outcome.
    summary : the content of matching.json.
    """

    clinical: pd.DataFrame
    binding_ratios: pd.DataFrame
    exclusions: pd.DataFrame
    summary: dict[str, Any]


def match_scans(
    scans: pd.DataFrame,
    participants: pd.DataFrame,
    scores: pd.DataFrame,
    reference_ratios: pd.DataFrame,
    outcomes: list[str],
    max_gap_days: int,
    is_simulated: bool,
) -> MatchedScans:
    """Give each scan its clinical values, and correct mirrored binding ratios.

    Parameters
    ----------
    scans : the scans that passed QC, with their binding ratios.
    participants, scores, reference_ratios : the feature tables participants, scores and dat.
    outcomes : columns of `scores`.
    max_gap_days : the maximum time between a scan and a visit whose values it takes.
    is_simulated : the origin of the inputs, which the summary records.
    """
    clinical = add_scores(link_scans(scans, participants), scores, outcomes, max_gap_days)
    binding_ratios = scans.filter(regex="^(participant|session|date)$|_(left|right)$")
    laterality = check_laterality(clinical, binding_ratios, reference_ratios, max_gap_days)
    if laterality["verdict"] == "mirrored":
        binding_ratios = swap_hemispheres(binding_ratios)
        logger.info(
            "the putamen asymmetry correlates negatively with the cohort's table, so the left and "
            "right binding ratios were swapped"
        )
    exclusions = list_exclusions(clinical, outcomes, max_gap_days)
    counts = exclusions.groupby(["outcome", "reason"]).size().reset_index(name="count")
    summary = {
        "simulated": is_simulated,
        "has_scores": bool(len(scores)),
        "gap": max_gap_days,
        "sides": laterality,
        "left_out": counts.to_dict("records"),
    }
    return MatchedScans(clinical, binding_ratios, exclusions, summary)


def link_scans(scans: pd.DataFrame, participants: pd.DataFrame) -> pd.DataFrame:
    """Return `scans` with the group, sex (as `male`) and age from the table `participants`.

    The column `clinical_id` is the identifier as `participants` spells it, or missing.
    """
    identifiers = match_identifiers(scans["participant"], participants["participant"])
    clinical_ids = scans["participant"].map(identifiers)
    demographics = participants.set_index("participant").reindex(clinical_ids).set_axis(scans.index)
    return scans[["participant", "session", "visit", "fold"]].assign(
        clinical_id=clinical_ids.astype("str"),
        date=pd.to_datetime(scans["date"].replace("", None)),
        group=demographics["group"],
        male=demographics["sex"].map(MALE_INDICATORS),
        age=demographics["age"],
    )


def get_patient_mask(clinical: pd.DataFrame) -> BoolArray:
    """Return the scans of the group pd in `clinical`, or all scans if no group is stated."""
    return ((clinical["group"] == "pd") | clinical["group"].isna().all()).to_numpy()


def find_nearest_visits(
    scans: pd.DataFrame,
    visits: pd.DataFrame,
    max_gap_days: float,
    required_column: str = "participant",
) -> pd.DataFrame:
    """Return each scan's nearest row of `visits` that has a value in `required_column`.

    `scans` is from `link_scans`. The result has its index, and is missing where no visit is within
    `max_gap_days`. `offset_days` is positive if the scan is later; `days` is its absolute value.

    Without comparable dates, the gap is measured from the month of the scan's visit label. Without
    months too, the labels must match, or the participant must have one scan and one visit.
    """
    visits = visits.reindex(columns=visits.columns.union(["month"], sort=False))
    scan_months = infer_visit_months(scans["visit"], scans["clinical_id"], visits)
    dates = visits["date"]
    visits = visits.assign(
        visit_date=dates.where(visits["cohort"] != "ppmi", dates + _MID_MONTH_OFFSET),
        visit_label=visits["visit"].fillna("").map(normalize_name),
    ).drop(columns=["date", "visit"])
    scan_keys = scans[["clinical_id", "date"]].assign(
        scan=scans.index, scan_label=scans["visit"].map(normalize_name), scan_month=scan_months
    )
    pairs = scan_keys.dropna(subset="clinical_id").merge(
        visits, left_on="clinical_id", right_on="participant"
    )
    days = compute_elapsed_days(pairs["visit_date"], pairs["date"])
    is_unlabeled = (pairs["scan_label"] == "") | (pairs["visit_label"] == "")
    has_same_label = (pairs["scan_label"] == pairs["visit_label"]) & ~is_unlabeled
    is_only_pair = ~pairs["clinical_id"].duplicated(keep=False) & (
        is_unlabeled | pairs["scan_label"].isin(SINGLE_SESSION_NAMES)
    )
    days = days.mask(days.isna() & (has_same_label | is_only_pair), 0)
    pairs["offset_days"] = days.fillna((pairs["scan_month"] - pairs["month"]) * DAYS_PER_MONTH)
    pairs["days"] = pairs["offset_days"].abs()
    nearest = (
        pairs[(pairs["days"] <= max_gap_days) & pairs[required_column].notna()]
        .sort_values(["days", "visit_date"])
        .drop_duplicates("scan")
    )
    return nearest.set_index("scan").reindex(scans.index)


def add_scores(
    scans: pd.DataFrame, scores: pd.DataFrame, outcomes: list[str], max_gap_days: int
) -> pd.DataFrame:
    """Return `scans` with the age at the scan, and two columns for each of `outcomes`.

    The column NAME is from the nearest visit in `scores` that has it, within `max_gap_days`.
    paper_NAME follows the paper: the nearest visit at any distance, with 0 for a missing score.
    """
    if invalid_outcomes := set(outcomes) - set(scores.select_dtypes("number")):
        raise InputError(
            f"Setting datscan.outcomes: {min(invalid_outcomes)} is not a numeric column of "
            "features/scores.parquet. List scores such as updrs3 or moca."
        )
    nearest = find_nearest_visits(scans, scores, np.inf)
    columns = {"age": (nearest["age"] + nearest["offset_days"] / 365.25).fillna(scans["age"])}
    for name in outcomes:
        columns[name] = find_nearest_visits(scans, scores, max_gap_days, name)[name]
        columns[f"paper_{name}"] = nearest[name].fillna(0).where(nearest["days"].notna())
    return scans.assign(**columns)


def list_exclusions(scans: pd.DataFrame, outcomes: list[str], max_gap_days: int) -> pd.DataFrame:
    """Return a row with the reason for each of `scans` and `outcomes` that has no value.

    `scans` is from `add_scores`, which was given `max_gap_days`.
    """
    rows = scans.melt(["participant", "session", "clinical_id"], outcomes, "outcome")
    rows = rows[rows["value"].isna()]
    reasons = np.where(
        rows["clinical_id"].isna(),
        "Participant not in the clinical cohort",
        f"No score within {max_gap_days} days",
    )
    exclusions = ExclusionLog(("participant", "session", "outcome"))
    exclusions.add_table(rows.assign(reason=reasons))
    return exclusions.to_frame()


def check_laterality(
    scans: pd.DataFrame,
    binding_ratios: pd.DataFrame,
    reference_ratios: pd.DataFrame,
    max_gap_days: int,
) -> dict[str, Any]:
    """Correlate the putamen asymmetry of `binding_ratios` with that of `reference_ratios`.

    Registration to a symmetric template cannot detect a left-right flip, but the cohort's table of
    ratios can. Each of `scans` is compared with its nearest row there, within `max_gap_days`.
    Returns the verdict, the participant count, and Pearson's r with its 95% confidence interval.
    """
    reference_ratios = select_best_covered_method(
        reference_ratios, ["reference"], pd.Index(scans["clinical_id"])
    )
    tables = {
        "measured": binding_ratios,
        "reference": find_nearest_visits(scans, reference_ratios, max_gap_days),
    }
    asymmetries = pd.DataFrame(
        {name: table["putamen_left"] - table["putamen_right"] for name, table in tables.items()}
    )
    # One scan for each participant, since the confidence interval assumes independent rows.
    asymmetries = asymmetries.dropna().groupby(scans["participant"]).first()
    if len(asymmetries) < _MIN_LATERALITY_PARTICIPANTS or not asymmetries.std().all():
        return {"verdict": "not_checked", "people": len(asymmetries), "r": None}
    z = np.arctanh(np.clip(asymmetries["measured"].corr(asymmetries["reference"]), -0.9999, 0.9999))
    margin = Z_95 / np.sqrt(len(asymmetries) - 3)
    r = {"value": np.tanh(z), "low": np.tanh(z - margin), "high": np.tanh(z + margin)}
    verdict = "agrees" if r["low"] > 0 else "mirrored" if r["high"] < 0 else "unclear"
    return {"verdict": verdict, "people": len(asymmetries), "r": r}


def swap_hemispheres(binding_ratios: pd.DataFrame) -> pd.DataFrame:
    """Return `binding_ratios` with the values of each _left and _right column exchanged."""
    opposite_sides = {"left": "right", "right": "left"}
    names = {
        name: f"{region}_{opposite_sides[side]}"
        for name in binding_ratios
        for region, _, side in [name.rpartition("_")]
        if side in opposite_sides
    }
    return binding_ratios.rename(columns=names)[binding_ratios.columns]
