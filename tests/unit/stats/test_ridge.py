import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from nigra.stats.models import ridge


@pytest.mark.parametrize("column_count", [8, 90])
def test_fit_ridge_with_exponent_one_equals_scikit_learn(column_count, monkeypatch):
    monkeypatch.setattr(ridge, "_FILTER_EXPONENTS", (1,))
    rng = np.random.default_rng(column_count)
    inputs = rng.normal(3, 1, (50, column_count))
    targets = inputs[:, :2] + rng.normal(0, 1, (50, 2))
    penalties = ridge._RELATIVE_PENALTIES * np.linalg.norm(inputs - inputs.mean(axis=0), 2) ** 2
    reference = RidgeCV(penalties, alpha_per_target=True).fit(inputs, targets)
    fit = ridge.fit_ridge(inputs, targets)
    assert fit.predict(inputs + 1) == pytest.approx(reference.predict(inputs + 1), abs=1e-6)
    assert fit.residual_covariance.diagonal() == pytest.approx(-reference.best_score_)


def test_fit_ridge_predicts_mean_for_constant_inputs():
    fit = ridge.fit_ridge(np.ones((4, 2)), np.arange(4.0)[:, None])
    assert fit.predict(np.zeros((1, 2))) == pytest.approx(1.5)
