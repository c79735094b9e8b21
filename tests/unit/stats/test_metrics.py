import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from nigra.stats.metrics import compute_held_out_auc
from nigra.stats.model_selection import assign_stratified_folds


def draw_scores(rng, participant_count, signal=1.0):
    classes = rng.permutation(np.arange(participant_count) % 3)
    return classes, (signal * np.eye(3)[classes] + rng.normal(size=(participant_count, 3))).round(1)


@given(st.integers(0, 999), st.integers(6, 60))
def test_compute_held_out_auc_equals_scikit_learn_with_ties(seed, participant_count):
    classes, scores = draw_scores(np.random.default_rng(seed), participant_count)
    expected = [roc_auc_score(classes == c, scores[:, c]) for c in range(3)]
    assert compute_held_out_auc(classes, scores).by_class == pytest.approx(expected)


def test_compute_held_out_auc_compares_only_within_folds():
    rng = np.random.default_rng(0)
    classes, scores = draw_scores(rng, 90)
    folds = assign_stratified_folds(classes, 5, rng)
    original, shifted = (
        compute_held_out_auc(classes, scores + k * folds[:, None], folds) for k in (0, 100)
    )
    assert shifted.by_class == pytest.approx(original.by_class)


def test_estimate_macro_covers_true_auc_and_ignores_repeats():
    rng, covered = np.random.default_rng(1), []
    for _ in range(300):
        classes, scores = draw_scores(rng, 120)
        estimate = compute_held_out_auc(
            classes, scores, assign_stratified_folds(classes, 5, rng)
        ).estimate_macro()
        covered.append(estimate["low"] < 0.7602 < estimate["high"])
    assert 0.9 < np.mean(covered) < 0.99
    once, twice = (
        compute_held_out_auc(classes, np.array([scores] * n)).estimate_macro() for n in (1, 2)
    )
    assert twice == pytest.approx(once)


def test_compute_held_out_auc_skips_absent_class():
    auc = compute_held_out_auc(np.array([0, 0, 1, 1]), np.eye(3)[[0, 0, 1, 1]])
    assert auc.estimate_per_class()[2] is None
    assert auc.estimate_macro()["value"] == 1
    assert auc.estimate_gain(auc) == {"value": 0, "low": 0, "high": 0}
