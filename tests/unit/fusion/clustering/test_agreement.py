import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from nigra.fusion.clustering.agreement import compute_adjusted_rand_index


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 100)), min_size=1, max_size=12))
def test_compute_adjusted_rand_index_equals_scikit_learn(pairs):
    first, second = np.array(pairs, np.int8).T
    expected = adjusted_rand_score(first, second)
    assert compute_adjusted_rand_index(first, second) == pytest.approx(expected, abs=1e-12)
