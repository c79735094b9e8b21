"""Whether a scan or sample is from baseline."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from nigra.core.scan_dates import DAYS_PER_MONTH, compute_elapsed_days
from nigra.core.timepoints import BASELINE_MONTHS, SINGLE_SESSION_NAMES, parse_stated_months
from nigra.stats.added_value.dataset import MAX_BASELINE_MONTH
from nigra.tables.parsing.visit_labels import parse_visit_label

MIN_BASELINE_MONTH = -12
# Conversion names a session without a date or a label by a hash of its study, which has no order.
_HASH_SESSION_PATTERN = r"x[0-9a-f]{6}"
_FOLLOW_UP_PATTERN = r"(?i)(fu|follow\W?up|post|retest|rescan)\d*"
# One label follows another if that order is over this many times as frequent as the reverse.
_MIN_ORDER_RATIO = 4


def is_baseline_month(months: pd.Series, max_month: float = MAX_BASELINE_MONTH) -> pd.Series:
    """Return whether each of `months` is between `MIN_BASELINE_MONTH` and `max_month`."""
    return months.between(MIN_BASELINE_MONTH, max_month)


def select_baseline_dates(scores: pd.DataFrame) -> pd.Series:
    """Return the date of each participant's baseline visit in the feature table `scores`."""
    visits = scores[scores["month"].between(*BASELINE_MONTHS)]
    visits = visits.sort_values("month", key=abs, kind="stable")
    return visits.groupby("participant")["date"].first()


def select_nearest_rows(
    participant_ids: pd.Series, months: pd.Series, max_month: float = MAX_BASELINE_MONTH
) -> pd.Series:
    """Return the label of each participant's row nearest month 0, indexed by participant.

    A row of `participant_ids` and `months` that is from baseline, up to `max_month`, is preferred.
    """
    keys = pd.DataFrame(
        {"is_outside": ~is_baseline_month(months, max_month), "distance": months.abs()}
    )
    rows = participant_ids[keys.sort_values(["is_outside", "distance"]).index].drop_duplicates()
    return pd.Series(rows.index, pd.Index(rows, name="participant")).sort_index()


def get_visit_labels(scans: pd.DataFrame) -> pd.Series:
    """Return the column visit of `scans` where it exists and is not empty, and else session."""
    visits = scans.get("visit", scans["session"]).astype("str").fillna("")
    return visits.mask(visits == "", scans["session"]).astype("str")


def infer_scan_months(scans: pd.DataFrame) -> pd.Series:
    """Return each scan's months from baseline, without clinical data; infinity if not known.

    `scans` has the columns participant, session, date and optionally visit. It must include the
    scans that failed QC, so that a later one does not become the first. A label that states a month
    takes precedence. Otherwise a participant's first scan is month 0, unless its label names a
    follow-up, and dates give the months of the others.
    """
    labels = get_visit_labels(scans)
    ordered = _sort_scans(
        scans.assign(
            label=labels,
            stated_month=parse_stated_months(labels),
            is_follow_up=labels.str.fullmatch(_FOLLOW_UP_PATTERN),
        )
    )
    is_first = ~ordered["participant"].duplicated()
    first_scans = ordered.assign(month=_infer_initial_months(ordered))[is_first]
    first_scans = first_scans.set_index("participant").loc[ordered["participant"]]
    first_scans = first_scans.set_axis(ordered.index)
    elapsed_months = compute_elapsed_days(first_scans["date"], ordered["date"]) / DAYS_PER_MONTH
    months = first_scans["month"] + elapsed_months.mask(is_first, 0)
    return ordered["stated_month"].fillna(months).fillna(np.inf).reindex(scans.index)


def _sort_scans(scans: pd.DataFrame) -> pd.DataFrame:
    """Return `scans` in each participant's temporal order: by date if all have one, else label."""
    labels, stated_months, is_dated = scans["label"], scans["stated_month"], scans["date"].notna()
    is_visit_one = labels.map(lambda label: parse_visit_label(label) == ("numbered", 1))
    # Of the scans of unknown month, visit 1 and then the dated ones directly follow a baseline.
    sort_months = stated_months.mask(is_dated & stated_months.isna(), 0.5)
    sort_months = sort_months.mask(is_visit_one.astype(bool), 0.25)
    return scans.assign(
        sort_month=sort_months.mask(is_dated.groupby(scans["participant"]).transform("all"), 0),
        sort_label=labels.str.casefold().str.replace(r"\d+", _pad_number, regex=True),
    ).sort_values(["sort_month", "date", "is_follow_up", "sort_label"])


def _infer_initial_months(scans: pd.DataFrame) -> pd.Series:
    """Return the month that each of the sorted `scans` has if it is its participant's first."""
    labels, participant_ids = scans["label"], scans["participant"]
    is_date_label = labels == scans["date"].dt.strftime("%Y%m%d")
    is_generic = is_date_label | labels.isin(SINGLE_SESSION_NAMES)
    is_numbered = labels.map(lambda label: parse_visit_label(label).kind == "numbered").astype(bool)
    is_later = ~is_generic & (
        labels.isin(_find_later_labels(labels, participant_ids))
        | scans["is_follow_up"]
        | (is_numbered & (scans["stated_month"] == 0).any())
    )
    has_hash = labels.str.fullmatch(_HASH_SESSION_PATTERN).groupby(participant_ids).transform("any")
    is_unordered = has_hash & participant_ids.duplicated(keep=False)
    return scans["stated_month"].fillna(
        pd.Series(0.0, scans.index).mask(is_later | is_unordered, np.inf)
    )


def _find_later_labels(labels: pd.Series, participant_ids: pd.Series) -> set[str]:
    """Return those of `labels`, which are in temporal order, that follow a participant's first.

    A repeated label is not later, nor are the conditions of a crossover, such as "on" and "off".
    """
    counts = Counter(zip(labels.groupby(participant_ids).transform("first"), labels, strict=True))
    return {
        label
        for (first_label, label), count in counts.items()
        if count > _MIN_ORDER_RATIO * counts[label, first_label]
    }


def _pad_number(match: re.Match[str]) -> str:
    return match[0].zfill(9)
