"""Simulate the events that follow a participant's course: treatment, exit and conversion."""

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray

STUDY_MONTHS = 60
STARTING_DOSE_MG = 300
_MONTHS = np.arange(1, 2 * STUDY_MONTHS + 1)
# The protocol enrolls patients who are not expected to need treatment in the first months.
_MIN_TREATMENT_MONTH = 4
# Part III's loading on axis 1 and its yearly change at a rate of 1, in logits.
_SEVERITY_PER_AXIS1, _SEVERITY_PER_YEAR = 0.4, 0.13
_DOSE_STEP_MG, _DOSE_MG_PER_YEAR, _DOSE_MG_PER_SEVERITY = 50, 40, 400
# Yearly hazards at a severity of 0 and the mean age.
_DEATH_HAZARD, _WITHDRAWAL_HAZARD, _CONVERSION_HAZARD = 0.006, 0.005, 0.063
_DEATH_HAZARD_RATIO_IN_PATIENTS = 1.5
_DEATH_LOG_HAZARD_PER_YEAR_OF_AGE = 0.09


def draw_course(
    participants: pd.DataFrame, treatment_delay: FloatArray, rng: np.random.Generator
) -> pd.DataFrame:
    """Draw the months of the events that depend on each participant's motor severity.

    Parameters
    ----------
    participants : has arm, has_disease, age, axis1, burden, motor_rate and dropout_month.
    treatment_delay : the months to treatment at a constant severity of 0, by participant. That
        time passes exp(severity) times as fast.
    rng : the source of randomness.

    Returns
    -------
    `participants` with treated_from, conversion_month and death_month, which are infinite for an
    event that does not occur, and last_month, the last month in the study.
    """
    has_disease = participants[["has_disease"]].to_numpy(bool)
    baseline = _SEVERITY_PER_AXIS1 * participants[["axis1"]].to_numpy()
    change = _SEVERITY_PER_YEAR * participants[["motor_rate"]].to_numpy() * _MONTHS / 12
    severity = baseline + participants[["burden"]].to_numpy() + change
    age_difference = participants[["age"]].to_numpy() + _MONTHS / 12 - 61.5

    def draw_event_month(yearly_hazard: FloatArray) -> FloatArray:
        return _find_first_month(yearly_hazard / 12, rng.exponential(size=len(participants)))

    death_month = draw_event_month(
        _DEATH_HAZARD
        * np.exp(_DEATH_LOG_HAZARD_PER_YEAR_OF_AGE * age_difference)
        * np.where(has_disease, _DEATH_HAZARD_RATIO_IN_PATIENTS * np.exp(0.5 * severity), 1)
    )
    withdrawal_month = draw_event_month(_WITHDRAWAL_HAZARD * has_disease * np.exp(severity))
    is_prodromal = (participants[["arm"]] == "prodromal").to_numpy()
    conversion_month = draw_event_month(_CONVERSION_HAZARD * is_prodromal * np.exp(1.5 * severity))
    treated_from = _find_first_month(has_disease * np.exp(severity), treatment_delay)
    exit_month = np.minimum(participants["dropout_month"].to_numpy(), withdrawal_month)
    return participants.assign(
        treated_from=treated_from.clip(min=_MIN_TREATMENT_MONTH),
        conversion_month=conversion_month,
        # A death after leaving the study is not recorded.
        death_month=np.where(death_month <= exit_month, death_month, np.inf),
        last_month=np.minimum(exit_month, death_month - 1).astype(int),
    )


def compute_dose(motor_rate: pd.Series, months_on_treatment: pd.Series) -> pd.Series:
    """Return the levodopa dose in mg a day; 0 where `months_on_treatment` is negative.

    The dose is raised on each anniversary of its start, by more for a higher `motor_rate`.
    """
    yearly_increase = (
        _DOSE_MG_PER_YEAR + _DOSE_MG_PER_SEVERITY * _SEVERITY_PER_YEAR * motor_rate
    ).clip(lower=0)
    increase = yearly_increase * (months_on_treatment.clip(lower=0) // 12)
    dose = STARTING_DOSE_MG + _DOSE_STEP_MG * (increase / _DOSE_STEP_MG).round()
    return dose.where(months_on_treatment >= 0, 0.0)


def _find_first_month(increments: FloatArray, thresholds: FloatArray) -> FloatArray:
    """Return the month in which each row's cumulative sum reaches its threshold, or infinity."""
    is_reached = increments.cumsum(axis=1) >= thresholds[:, None]
    return np.where(is_reached.any(axis=1), _MONTHS[is_reached.argmax(axis=1)], np.inf)
