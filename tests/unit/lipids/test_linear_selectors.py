import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.linear_model import lasso_path

from nigra.lipids.selection.linear_selectors import (
    compute_correlations,
    compute_lasso_path,
    compute_stepwise_p_values,
    standardize_columns,
)
from tests.unit.lipids.datasets import draw_linear_problem
from tests.unit.lipids.oracles import compute_reference_stepwise_p_values


@pytest.mark.parametrize("seed", range(5))
def test_linear_selectors_match_statsmodels_scipy_and_scikit_learn(seed):
    features, outcome = draw_linear_problem(seed)
    expected = compute_reference_stepwise_p_values(features, outcome)
    assert compute_stepwise_p_values(features, outcome) == pytest.approx(expected)
    expected = [pearsonr(column, outcome).pvalue for column in features.T]
    assert compute_correlations(features, outcome)[1] == pytest.approx(expected)
    penalties = np.geomspace(0.5, 0.005, 12)
    expected = lasso_path(features, outcome, alphas=penalties, tol=1e-10)[1].T
    assert compute_lasso_path(features, outcome, penalties) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("feature_count", [9, 120])
def test_compute_stepwise_p_values_handles_aliased_terms_and_wide_data(feature_count):
    features, outcome = draw_linear_problem(1, feature_count=feature_count)
    features[:, 3] = standardize_columns(features[:, :1] + features[:, 1:2])[:, 0]
    features[:, 4] = 0
    p_values = compute_stepwise_p_values(features, outcome)
    assert np.isfinite(p_values).all()
    assert p_values[4] == 1
    assert (p_values[[0, 1, 3]] < 1).sum() <= 2
