"""Bias and coverage of the progression rates when treatment and dropout follow the course."""

import pandas as pd

from nigra.progression.rates.rate_model import fit_rates
from nigra.stats.intervals import Z_95
from tests.unit.progression.rates.scenarios import MEAN_RATE, SCENARIOS, draw_courses

SEEDS = range(1000, 1060)


def measure_rate_coverage(output_directory):
    """The mean rate (true: 4) and coverage of its 95% intervals, in cohorts of 400 patients."""
    records = []
    for scenario in SCENARIOS:
        for seed in SEEDS:
            metadata, positions, true_rates = draw_courses(scenario, seed)
            fit = fit_rates(metadata, positions)
            (summary,), rates = fit.summary, fit.participant_rates
            errors = (rates["rate"] - true_rates[rates["participant"].astype(int)]).abs()
            personal = {"primary": (errors < Z_95 * rates["rate_se"]).mean()}
            records += [
                {
                    "scenario": scenario,
                    "model": model,
                    "rate": estimate["value"],
                    "coverage": estimate["low"] < MEAN_RATE < estimate["high"],
                    "personal_coverage": personal.get(model),
                    "dropout": (metadata.groupby("participant")["years"].max() < 4.5).mean(),
                }
                for model, estimate in (
                    {"primary": summary["rate"]} | summary["sensitivity"]
                ).items()
            ]
    print(
        pd.DataFrame(records).groupby(["scenario", "model"], sort=False).mean().round(2).to_string()
    )
