"""Populations with a known course, and an independent simulation of trials in them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, stdtr

from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.trials.designs import TrialSettings
from nigra.prognosis.trials.pipeline import plan_trial

MONTHS = np.array([0, 6, 12, 18, 24, 36, 48, 60.0])
TRIAL_MONTHS, SLOWING = 24, 0.3
FINAL_INDEX = 4
NO_DATES = pd.DataFrame({"participant": [], "month": [], "date": pd.to_datetime([])})


@dataclass(frozen=True)
class Population:
    """A score that worsens linearly, and an event that is seen at visits, with death and dropout.

    A standard normal marker explains `marker_share` of the variance of the annual rates, and
    multiplies the hazard by exp(`log_hazard_ratio` * marker). With `is_proportional`, treatment
    multiplies each patient's rate by 1 - SLOWING; otherwise it subtracts SLOWING times the mean.
    """

    marker_share: float = 0.5
    log_hazard_ratio: float = 0.8
    is_proportional: bool = False

    def draw_patients(self, rng, shape, min_marker_quantile=0.0, is_treated=False):
        """Return arrays of `shape`, for patients above `min_marker_quantile` of the marker."""
        pool = np.sort(rng.normal(size=100_000))
        marker = rng.choice(pool[int(min_marker_quantile * len(pool)) :], shape)
        rate_deviations = self.marker_share**0.5 * marker
        rate_deviations += (1 - self.marker_share) ** 0.5 * rng.normal(size=shape)
        rates = 2.5 + 1.8 * rate_deviations
        rates -= SLOWING * is_treated * (rates if self.is_proportional else rates.mean())
        levels = 20 + 8 * rng.normal(size=shape)
        values = levels[..., None] + rates[..., None] * MONTHS / 12
        values += 4 * rng.normal(size=values.shape)
        hazards = np.exp(self.log_hazard_ratio * marker) / 70 * (1 - SLOWING * is_treated)
        onsets = rng.exponential(1 / hazards)
        deaths, dropouts = rng.exponential(500, shape), rng.exponential(150, shape)
        last_visits = MONTHS[MONTHS.searchsorted(np.minimum(deaths, dropouts), "right") - 1]
        is_event = onsets <= last_visits
        is_death = ~is_event & (deaths < dropouts) & (deaths < 60)
        detections = MONTHS[MONTHS.searchsorted(onsets.clip(max=60))]
        return {
            "marker": marker,
            "values": np.where(last_visits[..., None] >= MONTHS, values, np.nan),
            "month": np.select([is_event, is_death], [detections, deaths], last_visits),
            "status": is_event + 2 * is_death,
        }

    def predict_score(self, patients, month):
        """Return the best forecast from the marker and a baseline whose reliability is 0.8."""
        rates = 2.5 + 1.8 * self.marker_share**0.5 * patients["marker"]
        return 20 + 0.8 * (patients["values"][..., 0] - 20) + rates * month / 12

    def draw_cohort(self, seed, count, horizons=(24, 60)):
        """Return an observational cohort, and the arguments of `plan_trial` that describe it."""
        patients = self.draw_patients(np.random.default_rng(seed), count)
        participant_ids = pd.Index([f"p{index:05}" for index in range(count)], name="participant")
        index = pd.MultiIndex.from_product(
            [participant_ids, MONTHS], names=["participant", "month"]
        )
        keys = pd.DataFrame({"participant": participant_ids})
        month, status = patients["month"], patients["status"]
        previous_visits = MONTHS[(MONTHS.searchsorted(month) - 1).clip(0)]
        cohort = PrognosisCohort(
            pd.DataFrame({"age": 60.0, "sex": "male"}, participant_ids),
            pd.DataFrame({"updrs3": patients["values"].ravel()}, index).dropna(),
            keys.assign(
                event="fall",
                status=status,
                month=month,
                last_free_month=np.where(status == 0, month, previous_visits),
                first_assessed_month=0.0,
            ),
        )
        forecasts = pd.concat(
            keys.assign(score="updrs3", landmark=0, month=h, value=self.predict_score(patients, h))
            for h in horizons
        )
        risk = 1 - np.exp(-np.exp(patients["marker"]) / 3)
        risks = keys.assign(event="fall", landmark=0, horizon=24, risk=risk)
        return cohort, {
            "forecasts": forecasts,
            "risks": risks,
            "visit_dates": NO_DATES,
            "fold_count": 10,
            "seed": 0,
        }

    def plan_trial(self, endpoint, seed, count, horizons=(24, 60)):
        cohort, arguments = self.draw_cohort(seed, count, horizons)
        return plan_trial(cohort, TrialSettings(endpoint, TRIAL_MONTHS, SLOWING, 0.8), **arguments)

    def simulate_power(self, endpoint, design, trial_count, seed):
        """Return the fraction of `trial_count` trials of `design` with a two-sided p below 0.05."""
        rng, shape = np.random.default_rng(seed), (trial_count, design["per_arm"]["value"])
        arms = [self.draw_patients(rng, shape, 1 - design["share"], arm) for arm in (False, True)]
        patients = {key: np.concatenate([arm[key] for arm in arms], axis=1) for key in arms[0]}
        is_treated = np.repeat([0.0, 1.0], shape[1])
        if endpoint == "fall":
            # The sextiles of a standard normal marker.
            limits = [-0.967, -0.431, 0, 0.431, 0.967] if design["adjustment"] != "none" else []
            strata = np.searchsorted(limits, patients["marker"])
            p_values = compute_log_rank_p(patients["month"], patients["status"], is_treated, strata)
        else:
            baseline = patients["values"][..., 0]
            covariates = {
                "none": [],
                "baseline": [baseline],
                "prognostic": [baseline, self.predict_score(patients, TRIAL_MONTHS)],
            }[design["adjustment"]]
            change = patients["values"][..., FINAL_INDEX] - baseline
            p_values = compute_ancova_p(change, is_treated, covariates)
        return (p_values < 0.05).mean()


def compute_ancova_p(change, is_treated, covariates):
    """Return each trial's p-value of the treatment coefficient, in its completers."""
    is_complete = ~np.isnan(change)
    design = np.stack(np.broadcast_arrays(is_treated, 1.0, *covariates, change)[:-1], axis=-1)
    design, change = design * is_complete[..., None], np.nan_to_num(change)[..., None]
    inverse = np.linalg.pinv(design.mT @ design)
    coefficients = inverse @ (design.mT @ change)
    degrees = is_complete.sum(axis=1) - design.shape[-1]
    variances = ((change - design @ coefficients) ** 2).sum(axis=(1, 2)) / degrees
    return 2 * stdtr(degrees, -abs(coefficients[:, 0, 0]) / np.sqrt(variances * inverse[:, 0, 0]))


def compute_log_rank_p(months, status, is_treated, strata):
    """Return each trial's stratified log-rank p-value, with the hypergeometric variance."""
    excess, variance = np.zeros((2, len(months)))
    for stratum in np.unique(strata):
        for month in MONTHS[1 : FINAL_INDEX + 1]:
            at_risk = (months >= month) & (strata == stratum)
            events = at_risk & (months == month) & (status == 1)
            risk_count, event_count = at_risk.sum(axis=1).clip(1), events.sum(axis=1)
            fraction = at_risk @ is_treated / risk_count
            excess += events @ is_treated - fraction * event_count
            tie_factor = (risk_count - event_count) / (risk_count - 1).clip(1)
            variance += fraction * (1 - fraction) * event_count * tie_factor
    return chdtrc(1, excess**2 / variance)
