import numpy as np
import pytest

from nigra.progression.prediction.stacking import (
    ClassificationDataset,
    compute_tree_shap,
    fit_predict_stack,
)
from nigra.stats.metrics import compute_held_out_auc


@pytest.mark.slow
def test_fit_predict_stack_learns_nonlinear_rule_and_shap_ranks_its_features():
    rng = np.random.default_rng(5)
    features = rng.normal(size=(600, 4))
    labels = np.digitize(features[:, 0] + features[:, 1] ** 2, [0.3, 1.3])
    training, test_features = (
        ClassificationDataset(features, labels, 3, 0).select_rows(np.arange(400)),
        features[400:],
    )
    probabilities, hyperparameters = fit_predict_stack(training, test_features)
    assert compute_held_out_auc(labels[400:], probabilities).estimate_macro()["value"] > 0.9
    assert set(
        abs(compute_tree_shap(training, test_features, *hyperparameters))
        .mean(axis=(0, 1))
        .argsort()[2:]
    ) == {0, 1}


@pytest.mark.slow
def test_fit_predict_stack_handles_singleton_and_absent_classes():
    features = np.random.default_rng(6).normal(size=(24, 3))
    probabilities = fit_predict_stack(
        ClassificationDataset(features, np.where(np.arange(24) == 0, 2, 0), 3, 0), features
    )[0]
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert not probabilities[:, 1].any()
