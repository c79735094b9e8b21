"""Size the trial of the settings from a cohort's observed endpoint and prognostic scores."""

import re
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.inputs.landmarks import get_future_values, get_last_values, select_at_risk
from nigra.prognosis.trials.designs import DesignSizes, TrialSettings, summarize_designs
from nigra.prognosis.trials.score_change import size_score_trials
from nigra.prognosis.trials.time_to_event import size_event_trials
from nigra.resources import load_yaml
from nigra.stats.added_value.outcomes import estimate_rates
from nigra.stats.disclosure import MIN_GROUP_SIZE
from nigra.stats.model_selection import assign_hashed_fold
from nigra.stats.survival.incidence import CENSORED, OCCURRED
from nigra.tables.parsing.text import normalize_name
from nigra.tables.visits.item_names import match_item_names

MIN_COMPLETERS, MIN_EVENTS = 30, 10
# Rates, free of regression to the mean, use visits up to this multiple of the trial's length.
_RATE_WINDOW_FACTOR = 2.75
# A visit within this fraction of the trial's length from its end is the final visit.
_FINAL_VISIT_FRACTION = 0.125
_DAYS_PER_MONTH = 365.25 / 12
# If more of the patients are censored, an absence of complete follow-up is not due to the events.
_MAX_CENSORED_FRACTION = 0.2
_NO_SCORE_NOTE = (
    "Enrichment and prognostic adjustment need out-of-fold predictions of the endpoint from month "
    "0. Check that prognosis.landmarks has 0, that a score is in prognosis.scores, and that the "
    "endpoint is not listed as skipped."
)
_NO_RATE_NOTE = (
    "Enrichment is not sized, since too few patients have two visits after baseline. Without them "
    "its saving cannot be told from regression to the mean."
)


class _EndpointError(Exception):
    """The cohort cannot size a trial on the endpoint. The message is the stated result."""


def plan_trial(
    cohort: PrognosisCohort,
    settings: TrialSettings,
    *,
    forecasts: pd.DataFrame,
    risks: pd.DataFrame,
    visit_dates: pd.DataFrame,
    fold_count: int,
    seed: int,
) -> dict[str, Any]:
    """Return the content of prognosis/trial.json. If no size is possible, `reason` says why.

    `forecasts` and `risks` are the out-of-fold predictions for `cohort`, from `fold_count` folds.
    `visit_dates` has the columns participant, month and date, and identifies who enrolled too
    recently to have finished. `seed` is the bootstrap's.
    """
    is_due = ~cohort.participants.index.isin(_list_recent_enrollees(cohort, visit_dates, settings))
    summary: dict[str, Any] = asdict(settings)
    summary |= {"kind": None, "reason": None, "notes": [], "designs": []}
    summary["enrolled_too_recently"] = int((~is_due).sum())
    cohort = cohort.select_participants(cohort.participants.index[is_due])
    events, scores = sorted(cohort.events["event"].unique()), list(cohort.visits)
    if not (matches := _match_endpoint(settings.endpoint, events, scores)):
        examples = [*forecasts["score"].unique(), *risks["event"].unique()] or events + scores
        reason = (
            f"The cohort has no score or event named {settings.endpoint}. Set trial.endpoint to "
            f"one that it has, such as {', '.join(examples[:8])}."
            if is_due.any()
            else f"No patient enrolled at least {settings.months:g} months before the data end."
        )
        return summary | {"reason": reason}
    kind, name = matches[0]
    summary |= {"kind": kind, "endpoint": name}
    try:
        if kind == "score":
            patients, notes = _build_score_table(
                cohort.visits[name], forecasts, settings.months, fold_count
            )
            summary["observed"] = int(patients["change"].count())
            designs: list[DesignSizes] = size_score_trials(patients, settings, seed)
        else:
            patients, notes = _build_event_table(cohort, name, risks, settings.months, fold_count)
            summary["observed"] = int((patients["status"] == OCCURRED).sum())
            designs = size_event_trials(patients, settings, seed)
    except _EndpointError as error:
        return summary | {"reason": str(error)}
    groups = sorted(cohort.participants.filter(["group"]).stack().dropna().unique())
    if len(groups) > 1:
        notes.append(
            f"The trial enrolls the groups {', '.join(groups)} together, so enrichment may select "
            "by group. To size a trial in one group, name only that one in prognosis.groups."
        )
    return summary | {
        "people": len(patients),
        "notes": notes,
        "designs": summarize_designs(designs),
    }


