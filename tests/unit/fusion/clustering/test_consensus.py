import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.fusion.clustering.consensus import (
    compute_chance_level,
    compute_coassignment,
    compute_consensus_labels,
)


def test_compute_chance_level_equals_mean_under_permutation():
    rng = np.random.default_rng(0)
    labels = rng.choice(3, (1500, 40), p=[0.6, 0.3, 0.1])
    coassignment = compute_coassignment(labels)
    np.testing.assert_allclose(coassignment, (labels[:, :, None] == labels[:, None]).mean(axis=0))
    permuted = compute_coassignment(rng.permuted(labels, axis=1))[~np.eye(40, dtype=bool)]
    assert compute_chance_level(coassignment) == pytest.approx(permuted.mean())


@given(st.integers(0, 1000))
def test_compute_consensus_labels_recovers_noisy_partitions_ordered_by_size(seed):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat([1, 2, 3], [25, 20, 15]))
    noisy = np.where(rng.random((100, 60)) < 0.3, rng.integers(1, 4, (100, 60)), truth)
    np.testing.assert_array_equal(
        compute_consensus_labels(compute_coassignment(noisy), seed), truth
    )


def test_compute_coassignment_with_weights_equals_repeated_partitions():
    rng = np.random.default_rng(0)
    partitions, weights = rng.integers(3, size=(1200, 15)), rng.integers(5, size=1200)
    expected = compute_coassignment(partitions.repeat(weights, axis=0))
    np.testing.assert_array_equal(compute_coassignment(partitions, weights), expected)
