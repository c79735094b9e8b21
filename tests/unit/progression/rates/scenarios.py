"""Linear courses with a known rate, observed under treatment and dropout that follow them."""

import numpy as np
import pandas as pd

MEAN_RATE = 4.0
SCENARIOS = [
    "random start",
    "start by severity",
    "and informative dropout",
    "and dose escalation",
    "start by observed score",
]
_YEARS = np.array([0, 0.5, 1, 2, 3, 4, 5])
_STATE_SHIFTS = {"untreated": 0, "off": -3, "on": -8}


def draw_courses(scenario, seed, patient_count=400):
    """Return the visits' metadata, their positions on one axis, and each patient's true rate.

    The three middle `SCENARIOS` are cumulative. Escalation hides half of the decline after the
    start of treatment.
    """
    rng = np.random.default_rng(seed)
    shape = (patient_count, len(_YEARS))
    level, rate, threshold = rng.normal([20, MEAN_RATE, 26], [6, 2, 4], (patient_count, 3)).T[
        ..., None
    ]
    years = _YEARS + (_YEARS > 0) * rng.uniform(-0.1, 0.1, shape)
    position = level + rate * years + rng.normal(0, 3, shape)
    if scenario == "random start":
        start = rng.uniform(0.25, 3, (patient_count, 1))
    elif scenario == "start by observed score":
        start = np.where(position > threshold, years + 0.05, np.inf).min(axis=1, keepdims=True)
    else:
        start = np.maximum((threshold - level) / rate.clip(min=0.01), 0.25)
    is_treated = years > start
    state = np.where(is_treated, rng.choice(["off", "on"], shape, p=[0.8, 0.2]), "untreated")
    position += np.vectorize(_STATE_SHIFTS.get)(state)
    decline_on_treatment = rate.clip(min=0) * (years - start).clip(min=0)
    if scenario == "and dose escalation":
        position -= decline_on_treatment / 2
    exit_years = np.full((patient_count, 1), np.inf)
    if scenario in ("and informative dropout", "and dose escalation"):
        exit_years = rng.exponential(1 / (0.05 * np.exp(0.4 * (rate - MEAN_RATE))))
    visits = pd.DataFrame(
        {
            "participant": np.arange(patient_count).repeat(len(_YEARS)),
            "years": years.ravel(),
            "state": state.ravel(),
            "motor": position.ravel(),
        }
    )[(years < exit_years).ravel()].reset_index(drop=True)
    return visits.drop(columns="motor"), visits[["motor"]], rate.ravel()