def _match_endpoint(endpoint: str, events: list[str], scores: list[str]) -> list[tuple[str, str]]:
    """Return the kind and name of those `events` and `scores` that `endpoint` means, best first.

    An event precedes a column of its name, which is usually its indicator. As in prognosis.scores,
    the ON exam is used if the cohort has no other.
    """
    candidates = [("event", name) for name in events] + [("score", name) for name in scores]
    matches = [c for c in candidates if normalize_name(c[1]) == normalize_name(endpoint)]
    for spelling in (endpoint, f"{endpoint}_on"):
        matches += [("score", name) for name in match_item_names([spelling], scores).values()]
    return matches


def _get_worsening_sign(score: str) -> int:
    """Return 1 if `score` rises as the disease worsens, -1 if it falls, and 0 if unknown."""
    patterns, name = load_yaml("trials.yaml"), normalize_name(score)
    is_rising, is_falling = (bool(re.fullmatch(patterns[k], name)) for k in ("rising", "falling"))
    return is_rising - is_falling


def _list_recent_enrollees(
    cohort: PrognosisCohort, visit_dates: pd.DataFrame, settings: TrialSettings
) -> pd.Index:
    """Return who was not yet due for the final visit when the data end, and so is no dropout."""
    rows = visit_dates.dropna(subset=["date", "month"]).set_index("participant")
    months = (rows["date"] - pd.Timestamp(0)).dt.days / _DAYS_PER_MONTH
    baselines = (months - rows["month"]).groupby("participant").median()
    event_months = baselines + cohort.events.groupby("participant")["month"].max()
    last_month = pd.concat([months, event_months]).max()
    return baselines.index[baselines + settings.months > last_month + 1]


def _build_score_table(
    values: pd.Series, forecasts: pd.DataFrame, months: float, fold_count: int
) -> tuple[pd.DataFrame, list[str]]:
    """Return the input of `size_score_trials` for the visits' `values`, and notes on it."""
    baseline = get_last_values(values.to_frame("baseline"), 0)["baseline"].dropna()
    change = get_future_values(values, 0, months).reindex(baseline.index) - baseline
    if change.count() < MIN_COMPLETERS:
        raise _EndpointError(
            f"Only {change.count()} patients have {values.name} at baseline and near month "
            f"{months:g}, and {MIN_COMPLETERS} are needed. Change trial.endpoint or trial.months."
        )
    visit_months = values.index.get_level_values("month")
    is_follow_up = (visit_months > 0) & (visit_months <= _RATE_WINDOW_FACTOR * months)
    rates = estimate_rates(values[is_follow_up].dropna())
    has_rates = len(rates) >= max(MIN_COMPLETERS, change.count() / 2)
    trend = rates["rate"] @ rates["weight"] if has_rates else change.mean()
    worsening_sign = _get_worsening_sign(str(values.name))
    if trend * change.mean() <= 0 or worsening_sign * change.mean() < 0:
        problem = (
            "improves"
            if worsening_sign * change.mean() < 0
            else "does not change in the direction of its later trend"
        )
        raise _EndpointError(
            f"By month {months:g}, {values.name} {problem} (mean change {change.mean():z.2f}), so "
            "there is no worsening to slow. Symptomatic treatment or practice can cause this. "
            "Change trial.endpoint or trial.months."
        )
    patients = pd.DataFrame({"baseline": baseline, "change": change})
    rows = forecasts[(forecasts["score"] == values.name) & (forecasts["landmark"] == 0)]
    if rows.empty:
        return patients, [_NO_SCORE_NOTE]
    predicted = rows.pivot(index="participant", columns="month", values="value")
    predicted = predicted.reindex(baseline.index).sub(baseline, axis="index")
    final = predicted.iloc[:, abs(predicted.columns - months).argmin()]
    patients["prediction"] = baseline + _center_within_folds(final, fold_count)
    if not has_rates:
        return patients, [_NO_RATE_NOTE]
    # Regression to the mean is the same at every horizon, so it cancels in their difference.
    ranking = final if predicted.shape[1] == 1 else predicted.iloc[:, -1] - predicted.iloc[:, 0]
    return patients.assign(ranking=_center_within_folds(ranking, fold_count)).join(rates), []


