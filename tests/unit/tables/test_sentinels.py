"""Missing-value codes that no setting declares."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.tables.columns.sentinels import find_sentinels

GENERATORS = {
    "rating": lambda rng: rng.integers(0, 5, 200),
    "binary": lambda rng: rng.integers(0, 2, 200),
    "unit interval": lambda rng: rng.beta(0.3, 2, 200).round(2),
    "moca": lambda rng: rng.normal(26, 3, 200).clip(0, 30).round(),
    "z-score": lambda rng: rng.normal(size=200),
    "skewed assay": lambda rng: rng.lognormal(3, 1.5, 200).round(),
    "censored assay": lambda rng: rng.lognormal(6.3, 0.6, 200).clip(200, 999).round(),
    "percentile": lambda rng: rng.normal(85, 20, 200).clip(1, 99).round(),
    "dose": lambda rng: rng.normal(600, 50, 200).round(-1) * (rng.random(200) < 0.6),
    "signed rating": lambda rng: rng.integers(-1, 2, 200),
    "change": lambda rng: rng.normal(3, 5, 200).round(),
}
BOUNDED = ["rating", "binary", "unit interval", "moca", "z-score"]


@given(st.integers(0, 999))
def test_find_sentinels_accepts_valid_distributions(seed):
    rng = np.random.default_rng(seed)
    for name, generate in GENERATORS.items():
        assert find_sentinels({name: pd.Series(generate(rng))}) == {}


@given(
    st.integers(0, 999),
    st.sampled_from(BOUNDED),
    st.sets(st.sampled_from([99, 98, 999, 888, 9999, 99.9, -9, -99, -999]), min_size=1, max_size=3),
)
def test_find_sentinels_returns_exactly_the_inserted_codes(seed, name, codes):
    values = [*GENERATORS[name](np.random.default_rng(seed)), *3 * list(codes)]
    assert set(find_sentinels({name: pd.Series(values)})[name]) == codes


@pytest.mark.parametrize(
    ("valid_values", "code", "count"),
    [
        (range(5), 9, 3),
        (range(5), 999, 1),
        (range(5), 555, 2),
        (range(5), -1, 5),
        (range(70), 99, 3),
        (range(70), -9, 2),
    ],
)
def test_find_sentinels_requires_minimum_count(valid_values, code, count):
    assert find_sentinels({"x": pd.Series([*valid_values] * 4 + [code] * count)}) == {"x": [code]}
    assert find_sentinels({"x": pd.Series([*valid_values] * 4 + [code] * (count - 1))}) == {}


def test_find_sentinels_sums_counts_across_columns():
    column = pd.Series([*range(30), 99])
    assert find_sentinels({"a": column, "b": column}) == {"a": [99], "b": [99]}
