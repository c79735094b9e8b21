import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.stats.cluster_tests.dequantization import dequantize_columns


@given(st.integers(0, 999), st.integers(1, 7))
def test_dequantize_columns_breaks_ties_and_preserves_order_mean_and_sd(seed, column_count):
    rng = np.random.default_rng(seed)
    ratings = rng.integers(3, size=(30, column_count))
    values = np.column_stack([ratings, rng.normal(size=30), np.ones(30)])
    actual = dequantize_columns(values, rng)
    assert actual[:, -2:] == pytest.approx(values[:, -2:])
    assert actual.mean(axis=0) == pytest.approx(values.mean(axis=0))
    assert actual.std(axis=0) == pytest.approx(values.std(axis=0))
    for before, after in zip(ratings.T, actual.T, strict=False):
        assert len(set(after)) == 30
        assert after[before == 0].max() < after[before == 2].min()
