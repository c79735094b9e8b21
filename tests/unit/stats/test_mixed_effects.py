import numpy as np
import pandas as pd
import pytest
from statsmodels.regression.mixed_linear_model import MixedLM

from nigra.stats.models.mixed_effects import fit_mixed_model


def draw_longitudinal_data(seed, participant_count=150):
    rng = np.random.default_rng(seed)
    effects = rng.multivariate_normal([20, 2], [[9, 1], [1, 1]], participant_count)
    indices = np.arange(participant_count).repeat(rng.integers(1, 7, participant_count))
    years = rng.uniform(0, 5, len(indices))
    design = pd.DataFrame(
        {"level": 1.0, "rate": years, "age": rng.normal(60, 9, participant_count)[indices]}
    )
    outcome = (
        effects[indices, 0]
        + effects[indices, 1] * years
        + 0.1 * design["age"]
        + rng.normal(0, 1.5, len(indices))
    )
    return outcome, design, pd.Series(indices), effects


@pytest.mark.parametrize("random_effect_count", [1, 2])
def test_fit_mixed_model_equals_statsmodels(random_effect_count):
    outcome, design, participant_ids, _ = draw_longitudinal_data(0)
    reference = MixedLM(outcome, design, participant_ids, design.iloc[:, :random_effect_count]).fit(
        method="bfgs"
    )
    fit = fit_mixed_model(outcome, design, participant_ids, random_effect_count)
    assert fit.effects.to_numpy() == pytest.approx(reference.fe_params.to_numpy(), rel=1e-3)
    assert fit.random_effect_covariance == pytest.approx(reference.cov_re.to_numpy(), rel=5e-3)
    assert fit.residual_variance == pytest.approx(reference.scale, rel=1e-3)
    assert np.sqrt(np.diag(fit.covariance)) == pytest.approx(reference.bse_fe.to_numpy(), rel=0.02)
    expected = (
        pd.DataFrame(reference.random_effects).T.to_numpy()
        + reference.fe_params.to_numpy()[:random_effect_count]
    )
    assert fit.participant_effects.to_numpy() == pytest.approx(expected, abs=0.01)


def test_fit_mixed_model_intervals_cover_true_participant_rates():
    outcome, design, participant_ids, true_effects = draw_longitudinal_data(1, 1500)
    fit = fit_mixed_model(outcome, design, participant_ids, 2)
    is_covered = (
        abs(fit.participant_effects["rate"] - true_effects[:, 1])
        < 1.96 * fit.participant_standard_errors["rate"]
    )
    assert 0.93 < is_covered.mean() < 0.97
