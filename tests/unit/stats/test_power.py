"""The stated power is compared with the rejection rate in simulated cohorts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr, ndtri, softmax
from statsmodels.stats.power import normal_power

from nigra.stats.intervals import compute_normal_interval
from nigra.stats.metrics import compute_held_out_auc
from nigra.stats.power import (
    compute_detectable_auc_gain,
    compute_detectable_r2_gain,
    find_detectable_gain,
)


@given(st.floats(0.01, 1), st.floats(0.001, 0.05))
def test_find_detectable_gain_matches_z_test_for_constant_standard_error(standard_error, level):
    gains = np.linspace(0, 5, 7)
    gain = find_detectable_gain(gains, np.full(7, standard_error), level)
    assert normal_power(gain / standard_error, 1, level, "larger") == pytest.approx(0.8)


def simulate_r2_gain(rng, participant_count, explained_fraction):
    """Return the leave-one-out gain of a regression on one predictor over the mean."""
    predictor, noise = rng.normal(size=(2, participant_count))
    outcome = np.sqrt(explained_fraction) * predictor + np.sqrt(1 - explained_fraction) * noise
    predictor, outcome = predictor - predictor.mean(), outcome - outcome.mean()
    residuals = outcome - predictor * (predictor @ outcome) / (predictor @ predictor)
    leverage = 1 / participant_count + predictor**2 / (predictor @ predictor)
    differences = (outcome / (1 - 1 / participant_count)) ** 2 - (residuals / (1 - leverage)) ** 2
    return compute_normal_interval(
        differences.mean(), differences.std(ddof=1) / participant_count**0.5
    )


@pytest.mark.parametrize("participant_count", [60, 400])
def test_compute_detectable_r2_gain_achieves_target_power(participant_count):
    rng = np.random.default_rng(0)
    null_gains = (simulate_r2_gain(rng, participant_count, 0) for _ in range(30))
    detectable_gain = np.median(
        [compute_detectable_r2_gain(g, 0, participant_count) for g in null_gains]
    )
    # Fitting the slope costs about 1 / participant_count of the explained fraction.
    explained_fraction = detectable_gain + 1 / participant_count
    gains = [simulate_r2_gain(rng, participant_count, explained_fraction) for _ in range(600)]
    # The differences are skewed, so the normal approximation is conservative in a small cohort.
    assert 0.72 < np.mean([gain["low"] > 0 for gain in gains]) < 0.92


@given(st.integers(40, 3000), st.floats(-0.5, 0.9), st.floats(0, 0.02))
def test_compute_detectable_r2_gain_grows_with_fewer_participants_or_more_tests(
    count, baseline_r2, relative_error
):
    gain = compute_normal_interval(0, relative_error * (1 - baseline_r2))
    detectable_gain = compute_detectable_r2_gain(gain, baseline_r2, count)
    assert 0 < compute_detectable_r2_gain(gain, baseline_r2, 2 * count) < detectable_gain
    assert detectable_gain < compute_detectable_r2_gain(gain, baseline_r2, count, 0.0025)


@pytest.mark.parametrize(("baseline_r2", "participant_count"), [(0, 5), (1, 100)])
def test_compute_detectable_r2_gain_is_none_for_tiny_cohort_or_perfect_baseline(
    baseline_r2, participant_count
):
    assert (
        compute_detectable_r2_gain(compute_normal_interval(0, 0), baseline_r2, participant_count)
        is None
    )


def test_compute_detectable_auc_gain_achieves_target_power():
    rng, classes = np.random.default_rng(1), np.arange(200) % 2

    def draw_log_odds(separation):
        return separation * (separation * (classes - 0.5) + rng.normal(size=200))

    def get_probabilities(log_odds):
        return softmax(np.outer(log_odds, [0, 1]), axis=1)

    baselines = (get_probabilities(draw_log_odds(1)) for _ in range(9))
    detectable_gain = np.median(
        [compute_detectable_auc_gain(classes, p, p, None, 0) for p in baselines]
    )
    # In the binormal model AUC = ndtr(d / sqrt(2)), and independent markers add their d².
    added_separation = np.sqrt(2 * ndtri(ndtr(0.5**0.5) + detectable_gain) ** 2 - 1)
    detections = []
    for _ in range(300):
        baseline = draw_log_odds(1)
        first, second = (
            compute_held_out_auc(classes, get_probabilities(log_odds))
            for log_odds in (baseline, baseline + draw_log_odds(added_separation))
        )
        detections.append(second.estimate_gain(first)["low"] > 0)
    assert np.mean(detections) == pytest.approx(0.8, abs=0.08)


def test_compute_detectable_auc_gain_is_none_for_one_class_or_perfect_baseline():
    classes = np.arange(40) % 2
    perfect = np.eye(2)[classes]
    assert compute_detectable_auc_gain(classes, perfect, perfect, None, 0) is None
    assert compute_detectable_auc_gain(0 * classes, perfect, perfect, None, 0) is None
