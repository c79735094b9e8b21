"""Who is at risk at a landmark, what is known then, and what is observed afterwards.

A landmark is a month from baseline. A visit even a day after it is part of the future.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.core.timepoints import BASELINE_MONTHS
from nigra.stats.survival.incidence import OCCURRED

# The visit that stands for a horizon lies within this fraction of the horizon from it.
OUTCOME_WINDOW_FRACTION = 0.25


def select_at_risk(events: pd.DataFrame, event: str, landmark: float) -> pd.DataFrame:
    """Return the participants of the table `events` who are followed for `event` after `landmark`.

    The index is the participant, and the times are months since the landmark. The event of
    `status` lies in (`start`, `stop`], and at `stop` if they are equal. `time` is the midpoint for
    an event that occurred, and otherwise `stop`. An event that was present at its first
    assessment has an unknown onset, so that participant is never at risk. The others are at risk
    only from that assessment, since earlier landmarks would select them by their outcome. An
    assessment within `BASELINE_MONTHS` counts as one at month 0.
    """
    return stack_at_risk(events[events["event"] == event], [landmark]).drop(columns="landmark")


def stack_at_risk(rows: pd.DataFrame, landmarks: Sequence[float]) -> pd.DataFrame:
    """As `select_at_risk`, for the `rows` of one event at each of `landmarks`, with that column."""
    months, last_free, status = (
        rows[name].to_numpy() for name in ("month", "last_free_month", "status")
    )
    grid = np.array(landmarks, float)
    is_followed = (_get_entry_months(rows) <= grid[:, None]) & (months > grid[:, None])
    landmark_indices, indices = np.nonzero(is_followed & np.isfinite(last_free))
    origins, status = grid[landmark_indices], status[indices]
    start, stop = (last_free[indices] - origins).clip(0), months[indices] - origins
    time = np.where(status == OCCURRED, (start + stop) / 2, stop)
    return pd.DataFrame(
        {"start": start, "stop": stop, "time": time, "status": status, "landmark": origins},
        pd.Index(rows["participant"])[indices],
    )


def list_late_entries(events: pd.DataFrame, landmarks: Sequence[float]) -> pd.DataFrame:
    """Return the participant and reason for each row of `events` first assessed after a landmark.

    The reason names the last of `landmarks` at which the participant is therefore not at risk.
    """
    grid = np.sort(landmarks)
    missed_counts = grid.searchsorted(_get_entry_months(events))
    rows = events.assign(landmark=grid[missed_counts - 1])[missed_counts > 0]
    reasons = [
        f"first assessed for the event {event} after the landmark at month {landmark:g}"
        for event, landmark in zip(rows["event"], rows["landmark"], strict=True)
    ]
    return rows[["participant"]].assign(reason=reasons)


def _get_entry_months(events: pd.DataFrame) -> FloatArray:
    """Return the month from which each row of `events` may be at risk."""
    months = events["first_assessed_month"].to_numpy(float)
    return np.where(months <= BASELINE_MONTHS[1], 0, months)


def get_last_values(visits: pd.DataFrame, landmark: float) -> pd.DataFrame:
    """Return each participant's last value of each column of `visits` up to `landmark`."""
    return visits[visits.index.get_level_values("month") <= landmark].groupby("participant").last()


def get_future_values(values: pd.Series, landmark: float, horizon: float) -> pd.Series:
    """Return each participant's value nearest to `horizon` months after `landmark`.

    `values` is a column of the cohort's visits. Participants without a value within
    `OUTCOME_WINDOW_FRACTION` of the horizon are omitted. Of two equally near, the earlier counts.
    """
    return select_outcome_visits(values, landmark, horizon).droplevel("month")


def select_outcome_visits(values: pd.Series, landmark: float, horizon: float) -> pd.Series:
    """As `get_future_values`, but keep the visit's month in the index."""
    distances = abs(values.index.get_level_values("month").to_numpy() - landmark - horizon)
    is_near = distances <= OUTCOME_WINDOW_FRACTION * horizon
    rows = np.flatnonzero(is_near & np.isfinite(values.to_numpy()))
    rows = rows[distances[rows].argsort(kind="stable")]
    return values.iloc[rows[np.unique(values.index.codes[0][rows], return_index=True)[1]]]
