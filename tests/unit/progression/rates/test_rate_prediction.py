from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nigra.progression.rates.rate_prediction import predict_rates
from tests.unit.progression.cohorts import draw_cohort


@pytest.mark.slow
def test_predict_rates_claims_gain_only_beyond_severity():
    patients, rng = (
        draw_cohort(0, "gaussian", 300, 0, items_per_domain=2)[0],
        np.random.default_rng(0),
    )
    # The items share a factor, so that scaling reverses none of them.
    values = rng.normal(10, 1, patients.values.shape) + rng.normal(size=(300, 1, 1))
    patients = replace(patients, values=values)
    baseline = patients.values[:, 0]
    signals = {"severity": 3 * baseline.mean(axis=1), "contrast": baseline[:, 0] - baseline[:, 1]}
    slopes = pd.DataFrame(signals, patients.participant_ids) + rng.normal(size=(300, 2))
    severity, contrast = predict_rates(patients, slopes, 0).values()
    assert severity["r2"]["low"] > 0.3 > 0 > severity["gain_over_severity"]["low"]
    assert contrast["gain_over_severity"]["low"] > 0.3 > 0.05 > contrast["severity_only_r2"]["high"]
