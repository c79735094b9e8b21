import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.tree import DecisionTreeRegressor

from nigra.datscan.regression.regressors import RegressorConfig, fit_regressor
from tests.unit.datscan.datasets import draw_halves


@pytest.mark.parametrize("learner", ["tree", "xgboost"])
def test_fit_regressor_stores_no_leaf_or_center_of_under_five_participants(learner):
    dataset = draw_halves(2, scans_per_participant=6)[0]
    features, config = dataset.features["latents3"], RegressorConfig("", learner, True)
    regressor = fit_regressor(config, features, dataset.target, dataset.groups, 0)
    inputs = regressor.transformer.transform(features)
    leaves = regressor.booster.predict(xgboost.DMatrix(inputs), pred_leaf=True)
    for labels in np.column_stack([leaves, inputs[:, 3:].argmin(axis=1)]).T:
        assert pd.Series(dataset.groups).groupby(labels).nunique().min() >= 5


def test_fit_regressor_tree_matches_scikit_learn():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(300, 4))
    target = np.where(features[:, 1] > 0, 9 * features[:, 0], 0) + rng.normal(size=300)
    reference_model = DecisionTreeRegressor(max_depth=3, min_samples_leaf=5).fit(features, target)
    regressor = fit_regressor(RegressorConfig("", "tree"), features, target, np.arange(300), 0)
    actual, expected = regressor.predict(features), reference_model.predict(features)
    np.testing.assert_allclose(actual, expected, atol=1e-4)
