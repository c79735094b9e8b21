"""Which events and scores the cohort's follow-up allows to predict, and why not the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypedDict

import pandas as pd

from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.inputs.landmarks import (
    OUTCOME_WINDOW_FRACTION,
    get_future_values,
    select_at_risk,
)
from nigra.stats.disclosure import MIN_GROUP_SIZE
from nigra.stats.survival.incidence import CENSORED, OCCURRED

MIN_PARTICIPANT_COUNT, MIN_EVENT_COUNT = 25, 10
# A last visit that is scheduled at the horizon may take place a little before it.
_MIN_FOLLOW_UP_FRACTION = 0.95


@dataclass(frozen=True)
class Target:
    """The event or score `name`, predicted at month `landmark` for `horizon` months later."""

    name: str
    landmark: float
    horizon: float


@dataclass(frozen=True)
class PredictionPlan:
    """What is fitted in every fold.

    Attributes
    ----------
    landmarks, horizons : the requested months, in ascending order.
    scores : the requested scores that the cohort has.
    trusted_columns : the columns that may predict even if they are undated.
    risks, forecasts : the targets with enough outcomes.
    """

    landmarks: list[float]
    horizons: list[float]
    scores: list[str]
    trusted_columns: list[str]
    risks: list[Target]
    forecasts: list[Target]


class SkippedTarget(TypedDict):
    """An event or score (`kind`) without predictions. None stands for every landmark or horizon."""

    kind: str
    name: str
    landmark: float | None
    horizon: float | None
    reason: str


def plan_risks(
    events: pd.DataFrame, landmarks: Sequence[float], horizons: Sequence[float]
) -> tuple[list[Target], list[SkippedTarget]]:
    """Return the targets of the table `events` that can be fitted, and those that cannot."""
    targets, skipped = [], []
    for event, rows in events.groupby("event"):
        tables = {landmark: select_at_risk(rows, event, landmark) for landmark in landmarks}
        cases = {
            participant
            for table in tables.values()
            for participant in table.index[
                (table["status"] == OCCURRED) & (table["time"] <= max(horizons))
            ]
        }
        if len(cases) < MIN_EVENT_COUNT:
            reason = (
                f"too few events: fewer than {MIN_EVENT_COUNT} within {max(horizons):g} months "
                "after a landmark"
            )
            skipped.append(_skip_target("event", event, reason))
            continue
        for landmark, horizon in product(landmarks, horizons):
            if problem := _describe_follow_up_problem(tables[landmark], horizon):
                skipped.append(_skip_target("event", event, problem, landmark, horizon))
            else:
                targets.append(Target(event, landmark, horizon))
    return targets, skipped


def plan_forecasts(
    cohort: PrognosisCohort,
    scores: Sequence[str],
    landmarks: Sequence[float],
    horizons: Sequence[float],
) -> tuple[list[Target], list[SkippedTarget]]:
    """Return the targets of `scores` that `cohort` allows to fit, and those that it does not."""
    targets, skipped = [], []
    first_months = cohort.get_visit_months()["first"]
    for score in scores:
        if score not in cohort.visits:
            skipped.append(_skip_target("score", score, "the cohort has no dated values of it"))
            continue
        last_months = (
            cohort.visits[score]
            .dropna()
            .index.to_frame(index=False)
            .groupby("participant")["month"]
            .max()
        )
        for landmark, horizon in product(landmarks, horizons):
            values = get_future_values(cohort.visits[score], landmark, horizon)
            values = values[first_months[values.index] <= landmark]
            if len(values) < MIN_PARTICIPANT_COUNT:
                reason = (
                    f"too few visits: fewer than {MIN_PARTICIPANT_COUNT} participants have it "
                    f"within {OUTCOME_WINDOW_FRACTION * horizon:g} months of month "
                    f"{landmark + horizon:g}"
                )
            elif (
                last_months >= landmark + _MIN_FOLLOW_UP_FRACTION * horizon
            ).sum() < MIN_EVENT_COUNT:
                reason = f"too few visits: fewer than {MIN_EVENT_COUNT} follow-ups are that long"
            elif values.value_counts().iloc[1:].sum() < MIN_EVENT_COUNT:
                reason = f"fewer than {MIN_EVENT_COUNT} values differ from the most common one"
            else:
                targets.append(Target(score, landmark, horizon))
                continue
            skipped.append(_skip_target("score", score, reason, landmark, horizon))
    return targets, skipped


def _describe_follow_up_problem(at_risk: pd.DataFrame, horizon: float) -> str | None:
    if len(at_risk) < MIN_PARTICIPANT_COUNT:
        return f"fewer than {MIN_PARTICIPANT_COUNT} participants are at risk"
    is_followed = at_risk["stop"] >= _MIN_FOLLOW_UP_FRACTION * horizon
    # Without much censoring, few remain only because nearly everyone had an event.
    if is_followed.sum() < MIN_GROUP_SIZE and (at_risk["status"] == CENSORED).mean() > 0.2:
        return f"fewer than {MIN_GROUP_SIZE} participants are followed for that long"
    return None


def _skip_target(
    kind: str, name: str, reason: str, landmark: float | None = None, horizon: float | None = None
) -> SkippedTarget:
    return SkippedTarget(kind=kind, name=name, landmark=landmark, horizon=horizon, reason=reason)
