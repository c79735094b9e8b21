"""Cohorts whose scores have measurement error, with or without a true predictor of change."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nigra.stats.added_value.dataset import Measurement, OutcomeDataset
from nigra.stats.added_value.evaluation import add_verdicts, evaluate_measurements

SCORES = ["updrs2", "updrs3", "moca"]
ANNUAL_MONTHS = (0, 12, 24, 36, 48, 60)
# With a true SD of 1, the reliability of a baseline score is 0.8.
ERROR_SD = 0.5


@dataclass(frozen=True)
class Scenario:
    """Three correlated scores, a milestone that is a threshold on one, and an unrelated event.

    Attributes
    ----------
    explained : the share of the observed five-year change in updrs2 that `marker` explains.
    log_hazard_ratio : the effect of an SD of `marker` on the event `fall`.
    change_sd : the SD of the true five-year change.
    severity_effect : the five-year change per SD of true baseline severity.
    is_irregular : adds heavy tails, and dropout that is earlier with severe disease.
    """

    count: int = 200
    months: tuple[int, ...] = ANNUAL_MONTHS
    explained: float = 0
    log_hazard_ratio: float = 0
    change_sd: float = 1
    severity_effect: float = 0
    is_irregular: bool = False

    def draw_cohort(self, seed):
        """Return an `OutcomeDataset` and ten measurements, of which only `marker` can predict."""
        rng, count, months = np.random.default_rng(seed), self.count, np.array(self.months, float)
        participant_ids = pd.Index([f"p{index:04}" for index in range(count)], name="participant")

        def draw_noise(*shape):
            return (
                rng.standard_t(4, shape) / 2**0.5 if self.is_irregular else rng.normal(size=shape)
            )

        common, marker, *noise = rng.normal(size=(12, count))
        severity = 0.5**0.5 * (common + rng.normal(size=(3, count)))
        change = 1.5 + self.change_sd * draw_noise(3, count) + self.severity_effect * severity
        variance = self.change_sd**2 + self.severity_effect**2 + 2 * ERROR_SD**2
        change[0] += np.sqrt(variance * self.explained / (1 - self.explained)) * marker
        values = severity[..., None] + change[..., None] * months / 60
        values += ERROR_SD * draw_noise(*values.shape)
        last_months = np.full(count, 60.0)
        if self.is_irregular:
            last_months = rng.exponential(150 * np.exp(-0.5 * common)).clip(max=60)
        is_attended = months <= last_months[:, None]
        index = pd.MultiIndex.from_product(
            [participant_ids, months], names=["participant", "month"]
        )
        visits = pd.DataFrame(values.reshape(3, -1).T, index, SCORES)[is_attended.ravel()]

        is_reached = (values[1] > 1.8) & is_attended
        is_event = is_reached.any(axis=1)
        stops = np.where(is_event, months[is_reached.argmax(axis=1)], (months * is_attended).max(1))
        fall_times = rng.exponential(120 * np.exp(-self.log_hazard_ratio * marker))
        events = {
            "milestone": {"stop": stops, "status": is_event},
            "fall": {
                "stop": np.minimum(fall_times, last_months),
                "status": fall_times < last_months,
            },
        }
        dataset = OutcomeDataset.from_follow_up(
            pd.DataFrame(
                {"age": 60 + 9 * noise[0], "sex": np.where(noise[1] > 0, "male", "female")},
                participant_ids,
            ),
            visits,
            SCORES,
            {name: pd.DataFrame(columns, participant_ids) for name, columns in events.items()},
            landmark=0,
            horizon=60,
        )
        predictors = {
            "marker": marker,
            "updrs2 retest": severity[0] + 0.3 * noise[2],
            "updrs3 retest": severity[1] + 0.3 * noise[3],
            "severity axes": (severity + 0.5 * rng.normal(size=(3, count))).T,
            "severity group": np.where(common > 0.5, "severe", "mild"),
            "composite with updrs2": values[0, :, 0] + severity[0] + 0.5 * noise[4],
            "skewed": np.exp(common + noise[5]),
            "rare variant": np.where(noise[6] > 1.6, "carrier", "none"),
            "regions": 0.5 * common[:, None] + rng.normal(size=(count, 30)),
            "noise": noise[7],
        }
        return dataset, [
            Measurement(name, "features", pd.DataFrame(columns, participant_ids))
            for name, columns in predictors.items()
        ]

    def compute_tests(self, seed):
        """Return the table's tests by outcome and measurement."""
        rows, _ = evaluate_measurements(*self.draw_cohort(seed))
        return {(row["outcome"], row["predictors"]): row for row in add_verdicts(rows)}


def list_gains(tests):
    return {key for key, row in tests.items() if row["verdict"] == "gain"}
