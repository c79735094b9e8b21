import numpy as np
import pytest
from sklearn.metrics import r2_score

from nigra.stats.regression_metrics import (
    bootstrap_r2,
    bootstrap_r2_gain,
    resample_grouped_r2,
    summarize_resamples,
)

TARGET, NOISE = np.random.default_rng(0).normal(size=(2, 200))
PREDICTIONS = {"model": TARGET + 0.5 * NOISE, "baseline": TARGET + 0.8 * NOISE}
ERRORS = {name: (values - TARGET) ** 2 for name, values in PREDICTIONS.items()}
REFERENCE_ERRORS = (TARGET - TARGET.mean()) ** 2
EXPECTED = {name: r2_score(TARGET, values) for name, values in PREDICTIONS.items()}


def test_bootstrap_r2_matches_scikit_learn_and_covers_true_value():
    actual = bootstrap_r2(ERRORS["model"], REFERENCE_ERRORS, np.random.default_rng(0))
    assert actual["value"] == pytest.approx(EXPECTED["model"])
    assert 0.6 < actual["low"] < 1 - 0.5**2 < actual["high"] < 0.9


def test_bootstrap_r2_gain_is_difference_of_r2():
    actual = bootstrap_r2_gain(*ERRORS.values(), REFERENCE_ERRORS, np.random.default_rng(0))
    assert actual["value"] == pytest.approx(EXPECTED["model"] - EXPECTED["baseline"])
    assert actual["low"] < 0.8**2 - 0.5**2 < actual["high"]


def test_resample_grouped_r2_gains_no_precision_from_repeated_rows():
    def estimate_r2(repeat_count):
        rows = np.arange(len(TARGET)).repeat(repeat_count)
        predictions = {"model": PREDICTIONS["model"][rows]}
        resamples = resample_grouped_r2(TARGET[rows], predictions, rows, np.random.default_rng(0))
        return summarize_resamples(resamples["model"], 0.025)

    assert estimate_r2(1)["value"] == pytest.approx(EXPECTED["model"])
    assert estimate_r2(4) == pytest.approx(estimate_r2(1))
