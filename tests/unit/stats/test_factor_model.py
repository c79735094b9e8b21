import numpy as np
import pytest

from nigra.stats.models.factor_model import FactorModel, fit_factor_model


def test_impute_values_equals_gaussian_conditional():
    rng = np.random.default_rng(0)
    model = FactorModel(rng.normal(size=7), rng.normal(size=(7, 2)), rng.uniform(0.5, 1, 7))
    covariance = model.loadings @ model.loadings.T + np.diag(model.unique_variances)
    values, weights = rng.normal(size=(1, 6)), rng.normal(size=(6, 3))
    missing, observed = [1, 4], [0, 2, 3, 5]
    values[0, missing] = np.nan
    gain = covariance[np.ix_(missing, observed)] @ np.linalg.inv(
        covariance[np.ix_(observed, observed)]
    )
    mean = model.mean[missing] + gain @ (values[0, observed] - model.mean[observed])
    conditional_covariance = (
        covariance[np.ix_(missing, missing)] - gain @ covariance[np.ix_(observed, missing)]
    )
    assert model.impute_values(values)[0, missing] == pytest.approx(mean)
    assert model.compute_imputation_covariance(values, weights)[0] == pytest.approx(
        weights[missing].T @ conditional_covariance @ weights[missing]
    )


def test_fit_factor_model_recovers_true_covariance():
    rng = np.random.default_rng(1)
    loadings = rng.normal(size=(30, 2))
    fit = fit_factor_model(rng.normal(size=(3000, 2)) @ loadings.T + rng.normal(size=(3000, 30)))
    difference = (
        fit.loadings @ fit.loadings.T
        + np.diag(fit.unique_variances)
        - loadings @ loadings.T
        - np.eye(30)
    )
    assert abs(difference).mean() < 0.1
