import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from nigra.fusion.snf.affinity import AffinityKernel, NeighborMatrix, select_neighbors
from nigra.fusion.snf.distances import compute_distances

SIZES, LEVEL_COUNTS = st.integers(10, 60), st.sampled_from([2, 4, 10**6])


@given(
    size=SIZES,
    level_count=LEVEL_COUNTS,
    k=st.integers(2, 9),
    mu=st.floats(0.15, 20),
    scale=st.sampled_from([1e-3, 1, 1e9]),
)
def test_compute_affinity_matches_formula_in_double_precision(size, level_count, k, mu, scale):
    values = scale * np.random.default_rng(size).integers(level_count, size=(size, 2))
    distances = compute_distances(values, "sqeuclidean")
    means = np.sort(distances)[:, 1 : k + 1].mean(axis=1)
    widths = np.maximum((means[:, None] + means + distances) / 3, np.spacing(1))
    expected = np.exp(-0.5 * (distances / (mu * widths)) ** 2) / widths
    np.testing.assert_allclose(AffinityKernel(distances, k).compute_affinity(mu), expected, 1e-12)
    assert distances.flags.writeable


@given(size=SIZES, level_count=LEVEL_COUNTS, k=st.integers(1, 10))
def test_select_neighbors_keeps_largest_entries_and_ties(size, level_count, k):
    rng = np.random.default_rng(size)
    matrix = rng.integers(level_count, size=(size, size)) + np.eye(size)
    matrix *= 10.0 ** rng.integers(-100, 100, (size, 1))
    starts, capacity = np.empty(size + 1, np.int64), size * (size + 1)
    columns, weights = np.zeros(capacity, np.uint32), np.zeros(capacity, np.float32)

    select_neighbors(matrix, k, NeighborMatrix(starts, columns, weights))

    expected = np.where(matrix >= np.sort(matrix)[:, [-k]], matrix, 0)
    actual = csr_array((weights, columns, starts), matrix.shape).toarray()
    np.testing.assert_allclose(actual, expected / expected.sum(axis=1, keepdims=True), 1e-6)
    assert not (starts % 2).any()


def test_affinity_kernel_rejects_k_beyond_cohort_size():
    with pytest.raises(ValueError, match=r"k must be in \[1, 4\], but is 5"):
        AffinityKernel(np.zeros((5, 5)), 5)
