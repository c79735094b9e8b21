import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss

from nigra.stats.models.forest import bin_features, fit_forest


@pytest.mark.slow
def test_fit_forest_matches_scikit_learn_at_each_depth():
    rng = np.random.default_rng(2)
    inputs = rng.normal(size=(700, 16))
    inputs[:, 1::2] = inputs[:, 1::2].round()
    labels = np.digitize(inputs[:, 0] + inputs[:, 1] + rng.normal(0, 0.5, 700), [-0.6, 0.8])
    train, test = slice(400), slice(400, None)
    forest = fit_forest(bin_features(inputs[train]), np.eye(3)[labels[train]], 300, 4, 0).forest
    for depth in [2, 12]:
        actual = forest.predict(inputs[test], depth)
        reference = RandomForestClassifier(300, max_depth=depth, random_state=0)
        expected = reference.fit(inputs[train], labels[train]).predict_proba(inputs[test])
        assert abs(actual - expected).mean() < 0.03
        assert log_loss(labels[test], actual) == pytest.approx(
            log_loss(labels[test], expected), abs=0.03
        )
