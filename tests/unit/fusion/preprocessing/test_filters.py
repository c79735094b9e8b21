import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from nigra.fusion.preprocessing import filters


def test_find_outliers_applies_threshold_and_ignores_tied_view():
    # The median distance is 1, so the cut lies at 3.5 / 0.6745 = 5.19.
    assert filters.find_outliers(pd.DataFrame({"x": [0, 1, 1, -1, -1, 5.1, -5.3]})).tolist() == [6]
    assert filters.find_outliers(pd.DataFrame({"x": [0, 0, 0, 0, 1, 2]})).empty


@given(st.integers(0, 999))
def test_find_outliers_is_invariant_to_units(seed):
    rng = np.random.default_rng(seed)
    values = pd.DataFrame(rng.normal(size=(60, 4)))
    values = values.assign(assay=rng.lognormal(0, 0.5, 60), rating=rng.poisson(0.3, 60))
    values.iloc[7, 0] = 60
    rescaled = values * 10 ** rng.uniform(-4, 4, 6) + rng.normal(size=6)
    assert filters.find_outliers(rescaled).tolist() == filters.find_outliers(values).tolist() == [7]


def test_find_outliers_accepts_assay_near_its_floor():
    values = pd.DataFrame(np.random.default_rng(1).normal(size=(160, 10))).add_prefix("f")
    assay = values["f0"] / 100 + np.where(np.arange(160) % 4 == 0, 5, 0)
    assert filters.find_outliers(values.assign(f0=assay)).empty
