"""The stored training profile, its disclosure rules, and the comparison of a cohort with it."""

import numpy as np
import pandas as pd
import pytest

from nigra.core.validation.comparison import compare_with_training, compute_overlap_p
from nigra.core.validation.reference import build_cohort_profile, fit_linear_baseline


def draw_cohort(seed, size=200, feature_count=12):
    """Return correlated ratings from 0 to 4."""
    rng = np.random.default_rng(seed)
    values = 1.5 + 0.8 * rng.normal(size=(size, 1)) + 0.7 * rng.normal(size=(size, feature_count))
    return pd.DataFrame(values.round().clip(0, 4)).add_prefix("item")


def test_comparison_recovers_planted_shift_and_missingness():
    training, table = draw_cohort(0, 2000), draw_cohort(1, 2000)
    table["item0"] += 0.5 * training["item0"].std()
    table.loc[:499, "item1"] = np.nan
    comparison = compare_with_training(build_cohort_profile(training), table.drop(columns="item2"))
    shifted, sparse, absent, *_ = comparison["features"]
    assert shifted["difference"]["low"] < 0.5 < shifted["difference"]["high"] < 0.65
    assert (sparse["missing"], sparse["training_missing"]) == (0.25, 0)
    assert (absent["missing"], absent["difference"]) == (1, None)
    assert comparison["is_training_cohort"] is False and not comparison["lacks"]


@pytest.mark.parametrize("feature_count", [3, 12, 150])
def test_training_cohort_is_detected_in_any_row_order(feature_count):
    table = draw_cohort(2, feature_count=feature_count)
    profile = build_cohort_profile(table)
    assert compare_with_training(profile, table.iloc[::-1])["is_training_cohort"]


def test_training_cohort_is_detected_after_a_tenth_is_added():
    table = draw_cohort(3, 330, 30)
    assert compare_with_training(build_cohort_profile(table[:300]), table)["is_training_cohort"]


def test_overlap_p_is_uniform_for_independent_cohorts():
    p_values = [
        compute_overlap_p(
            build_cohort_profile(draw_cohort(seed, 80, 4)), draw_cohort(seed + 1, 50, 4)
        )
        for seed in range(1000, 1120, 2)
    ]
    assert np.quantile(p_values, [0.25, 0.5, 0.75]) == pytest.approx([0.25, 0.5, 0.75], abs=0.15)


def test_profile_suppresses_statistics_of_few_participants():
    table = draw_cohort(4, 40, 1).assign(rare=[3] * 4 + [0] * 36, sparse=np.nan)
    table.loc[:3, "sparse"], table.loc[:1, "item0"] = [1, 2, 3, 4], np.nan
    (feature,) = build_cohort_profile(table).features
    assert (feature.name, feature.missing) == ("item0", None)


def test_model_without_profile_states_what_it_lacks():
    comparison = compare_with_training(None, draw_cohort(5))
    assert comparison["lacks"] and comparison["is_training_cohort"] is None


def test_linear_baseline_recovers_coefficients_and_imputes_absent_columns():
    table = draw_cohort(6, 300, 2)
    targets = (3 * table["item0"] - table["item1"]).to_numpy()[:, None]
    baseline = fit_linear_baseline(table, targets)
    assert baseline.predict(table) == pytest.approx(targets, abs=0.01)
    assert baseline.predict(table[[]]) == pytest.approx(targets.mean())
    assert fit_linear_baseline(table, targets, pd.Series(np.arange(300) % 14)) is None
