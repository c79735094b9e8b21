import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group, zscore

from nigra.fusion.embedding.procrustes import (
    compute_procrustes_mean,
    count_retained_axes,
    orient_axes,
)


@given(st.integers(0, 1000))
def test_orient_axes_recovers_shape_from_rotated_and_reflected_copies(seed):
    rng = np.random.default_rng(seed)
    shape = np.linalg.qr(zscore(rng.normal(size=(40, 3))))[0] * [9, 5, 2]
    copies = shape @ ortho_group.rvs(3, size=30, random_state=seed)
    copies += rng.normal(0, 0.02, copies.shape)
    np.testing.assert_allclose(
        orient_axes(compute_procrustes_mean(copies), zscore(shape)), shape, atol=0.03
    )


def test_compute_procrustes_mean_is_independent_of_first_embedding():
    rng = np.random.default_rng(0)
    copies = rng.normal(size=(40, 4)) + rng.normal(0, 1.5, (12, 40, 4))
    forward, backward = compute_procrustes_mean(copies), compute_procrustes_mean(copies[::-1])
    np.testing.assert_allclose(forward @ forward.T, backward @ backward.T, atol=1e-3)


@pytest.mark.parametrize(
    ("fractions", "expected"), [([0.03] * 10, 4), ([0.5, 0.1, 0.1], 2), ([0.001] * 10, 10)]
)
def test_count_retained_axes_stops_at_ten_percent_of_variance(fractions, expected):
    assert count_retained_axes(np.array(fractions)) == expected


def test_compute_procrustes_mean_with_weights_equals_repeated_embeddings():
    rng = np.random.default_rng(0)
    embeddings, weights = rng.normal(size=(20, 3)) + rng.normal(size=(4, 20, 3)), [1, 5, 2, 9]
    expected = compute_procrustes_mean(embeddings.repeat(weights, axis=0))
    np.testing.assert_allclose(compute_procrustes_mean(embeddings, weights), expected, atol=1e-9)
