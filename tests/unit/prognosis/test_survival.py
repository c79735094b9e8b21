"""The survival functions against statsmodels, scikit-learn, closed forms and planted parameters."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import CumIncidenceRight
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

from nigra.prognosis.survival.hazards import FollowUp, compute_cumulative_incidence, fit_hazards
from nigra.prognosis.survival.metrics import (
    compute_brier_score,
    compute_calibration_slope,
    compute_net_benefit,
)
from nigra.stats.influence import compute_auc
from nigra.stats.survival.incidence import (
    compute_censoring_weights,
    estimate_cumulative_incidence,
)

KNOTS = np.linspace(0, 60, 6)
COEFFICIENTS = np.array([0.8, -0.5])
NO_PENALTY = np.full(2, 1e-9)


def draw_times(row_count, seed=0):
    """Return covariates, and the time and status under constant competing hazards."""
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(row_count, 2))
    times = np.column_stack(
        [
            rng.uniform(5, 120, row_count),
            rng.exponential(50 * np.exp(-design @ COEFFICIENTS)),
            rng.exponential(150, row_count),
        ]
    )
    return design, times.min(axis=1), times.argmin(axis=1)


def compute_true_risk(design, horizon):
    rates = np.exp(design @ COEFFICIENTS) / 50
    return rates / (rates + 1 / 150) * -np.expm1(-(rates + 1 / 150) * horizon)


def test_exact_times_agree_with_cox_regression():
    design, time, status = draw_times(800)
    at_risk = pd.DataFrame({"start": time, "stop": time, "time": time, "status": status})
    actual = fit_hazards(design, FollowUp.from_frame(at_risk, np.linspace(0, 120, 11)), NO_PENALTY)
    expected = PHReg(time, design, status=status == 1).fit()
    np.testing.assert_allclose(actual.coefficients, expected.params, atol=0.015)
    np.testing.assert_allclose(np.sqrt(actual.covariance.diagonal()), expected.bse, rtol=0.05)


def test_annual_visits_agree_with_complementary_log_log_regression():
    design, time, status = draw_times(1500)
    start = np.floor(time / 12) * 12
    follow_up = FollowUp.from_intervals(start, start + 12, status == 1, KNOTS)
    actual = fit_hazards(design, follow_up, NO_PENALTY)
    rows, intervals = np.nonzero((start + 12 * (status == 1))[:, None] >= KNOTS[1:])
    expected = GLM(
        (status[rows] == 1) & (start[rows] == KNOTS[intervals]),
        np.column_stack([design[rows], np.eye(5)[intervals]]),
        families.Binomial(families.links.CLogLog()),
    ).fit()
    np.testing.assert_allclose(actual.coefficients, expected.params[:2], atol=0.003)
    np.testing.assert_allclose(12 * actual.rates, np.exp(expected.params[2:]), rtol=0.03)
    np.testing.assert_allclose(np.sqrt(actual.covariance.diagonal()), expected.bse[:2], rtol=0.03)


def test_sparse_irregular_visits_recover_planted_hazard():
    rng = np.random.default_rng(1)
    design = rng.normal(size=(6000, 2))
    time = rng.exponential(50 * np.exp(-design @ COEFFICIENTS))
    visits = np.pad(rng.uniform(10, 40, (6000, 4)).cumsum(axis=1), [(0, 0), (1, 0)])
    last_free = (visits < time[:, None]).sum(axis=1) - 1
    start, stop = (visits[np.arange(6000), (last_free + step).clip(max=4)] for step in (0, 1))
    fit = fit_hazards(
        design, FollowUp.from_intervals(start, stop, last_free < 4, KNOTS), NO_PENALTY
    )
    np.testing.assert_allclose(fit.coefficients, COEFFICIENTS, atol=0.05)
    # Visits are too sparse to separate adjacent intervals, but their sums are identified.
    np.testing.assert_allclose(12 * fit.rates.cumsum(), KNOTS[1:] / 50, rtol=0.1)


def test_fit_without_events_is_finite():
    months = np.full(30, 60.0)
    follow_up = FollowUp.from_intervals(months, months, np.zeros(30, bool), KNOTS)
    fit = fit_hazards(draw_times(30)[0], follow_up, np.ones(2))
    assert 0 < fit.rates.max() < 1e-3
    assert abs(fit.coefficients).max() < 0.1


def test_cumulative_incidence_equals_closed_form():
    design = draw_times(5)[0]
    rates = np.exp(design @ COEFFICIENTS)[:, None] / np.full(5, 50)
    actual = compute_cumulative_incidence(rates, np.full((5, 5), 1 / 150), KNOTS, [7, 60])
    np.testing.assert_allclose(actual.T, [compute_true_risk(design, month) for month in (7, 60)])


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 1e3), min_size=10, max_size=10))
def test_risks_rise_with_horizon_and_causes_sum_to_at_most_one(values):
    first, second = np.reshape(values, (2, 1, 5))
    risks = compute_cumulative_incidence(first, second, KNOTS, np.arange(61))
    other_risks = compute_cumulative_incidence(second, first, KNOTS, np.arange(61))
    assert (np.diff(risks) >= 0).all()
    assert (risks + other_risks <= 1 + 1e-12).all()


def test_aalen_johansen_agrees_with_statsmodels():
    _, time, status = draw_times(400)
    expected = CumIncidenceRight(time, status)
    actual = estimate_cumulative_incidence(time, status, expected.times[50:300])
    np.testing.assert_allclose(actual["value"], expected.cinc[0][50:300])
    widths = (actual["high"] - actual["low"]) / (2 * 1.96)
    np.testing.assert_allclose(widths, expected.cinc_se[0][50:300], rtol=0.03)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 6), st.integers(0, 2)), min_size=1, max_size=25))
def test_weighted_incidence_equals_aalen_johansen_with_ties(rows):
    time, status = np.array(rows).T
    is_case, weights = compute_censoring_weights(time, status, 4)
    expected = estimate_cumulative_incidence(time, status, [4]).iloc[0]
    assert (is_case * weights).mean() == pytest.approx(expected["value"])
    assert 0 <= expected["low"] <= expected["value"] <= expected["high"] <= 1


def test_auc_equals_scikit_learn_and_its_error_equals_bootstrap():
    design, time, status = draw_times(300)
    risk = compute_true_risk(design, 36).round(1)
    is_case, weights = compute_censoring_weights(time, status, 36)
    actual = compute_auc(risk, is_case, weights)
    assert actual.value == pytest.approx(roc_auc_score(is_case, risk, sample_weight=weights))
    replicates = [
        compute_auc(risk[rows], *compute_censoring_weights(time[rows], status[rows], 36)).value
        for rows in np.random.default_rng(0).integers(300, size=(400, 300))
    ]
    assert np.linalg.norm(actual.influence) == pytest.approx(np.std(replicates), rel=0.12)


def test_true_risks_are_calibrated_under_censoring():
    design, time, status = draw_times(20_000)
    risk = compute_true_risk(design, 48)
    outcome = compute_censoring_weights(time, status, 48)
    for actual, expected in [
        (compute_calibration_slope(risk, *outcome), 1),
        (compute_brier_score(risk, *outcome), (risk * (1 - risk)).mean()),
        (compute_net_benefit(risk > 0.5, *outcome, 0.5), (2 * risk - 1).clip(0).mean()),
    ]:
        assert abs(actual.value - expected) < 3 * np.linalg.norm(actual.influence) < 0.1 * expected
    assert compute_calibration_slope(np.full(20_000, 0.3), *outcome) is None
