import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, f_oneway, pearsonr
from statsmodels.multivariate.manova import MANOVA

from nigra.cross_analysis.associations import compute_shared_variance, standardize_columns

NO_COVARIATES = np.empty((200, 0))


def test_compute_shared_variance_equals_pearson_test_and_adjusted_r2():
    x, noise = np.random.default_rng(0).normal(size=(2, 200, 1))
    actual, (r, p) = (
        compute_shared_variance(x, noise - 0.3 * x, NO_COVARIATES),
        pearsonr(x, noise - 0.3 * x),
    )
    assert (actual["r"], actual["p"]) == pytest.approx((r[0], p[0]))
    assert actual["shared"] == pytest.approx(1 - (1 - r[0] ** 2) * 199 / 198)


def test_compute_shared_variance_equals_anova_and_cramers_v():
    rng = np.random.default_rng(1)
    first = rng.integers(3, size=200)
    second = np.where(rng.random(200) < 0.4, first, rng.integers(4, size=200))
    first_encoded, second_encoded = (
        standardize_columns(pd.DataFrame({"group": labels})) for labels in (first, second)
    )
    values = 0.3 * first + rng.normal(size=200)
    by_group = [values[first == group] for group in range(3)]
    assert compute_shared_variance(first_encoded, values[:, None], NO_COVARIATES)[
        "p"
    ] == pytest.approx(f_oneway(*by_group)[1])
    trace, null_trace = chi2_contingency(pd.crosstab(first, second))[0] / 200, 6 / 199
    assert compute_shared_variance(first_encoded, second_encoded, NO_COVARIATES)[
        "shared"
    ] == pytest.approx((trace - null_trace) / (2 - null_trace))


def test_compute_shared_variance_equals_statsmodels_pillai_test():
    rng = np.random.default_rng(2)
    covariates, first = rng.normal(size=(2, 200, 2))
    second = rng.normal(size=(200, 3)) + covariates[:, :1] + 0.15 * first[:, :1]
    model = MANOVA(second, np.column_stack([first, covariates, np.ones(200)]))
    expected = model.mv_test([("first", np.eye(5)[:2])])["first"]["stat"].loc["Pillai's trace"]
    assert compute_shared_variance(first, second, covariates)["p"] == pytest.approx(
        expected["Pr > F"]
    )


@given(st.integers(0, 10**6), st.floats(-50, 50))
def test_compute_shared_variance_is_invariant_to_order_mixing_and_covariates(seed, weight):
    rng = np.random.default_rng(seed)
    first, second, age = (
        rng.normal(size=(60, 2)),
        rng.normal(size=(60, 3)),
        rng.normal(size=(60, 1)),
    )
    second[:, 0] += first[:, 0]
    mixed = first @ [[1, 2], [0, -3]] + weight * age
    expected, actual = (
        compute_shared_variance(first, second, age),
        compute_shared_variance(second, mixed, age),
    )
    assert (actual["shared"], actual["p"]) == pytest.approx((expected["shared"], expected["p"]))


def test_compute_shared_variance_skips_constant_or_too_wide_sets():
    values = np.random.default_rng(3).normal(size=(200, 61))
    assert not compute_shared_variance(values[:, :1], np.ones((200, 1)), NO_COVARIATES)
    assert not compute_shared_variance(values[:, :1], values[:, 1:], NO_COVARIATES)


def test_standardize_columns_imputes_mean_and_zeroes_constant_and_empty_columns():
    table = pd.DataFrame({"age": [50, np.nan, 70], "constant": 0.1, "empty": np.nan, "sex": "male"})
    actual = standardize_columns(table)
    np.testing.assert_allclose(actual[:, 0] / actual[2, 0], [-1, 0, 1], atol=1e-12)
    assert actual.shape == (3, 4)
    assert np.ptp(actual[:, 1:], axis=0).max() == 0
