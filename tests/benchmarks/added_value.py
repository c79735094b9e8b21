"""The false claims and power of the added-value table, and the power of trials of stated size."""

from dataclasses import replace

import numpy as np

from tests.benchmarks.calibration import print_achieved_power
from tests.unit.prognosis.trials.simulated_trials import Population
from tests.unit.stats.added_value.cohorts import Scenario, list_gains

# Fixed before the first run, and used for no design choice.
NULL_SEEDS, POWER_SEEDS, TRIAL_SEEDS = (
    range(start, start + 100) for start in (163_000, 164_000, 162_000)
)
SCENARIOS = {
    "annual visits": Scenario(),
    "severity predicts change; heavy tails; dropout": Scenario(
        severity_effect=0.7, is_irregular=True
    ),
    "months 0, 12 and 60": Scenario(months=(0, 12, 60)),
    "months 0 and 60": Scenario(months=(0, 60)),
}


def measure_false_gain_rate(directory):
    """Of 100 cohorts of 200 patients with 50 tests each, how many have a false or a true claim."""
    for title, scenario in SCENARIOS.items():
        null_tests = [scenario.compute_tests(seed) for seed in NULL_SEEDS]
        claim_count = sum(bool(list_gains(tests)) for tests in null_tests)
        flagged_count = sum(
            any(row.get("is_baseline_error") for row in tests.values()) for tests in null_tests
        )
        planted = replace(scenario, explained=0.11)
        detected_count = sum(
            ("updrs2", "marker") in list_gains(planted.compute_tests(seed)) for seed in POWER_SEEDS
        )
        print(
            f"  {title}: any false claim in {claim_count}; a claim that only the correction "
            f"prevented in {flagged_count}; a predictor of 11% detected in {detected_count}",
            flush=True,
        )
    large = Scenario(count=1500, severity_effect=0.7)
    claim_count = sum(bool(list_gains(large.compute_tests(seed))) for seed in NULL_SEEDS)
    print(f"  1,500 patients, severity predicts change: any false claim in {claim_count}")


def check_stated_power(directory):
    """How often a gain is detected at its stated detectable value, among 50 tests."""
    for outcome, parameter, effects in [
        ("updrs2", "explained", [0, 0.07, 0.11]),
        ("fall", "log_hazard_ratio", [0, 0.55, 0.7]),
    ]:

        def run_cohort(effect, seed, outcome=outcome, parameter=parameter):
            row = Scenario(**{parameter: effect}).compute_tests(seed)[outcome, "marker"]
            return row["gain"]["value"], row["verdict"] == "gain", row["detectable_gain"]

        print_achieved_power(outcome, run_cohort, effects, 50)


def check_trial_power(directory):
    """The power of simulated trials whose size was stated for 80%, by design.

    Each of 25 cohorts of 400 patients states the sizes, and 100 trials of each size are simulated.
    """
    for title, endpoint, population, horizons in [
        ("score", "updrs3", Population(), (24, 60)),
        ("score, one forecast horizon", "updrs3", Population(), (24,)),
        ("score, each rate slowed by 30%", "updrs3", Population(is_proportional=True), (24, 60)),
        ("event", "fall", Population(), (24, 60)),
    ]:
        seeds = TRIAL_SEEDS[:25]
        plans = [population.plan_trial(endpoint, seed, 400, horizons)["designs"] for seed in seeds]
        print(f"  {title}:")
        for designs in zip(*plans, strict=True):
            powers = [
                population.simulate_power(endpoint, design, 100, seed + 1000)
                for design, seed in zip(designs, seeds, strict=True)
            ]
            size = np.median([design["per_arm"]["value"] for design in designs])
            print(
                f"    enrolled {designs[0]['share']:.0%}, adjustment {designs[0]['adjustment']}: "
                f"median {size:.0f} per arm, power {np.mean(powers):.1%} (SD {np.std(powers):.1%})",
                flush=True,
            )
