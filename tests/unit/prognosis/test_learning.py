"""The transforms, mixed models and penalties, against independent references."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import skew
from sklearn.linear_model import BayesianRidge

from nigra.prognosis.learning.design import add_training_landmarks
from nigra.prognosis.learning.shrinkage import PenaltyStructure, average_solutions
from nigra.prognosis.learning.trajectories import VisitSums, fit_trajectories
from nigra.prognosis.learning.transforms import fit_skew_transform
from nigra.stats.models.mixed_effects import fit_mixed_model


def test_transform_removes_skew_in_either_direction_and_leaves_symmetric_column():
    normal = np.random.default_rng(0).normal(size=2000)
    values = np.column_stack([np.exp(normal), 100 - np.exp(normal), normal])
    transform = fit_skew_transform(values)
    assert np.sign(transform.curvature).tolist() == [1, -1, 0]
    assert abs(skew(transform.transform_values(values))).max() < 0.4


def test_transform_keeps_steps_of_rare_rating():
    ratings = np.repeat(np.arange(5.0), [800, 100, 50, 30, 20])[:, None]
    steps = np.diff(fit_skew_transform(ratings).transform_values(np.arange(5.0)[:, None])[:, 0])
    assert steps.min() > steps.max() / 3


@given(arrays(float, (30, 1), elements=st.integers(-(10**6), 10**6).map(lambda value: value / 7)))
def test_transform_is_monotone_and_bounded(values):
    values = np.sort(np.append(values, [[-1], [1]], axis=0), axis=0)
    transformed = fit_skew_transform(values).transform_values(values)[:, 0]
    assert (np.diff(transformed) >= -1e-12).all()
    assert -1e-12 <= transformed[0] < transformed[-1] <= 1 + 1e-12


def test_trajectories_agree_with_restricted_maximum_likelihood():
    rng = np.random.default_rng(0)
    participants = np.repeat(np.arange(300), 6)
    times, effects = rng.normal(size=1800), rng.normal(size=(300, 2)) * [0.7, 0.3]
    values = effects[participants, 0] + (0.4 + effects[participants, 1]) * times
    values += rng.normal(0, 0.5, 1800)
    is_observed = rng.random(1800) < 0.8
    is_observed[::6] = True
    column = np.where(is_observed, values, np.nan)[:, None]
    (sums,) = VisitSums.from_rows(column, times, participants, 300, [np.ones(1800, bool)])
    actual = fit_trajectories(sums, np.nansum(column**2, axis=0))
    design = pd.DataFrame({"intercept": 1.0, "slope": times})[is_observed]
    expected = fit_mixed_model(
        pd.Series(values[is_observed]), design, pd.Series(participants[is_observed]), 2
    )
    np.testing.assert_allclose([actual.intercept[0], actual.slope[0]], expected.effects, atol=0.003)
    assert actual.residual_variance[0] == pytest.approx(expected.residual_variance, rel=0.02)
    deviations = expected.participant_effects - expected.effects
    np.testing.assert_allclose(np.hstack(actual.predict_effects(sums)), deviations, atol=0.03)


def test_shared_penalty_agrees_with_bayesian_ridge():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(400, 60))
    target = design @ rng.normal(0, 0.1, 60) + rng.normal(size=400)
    expected = BayesianRidge(fit_intercept=False).fit(design, target)
    information, score = expected.alpha_ * design.T @ design, expected.alpha_ * target @ design
    structure = PenaltyStructure(np.full(60, 50.0), np.zeros(60, int), np.arange(60))
    precisions = structure.precisions
    for _ in range(10):
        precisions = structure.update_shared(information, score, precisions)
    assert precisions[0] == pytest.approx(expected.lambda_, rel=0.05)


def test_penalty_by_variable_recovers_sparse_effect_better():
    rng = np.random.default_rng(0)
    design, expected = rng.normal(size=(150, 40)), np.eye(40)[0]
    information, score = design.T @ design, (design @ expected + rng.normal(size=150)) @ design
    structure = PenaltyStructure(np.full(40, 40.0), np.zeros(40, int), np.arange(40))
    shared, _, by_variable = (
        np.linalg.norm(average_solutions(information, score, [penalty]) - expected)
        for penalty in structure.list_penalties(information, score, structure.precisions)
    )
    assert by_variable < 0.85 * shared


def test_training_landmarks_include_requested_ones_on_annual_grid():
    assert add_training_landmarks([0, 12, 24], 60) == [0, 12, 24, 48, 72, 96]
    assert add_training_landmarks([12], 24) == [0, 12, 24, 36, 48, 60]
