from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.duration.survfunc import CumIncidenceRight
from statsmodels.regression.linear_model import WLS

from nigra.stats.added_value.outcomes import compute_time_lost, estimate_rates
from nigra.stats.added_value.regression import RegressionData, compute_held_out_errors
from nigra.stats.added_value.significance import Hypothesis, compute_significance


def draw_data(seed, count=60, column_count=2):
    """Return uniform errors, which are never winsorized, and no replicates."""
    rng = np.random.default_rng(seed)
    demographics, scores, predictors = (rng.normal(size=(count, k)) for k in (1, 2, column_count))
    outcome = scores[:, 0] + 0.2 * predictors[:, 0] + rng.uniform(-1, 1, count)
    weights, replicates = rng.uniform(0.7, 1.4, count), np.full((count, 2), np.nan)
    return RegressionData(outcome, weights, demographics, scores, replicates, predictors)


def test_compute_held_out_errors_equals_refitting_without_each_participant():
    data = draw_data(0, count=25)
    weights = data.weights / data.weights.mean()
    design = np.column_stack([np.ones(25), data.demographics, data.scores, data.predictors])
    for errors, size in zip(compute_held_out_errors(data), [1, 4, 6], strict=True):
        columns, penalty = design[:, :size], np.diag([0, 0, 0, 0, 8, 8][:size])
        for index in range(25):
            weighted = columns.T * np.where(np.arange(25) == index, 0, weights)
            coefficients = np.linalg.solve(weighted @ columns + penalty, weighted @ data.outcome)
            residual = data.outcome[index] - columns[index] @ coefficients
            assert errors[index] == pytest.approx(weights[index] * residual**2)


def test_compute_significance_without_replicates_equals_nested_f_test():
    data = draw_data(1)
    baseline = np.column_stack([np.ones(60), data.demographics, data.scores])
    restricted, full = (
        WLS(data.outcome, design, data.weights).fit()
        for design in (baseline, np.hstack([baseline, data.predictors]))
    )
    actual = compute_significance(data, Hypothesis())
    assert actual.p == pytest.approx(full.compare_f_test(restricted)[1])


def test_compute_significance_has_uniform_p_values_for_retest_of_noisy_baseline():
    results = []
    for seed in range(300):
        severity, *noise = np.random.default_rng(seed).normal(size=(5, 300, 1))
        scores, replicates, retest, outcome = (severity + 0.5 * values for values in noise)
        data = RegressionData(
            outcome[:, 0], np.ones(300), scores[:, :0], scores, replicates, retest
        )
        results.append(compute_significance(data, Hypothesis()))
    assert max(result.p_uncorrected for result in results) < 0.01
    # Half of the corrected estimates have the other sign, and get a p-value of 1.
    p_values = np.array([result.p for result in results])
    assert (p_values < 0.05).mean() < 0.05
    assert (p_values < 0.5).mean() == pytest.approx(0.25, abs=0.07)


def test_compute_significance_detects_one_column_among_more_columns_than_participants():
    data = draw_data(2, count=100, column_count=300)
    data = replace(data, outcome=data.outcome + 0.4 * data.predictors[:, 7])
    assert compute_significance(data, Hypothesis()).p < 0.01


def test_compute_significance_is_none_for_copy_of_covariate():
    data = draw_data(3)
    assert compute_significance(replace(data, predictors=2 * data.scores), Hypothesis()) is None


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 2)), min_size=1, max_size=20))
def test_compute_time_lost_without_censoring_is_observed_time_lost(rows):
    time, status = np.array(rows).T
    expected = np.maximum(6 - time, 0) * (status == 1)
    np.testing.assert_allclose(compute_time_lost(time, status, 6), expected, atol=1e-9)


def test_compute_time_lost_approximates_jackknife_of_aalen_johansen_area():
    rng = np.random.default_rng(0)
    time, status = rng.integers(1, 12, 150).astype(float), rng.integers(0, 3, 150)

    def compute_area(is_included):
        curve = CumIncidenceRight(time[is_included], status[is_included])
        return np.diff(curve.cinc[0], prepend=0) @ np.maximum(8 - curve.times, 0)

    area = compute_area(np.ones(150, bool))
    expected = [150 * area - 149 * compute_area(np.arange(150) != index) for index in range(30)]
    actual = compute_time_lost(time, status, 8)
    assert actual.mean() == pytest.approx(area)
    np.testing.assert_allclose(actual[:30], expected, atol=0.05)


def test_estimate_rates_does_not_attribute_common_curvature_to_short_follow_up():
    index = pd.MultiIndex.from_product(
        [range(80), range(12, 61, 12)], names=["participant", "month"]
    )
    keys = index.to_frame()
    values = (keys["month"] / 12) ** 2 + keys["participant"]
    rates = estimate_rates(values[(keys["participant"] < 40) | (keys["month"] <= 24)])["rate"]
    # The plain slopes are 6 and 3.
    assert rates[0] == pytest.approx(rates[79], abs=0.02)


def test_estimate_rates_weights_by_precision_and_omits_single_visits():
    index = pd.MultiIndex.from_product(
        [range(300), range(12, 61, 12)], names=["participant", "month"]
    )
    last_months = np.repeat([60, 24, 12], 500)
    values = pd.Series(np.random.default_rng(0).normal(size=1500), index)
    weights = estimate_rates(values[index.get_level_values("month") <= last_months])["weight"]
    assert list(weights.index) == list(range(200))
    # The squared years are 10 and 0.5, and all variance is error.
    assert 10 < weights[0] / weights[199] <= 20
