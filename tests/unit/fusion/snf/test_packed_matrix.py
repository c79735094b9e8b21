import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nigra.fusion.snf.packed_matrix import PackedLayout


@pytest.mark.parametrize("size", [3, 32, 33, 100])
def test_packed_layout_matches_dense_algebra(size):
    rng, layout = np.random.default_rng(size), PackedLayout(size)
    dense = np.zeros((layout.padded_size, 5), np.float32)
    dense[:size] = factor = rng.random((size, 5), np.float32)
    matrix, packed = factor @ factor.T, layout.allocate_matrices(2)

    layout.pack_matrix(matrix, packed[0])
    layout.pack_product(dense, dense, packed[1])

    assert_array_equal(layout.unpack_matrix(packed[0]), matrix)
    assert_array_equal(packed[0][layout.diagonal], matrix.diagonal())
    assert_allclose(packed[1], packed[0], rtol=1e-5)
    assert_allclose(layout.multiply_dense(packed[0], dense)[:size], matrix @ factor, rtol=1e-5)
    assert_allclose(layout.project_matrices(packed, dense), [factor.T @ matrix @ factor] * 2, 1e-5)
    layout.normalize_rows(packed[0])
    stochastic = matrix / matrix.sum(axis=1, keepdims=True)
    assert_allclose(layout.unpack_matrix(packed[0]), (stochastic + stochastic.T) / 2, rtol=1e-5)
