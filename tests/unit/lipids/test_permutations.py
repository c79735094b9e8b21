import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.lipids.evaluation.batch_io import load_batches, save_batch
from nigra.lipids.evaluation.permutations import (
    compute_class_statistic,
    compute_report_frequencies,
    permute_participants,
    run_permutations,
)
from nigra.lipids.selection import selector
from nigra.lipids.selection.selector import MIN_VOTES_TO_REPORT, VOTING_METHODS, SelectionSettings
from tests.unit.lipids.datasets import draw_dataset


class FakeVoter:
    """Has the `votes` (n_methods, n_classes), and records the methods that are evaluated."""

    def __init__(self, votes, stepwise_score):
        self.votes, self.stepwise_score, self.methods = votes, stepwise_score, []

    def count_votes(self, methods):
        self.methods += methods
        return self.votes[[VOTING_METHODS.index(method) for method in methods]].sum(axis=0)


def build_voters(votes, scores):
    outcomes = zip(votes, scores, strict=True)
    return [list(map(FakeVoter, *outcome, strict=True)) for outcome in outcomes]


@given(st.integers(0, 2**32), st.integers(1, 3), st.integers(1, 12), st.integers(1, 8))
def test_compute_report_frequencies_finds_the_maximum_of_exhaustive_voting(
    seed, outcome_count, split_count, class_count
):
    rng = np.random.default_rng(seed)
    votes = rng.random((outcome_count, split_count, 4, class_count)) < rng.random(class_count)
    scores = rng.uniform(0, 99, (outcome_count, split_count, class_count))
    expected = (votes.sum(axis=2) >= MIN_VOTES_TO_REPORT).mean(axis=1)
    frequencies, mean_scores = compute_report_frequencies(build_voters(votes, scores))
    assert (frequencies <= expected).all()
    assert (
        compute_class_statistic(frequencies, mean_scores).max()
        == compute_class_statistic(expected, scores.mean(axis=1)).max()
    )


def test_compute_report_frequencies_fits_no_method_that_cannot_change_the_maximum():
    votes = np.zeros((2, 5, 4, 3), bool)
    votes[0, :, :, 1] = votes[1, :4, :, 2] = True
    voters = build_voters(votes, np.zeros((2, 5, 3)))
    compute_report_frequencies(voters)
    assert [voter.methods for voter in voters[0]] == [["univariate", "stepwise", "lasso"]] * 5
    assert [voter.methods for voter in voters[1]] == [["univariate", "stepwise"]] * 5


@pytest.mark.slow
def test_run_permutations_is_independent_of_the_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(selector, "TREE_COUNT", 20)
    dataset, settings = draw_dataset(0, 0.5, species_step=40), SelectionSettings(0)
    paths = [tmp_path / "0.npz", tmp_path / "1.npz"]
    for path, indices in zip(paths, [[9, 11], [10]], strict=True):
        save_batch(run_permutations(dataset, settings, indices, 3), indices, path)
    expected = run_permutations(dataset, settings, [9, 10, 11], 3)
    np.testing.assert_equal(load_batches(paths, ["updrs3"]), expected)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40).map(np.array))
def test_permute_participants_keeps_each_participants_samples_together(groups):
    rows = permute_participants(groups, np.random.default_rng(0))
    assert sorted(rows) == list(range(len(groups)))
    assert all(len(set(groups[rows][groups == group])) == 1 for group in set(groups))
