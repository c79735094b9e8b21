"""Sample sizes for the time to an event, by the log-rank test (Lakatos's method)."""

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray, IntArray
from nigra.prognosis.trials.designs import (
    ENROLLED_STRATUM_COUNTS,
    MIN_ENROLLED,
    STRATUM_COUNT,
    DesignSizes,
    TrialSettings,
    assign_strata,
    draw_resample_counts,
)
from nigra.stats.survival.incidence import CENSORED, COMPETING, OCCURRED

_INTERVAL_COUNT = 24


def size_event_trials(
    patients: pd.DataFrame, settings: TrialSettings, seed: int
) -> list[DesignSizes]:
    """Return the designs that the columns of `patients` allow, the plain design first.

    `patients` has one row for each patient who is free of the event at baseline: `time`, from 0 to
    `settings.months`, `status`, and optionally `risk`, an out-of-fold risk score. The placebo arm
    has their events, dropout and competing events. Treatment multiplies the hazard within each
    sextile of `risk` by 1 - `settings.slowing`. `seed` is the bootstrap's.
    """
    has_risk = "risk" in patients
    strata = (
        assign_strata(patients["risk"].to_numpy()) if has_risk else np.zeros(len(patients), int)
    )
    time, status = patients["time"].to_numpy(), patients["status"].to_numpy()
    counts = draw_resample_counts(len(patients), seed)
    at_risk, events = _project_arms(counts, strata, patients, settings)
    is_dropout = (status == COMPETING) | ((status == CENSORED) & (time < settings.months))

    def size_design(stratum_count: int, adjustment: str) -> DesignSizes:
        is_enrolled = strata < stratum_count
        enrolled_counts = (counts @ is_enrolled).clip(1)
        arms = at_risk[:, :, :stratum_count], events[:, :, :stratum_count]
        if adjustment == "none":
            arms = arms[0].sum(axis=2, keepdims=True), arms[1].sum(axis=2, keepdims=True)
        per_arm = settings.noncentrality * enrolled_counts / _compute_noncentrality(*arms)
        event_fractions = arms[1][:, 0].sum(axis=(1, 2)) / enrolled_counts[0]
        details = {
            "event_fraction": event_fractions[0],
            "expected_events": per_arm[0] * event_fractions.sum(),
            "dropout": is_dropout[is_enrolled].mean(),
        }
        return DesignSizes((counts @ is_enrolled) / len(patients), adjustment, per_arm, details)

    designs = [size_design(STRATUM_COUNT, "none")]
    if has_risk:
        designs.append(size_design(STRATUM_COUNT, "prognostic"))
        for stratum_count in ENROLLED_STRATUM_COUNTS:
            is_enrolled = strata < stratum_count
            if not is_enrolled.all() and (is_enrolled & ~is_dropout).sum() >= MIN_ENROLLED:
                designs += [size_design(stratum_count, name) for name in ("none", "prognostic")]
    return designs


def _project_arms(
    counts: FloatArray, strata: IntArray, patients: pd.DataFrame, settings: TrialSettings
) -> tuple[FloatArray, FloatArray]:
    """Return the expected numbers at risk and of events if each arm were a copy of the cohort.

    Both have the shape (arm, resample, stratum, interval), with the placebo arm first.
    """
    time = patients["time"].to_numpy()
    intervals = (np.ceil(time / settings.months * _INTERVAL_COUNT) - 1).clip(0, _INTERVAL_COUNT - 1)
    cells = np.eye(STRATUM_COUNT * _INTERVAL_COUNT)[
        strata * _INTERVAL_COUNT + intervals.astype(int)
    ]

    def count_cells(is_counted: pd.Series) -> FloatArray:
        totals = counts @ (cells * is_counted.to_numpy()[:, None])
        return totals.reshape(-1, STRATUM_COUNT, _INTERVAL_COUNT)

    exits, events = count_cells(patients["time"] > 0), count_cells(patients["status"] == OCCURRED)
    at_risk = exits[..., ::-1].cumsum(axis=-1)[..., ::-1]
    hazards = events / at_risk.clip(1)
    treated_hazards = 1 - (1 - hazards) ** (1 - settings.slowing)
    loss_hazards = (exits - events) / (at_risk - events).clip(1)
    retained = np.cumprod((1 - treated_hazards) * (1 - loss_hazards), axis=-1)
    treated_at_risk = at_risk[..., :1] * np.insert(retained[..., :-1], 0, 1, axis=-1)
    return np.array([at_risk, treated_at_risk]), np.array(
        [events, treated_at_risk * treated_hazards]
    )


def _compute_noncentrality(at_risk: FloatArray, events: FloatArray) -> FloatArray:
    """Return the squared mean of the stratified log-rank z statistic, for each resample."""
    total_at_risk, total_events = at_risk.sum(axis=0).clip(1e-12), events.sum(axis=0)
    placebo_fractions = at_risk[0] / total_at_risk
    excess_events = (events[0] - placebo_fractions * total_events).sum(axis=(1, 2))
    variances = placebo_fractions * (1 - placebo_fractions) * total_events
    variances *= 1 - total_events / total_at_risk
    return (excess_events**2 / variances.sum(axis=(1, 2)).clip(1e-12)).clip(1e-12)
