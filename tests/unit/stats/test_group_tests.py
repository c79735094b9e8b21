import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nigra.stats.group_tests import (
    adjust_p_values,
    compute_anova,
    compute_association_p,
    compute_tukey_hsd,
)


@pytest.mark.parametrize("feature_count", [2, 40])
def test_compute_anova_and_tukey_hsd_equal_scipy(feature_count):
    rng = np.random.default_rng(feature_count)
    groups = pd.Series(rng.integers(1, 4, 60))
    values = pd.DataFrame(
        rng.normal(size=(60, feature_count)) + np.outer(groups, rng.uniform(0, 0.8, feature_count))
    )
    values.iloc[:9, 0] = np.nan
    tests, contrasts = compute_anova(values, groups), compute_tukey_hsd(values, groups)
    for column in values.columns[:6]:
        samples = [group_values.dropna() for _, group_values in values[column].groupby(groups)]
        assert tests.loc[column, ["f", "p"]].tolist() == pytest.approx(
            list(stats.f_oneway(*samples))
        )
        expected, actual = stats.tukey_hsd(*samples), contrasts.loc[column]
        assert actual["p"].tolist() == pytest.approx(
            expected.pvalue[np.triu_indices(3, 1)], rel=0.01
        )
        assert actual["difference"].tolist() == pytest.approx(
            -expected.statistic[np.triu_indices(3, 1)]
        )


def test_compute_anova_and_tukey_hsd_are_undefined_for_one_group():
    values, groups = pd.DataFrame({"a": [1.0, 2, 4]}), pd.Series([1, 1, 1])
    assert adjust_p_values(compute_anova(values, groups)["p"]).isna().all()
    assert compute_tukey_hsd(values, groups).empty


def test_compute_association_p_equals_chi_squared_in_large_table():
    rng = np.random.default_rng(1)
    first, second = (pd.Series(rng.integers(3, size=900)) for _ in "ab")
    expected = stats.chi2_contingency(pd.crosstab(first, second)).pvalue
    assert compute_association_p(first, second, rng) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [("aaabbb", "xxxyyy", 0.1), ("aaaaaa", "xxxyyy", 1), ("aabbcc", "uvwxyz", 1), ("a", "x", 1)],
)
def test_compute_association_p_equals_exact_test_in_small_table(first, second, expected):
    rng = np.random.default_rng(0)
    actual = compute_association_p(pd.Series([*first]), pd.Series([*second]), rng)
    assert actual == pytest.approx(expected, abs=0.025)
