from dataclasses import replace

import numpy as np
import pytest

from nigra.progression.model import fit_model
from nigra.progression.rates.rate_analysis import analyze_rates
from tests.unit.progression.cohorts import ANCHORS, build_visits, draw_cohort


def run_rate_analysis(dataset):
    return analyze_rates(build_visits(dataset), fit_model(dataset, ANCHORS, False), 0)


@pytest.mark.slow
def test_analyze_rates_recovers_and_predicts_planted_rates():
    dataset, truth = draw_cohort(1, patient_count=250, level_step=1.5, items_per_domain=20)
    table, summary = run_rate_analysis(dataset)
    motor = table[table["axis"] == "motor"].set_index("participant")
    assert motor["rate"].corr(truth["motor"]) > 0.7
    assert summary["axes"][0]["prediction"]["r2"]["low"] > 0


@pytest.mark.slow
def test_analyze_rates_finds_no_prediction_from_baseline_noise():
    dataset = draw_cohort(2, "gaussian", patient_count=300)[0]
    rng = np.random.default_rng(0)
    constant_values = dataset.values.mean(axis=1, keepdims=True) + rng.normal(0, 0.3, (350, 6, 1))
    summary = run_rate_analysis(
        replace(dataset, values=constant_values + rng.normal(0, 0.2, dataset.values.shape))
    )[1]
    assert all(row["prediction"]["r2"]["value"] < 0.02 for row in summary["axes"])