def _build_event_table(
    cohort: PrognosisCohort, event: str, risks: pd.DataFrame, months: float, fold_count: int
) -> tuple[pd.DataFrame, list[str]]:
    """Return the input of `size_event_trials` for `event`, and notes on it."""
    at_risk = select_at_risk(cohort.events, event, 0)
    # An event that is seen only at visits counts up to the final visit, even if that is late.
    visit_months = pd.Series(cohort.visits.index.get_level_values("month"), cohort.visits.index)
    ends = get_future_values(visit_months, 0, months).reindex(at_risk.index)
    is_exact = (at_risk["start"] == at_risk["stop"])[at_risk["status"] == OCCURRED].all()
    ends = ends.where(
        (abs(ends - months) <= _FINAL_VISIT_FRACTION * months) & (not is_exact), months
    )
    patients = pd.DataFrame(
        {
            "time": np.where(at_risk["stop"] >= ends, months, at_risk["stop"].clip(upper=months)),
            "status": at_risk["status"].where(at_risk["stop"] <= ends, CENSORED),
        }
    )
    rows = cohort.events[cohort.events["event"] == event]
    never_followed = rows["participant"][(rows["month"] <= 0) & (rows["status"] == CENSORED)]
    patients = patients.reindex(patients.index.union(never_followed), fill_value=0)
    event_count = (patients["status"] == OCCURRED).sum()
    if event_count < MIN_EVENTS or len(patients) < MIN_COMPLETERS:
        raise _EndpointError(
            f"Of {len(patients)} patients at risk, {event_count} had the event {event} by month "
            f"{months:g}; {MIN_COMPLETERS} patients and {MIN_EVENTS} events are needed. Change "
            "trial.endpoint or trial.months."
        )
    is_followed = patients["time"] >= (1 - _FINAL_VISIT_FRACTION) * months
    censored_fraction = (patients["status"] == CENSORED).mean()
    if is_followed.sum() < MIN_GROUP_SIZE and censored_fraction > _MAX_CENSORED_FRACTION:
        raise _EndpointError(
            f"Fewer than {MIN_GROUP_SIZE} patients are followed for the event {event} until month "
            f"{months:g}, so its hazard by then is unknown. Shorten trial.months."
        )
    rows = risks[(risks["event"] == event) & (risks["landmark"] == 0)]
    if rows.empty:
        return patients, [_NO_SCORE_NOTE]
    horizon = rows["horizon"].iloc[abs(rows["horizon"] - months).argmin()]
    risk = rows[rows["horizon"] == horizon].set_index("participant")["risk"].reindex(patients.index)
    log_hazards = np.log(-np.log1p(-risk.clip(1e-9, 1 - 1e-9)))
    return patients.assign(risk=_center_within_folds(log_hazards, fold_count)), []


def _center_within_folds(predictions: pd.Series, fold_count: int) -> pd.Series:
    """Return the out-of-fold `predictions` minus the mean of their fold.

    A fold with bad outcomes gets good predictions, since its model was fitted to the other folds.
    Selection on a weak score would otherwise enroll the folds with the mildest course.
    Patients who were never followed have no prediction. They get evenly spaced quantiles of the
    others', so that each design has its share of their dropout.
    """
    fold_ids = np.array([assign_hashed_fold(name, fold_count) for name in predictions.index])
    centered = predictions - predictions.groupby(fold_ids).transform("mean")
    is_missing = centered.isna()
    levels = (np.arange(is_missing.sum()) + 0.5) / max(is_missing.sum(), 1)
    centered[is_missing] = centered.quantile(levels).to_numpy()
    return centered.fillna(0)
