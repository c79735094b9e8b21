import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.fusion.evaluation.biotype_profiles import compute_modularity


@given(st.integers(0, 999))
def test_compute_modularity_equals_networkx(seed):
    rng = np.random.default_rng(seed)
    weights, labels = rng.random((12, 12)), rng.integers(3, size=12)
    weights += weights.T
    graph = networkx.from_numpy_array(weights * (1 - np.eye(12)))
    expected = networkx.community.modularity(
        graph, [np.flatnonzero(labels == g) for g in set(labels)]
    )
    assert compute_modularity(weights, labels) == pytest.approx(expected)
