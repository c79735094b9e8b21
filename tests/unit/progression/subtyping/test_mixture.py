import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from nigra.progression.subtyping.mixture import SubtypeMixture


@given(st.integers(0, 999))
def test_sort_components_orders_values_and_preserves_partition(seed):
    rng = np.random.default_rng(seed)
    mixture = SubtypeMixture(rng.dirichlet([2] * 3), rng.normal(size=(3, 2)), np.eye(2))
    points, values = rng.normal(size=(30, 2)), rng.normal(size=30)
    labels = mixture.sort_components(points, values).predict(points)
    assert adjusted_rand_score(labels, mixture.predict(points)) == 1
    assert pd.Series(values).groupby(labels).mean().is_monotonic_increasing


@given(st.integers(0, 999))
def test_predict_proba_with_error_equals_monte_carlo_frequencies(seed):
    rng = np.random.default_rng(seed)
    means = np.outer([-1, 0, 1], [1, 1.0]) if seed % 2 else rng.normal(size=(3, 2))
    mixture = SubtypeMixture(rng.dirichlet([5] * 3), means, np.array([[0.5, 0.1], [0.1, 0.3]]))
    point, root = rng.normal(size=(1, 2)), rng.normal(size=(2, 2))
    labels = mixture.predict(point + rng.normal(size=(20_000, 2)) @ root.T)
    expected = np.bincount(labels, minlength=3) / len(labels)
    assert mixture.predict_proba_with_error(point, root @ root.T)[0] == pytest.approx(
        expected, abs=0.015
    )
