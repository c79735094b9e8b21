from dataclasses import replace

import numpy as np
import pytest

from nigra.lipids.selection.selector import (
    MIN_SAMPLES_SPLIT,
    LipidSelector,
    SelectionMethod,
    SelectionSettings,
    list_elimination_sizes,
)
from nigra.stats.models.forest import bin_features, fit_forest
from tests.unit.lipids.datasets import draw_dataset, draw_linear_problem
from tests.unit.lipids.oracles import fit_reference_forest


@pytest.mark.slow
@pytest.mark.parametrize("sample_count", [120, 400])
def test_fit_forest_matches_scikit_learn_statistically(sample_count):
    features, outcome = draw_linear_problem(2, sample_count + 200, 20)
    x_train, y_train, x_test = features[:-200], outcome[:-200], features[-200:]
    actual = fit_forest(bin_features(x_train), y_train[:, None], 500, 6, 0, MIN_SAMPLES_SPLIT)
    reference_model = fit_reference_forest(x_train, y_train, 0, oob_score=True)
    assert np.corrcoef(actual.importance, reference_model.feature_importances_)[0, 1] > 0.98
    expected = reference_model.predict(x_test)
    seed_difference = abs(fit_reference_forest(x_train, y_train, 1).predict(x_test) - expected)
    assert abs(actual.forest.predict(x_test)[:, 0] - expected).mean() < 1.5 * seed_difference.mean()
    expected_rmse = np.std(reference_model.oob_prediction_ - y_train)
    assert actual.out_of_bag_rmse == pytest.approx(expected_rmse, rel=0.02)


def test_fit_forest_with_groups_has_no_leakage_in_its_out_of_bag_error():
    rng, groups = np.random.default_rng(3), np.arange(60).repeat(3)
    features = bin_features(rng.normal(size=(60, 6))[groups])
    outcome = rng.normal(size=(60, 1))[groups]
    row_rmse = fit_forest(features, outcome, 200, 2, 0).out_of_bag_rmse
    grouped_rmse = fit_forest(features, outcome, 200, 2, 0, groups=groups).out_of_bag_rmse
    assert row_rmse < 0.6 < outcome.std() < grouped_rmse


def test_list_elimination_sizes_decreases_by_quarters_to_a_tenth():
    assert list_elimination_sizes(100) == [100, 75, 56, 42, 31, 23, 17, 12, 10]
    assert list_elimination_sizes(1) == [1]


def test_get_method_applies_classes_only_to_the_listed_outcomes():
    settings = SelectionSettings(0, "log", "first", ["moca"])
    assert settings.get_method("moca") == SelectionMethod("log", True, True)
    assert not settings.get_method("updrs3").uses_classes


def test_predict_returns_the_mean_for_an_empty_selection():
    samples = draw_dataset(0, 0, species_step=10, covariates=[]).select_outcome("updrs3")
    samples = replace(samples, species=np.ones_like(samples.species))
    selector = LipidSelector(samples, SelectionMethod(), 0)
    assert not len(selector.selected_columns)
    actual = selector.predict(selector.selected_columns, samples)
    assert actual == pytest.approx(samples.outcome.mean())
