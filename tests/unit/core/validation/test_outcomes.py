"""The validation statistics, against statsmodels, scikit-learn, SciPy and planted errors."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import pearsonr
from sklearn.metrics import brier_score_loss, roc_auc_score, root_mean_squared_error

from nigra.core.validation.miscalibration import flag_miscalibration
from nigra.core.validation.outcomes import validate_probabilities, validate_values
from nigra.core.validation.results import ModelValidation, run_validation
from nigra.exceptions import InputError
from nigra.stats.metrics import compute_held_out_auc

Z_90 = 1.645


def draw_values(seed, size=400, shift=0, slope=1, noise=1):
    rng = np.random.default_rng(seed)
    predicted = rng.normal(size=size)
    return shift + slope * predicted + noise * rng.normal(size=size), predicted


def draw_events(seed, size=600, shift=0, slope=1):
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(-0.5, 1.3, size)
    return rng.random(size) < expit(shift + slope * log_odds), expit(log_odds)


def score_values(observed, predicted, **options):
    interval = (predicted - Z_90, predicted + Z_90)
    options = {"baseline": 0, "baseline_name": "mean", "interval": interval} | options
    return validate_values("score", "Score", observed, predicted, **options)


def score_events(observed, predicted, **options):
    options = {"baseline": 0.4, "baseline_name": "prevalence"} | options
    return validate_probabilities("event", "Event", observed, predicted, **options)


def get_width(estimate):
    return estimate["high"] - estimate["low"]


def contains_value(estimate, value):
    return estimate["low"] <= value <= estimate["high"]


def test_continuous_metrics_match_reference_libraries():
    observed, predicted = draw_values(0, shift=0.3, slope=0.7)
    result = score_values(observed, predicted)
    fit = sm.OLS(observed, sm.add_constant(predicted)).fit(cov_type="HC3", use_t=True)
    slope, correlation = result["calibration_slope"], pearsonr(observed, predicted)
    assert slope["value"] == pytest.approx(fit.params[1])
    assert [slope["low"], slope["high"]] == pytest.approx(fit.conf_int()[1], abs=1e-3)
    assert result["discrimination"]["value"] == pytest.approx(correlation.statistic)
    assert result["discrimination"]["low"] == pytest.approx(
        correlation.confidence_interval().low, abs=0.01
    )
    assert result["error"]["value"] == pytest.approx(root_mean_squared_error(observed, predicted))
    assert result["coverage"]["value"] == pytest.approx((abs(observed - predicted) <= Z_90).mean())
    assert result["baseline_discrimination"] is None


def test_weighted_probability_metrics_match_reference_libraries():
    observed, predicted = draw_events(0, slope=0.6)
    predicted, weights = predicted.round(2).clip(0.01, 0.99), np.arange(len(observed)) % 4
    result = score_events(observed, predicted, weights=weights)
    design = sm.add_constant(logit(predicted))
    fit = sm.GLM(observed, design, sm.families.Binomial(), freq_weights=weights).fit()
    assert result["calibration_slope"]["value"] == pytest.approx(fit.params[1], abs=1e-5)
    for key, metric in {"discrimination": roc_auc_score, "error": brier_score_loss}.items():
        expected = metric(observed, predicted, sample_weight=weights)
        assert result[key]["value"] == pytest.approx(expected)
    assert result["participants"] == (weights > 0).sum()


def test_unweighted_auc_interval_matches_delong():
    observed, predicted = draw_events(1)
    scores = np.column_stack([1 - predicted, predicted])
    expected = compute_held_out_auc(observed.astype(int), scores).estimate_per_class()[1]
    assert score_events(observed, predicted)["discrimination"] == pytest.approx(expected, abs=1e-3)


def test_repeating_each_participants_row_does_not_narrow_intervals():
    observed, predicted = draw_values(2, size=200)
    single = score_values(observed, predicted)
    repeated = score_values(
        observed.repeat(4), predicted.repeat(4), participants=np.arange(200).repeat(4)
    )
    for key in ("discrimination", "calibration_in_the_large", "calibration_slope", "coverage"):
        assert get_width(repeated[key]) == pytest.approx(get_width(single[key]), rel=0.03)


def test_intervals_cover_planted_values_in_small_cohorts():
    expected = {
        "calibration_in_the_large": 0,
        "calibration_slope": 1,
        "discrimination": 0.5**0.5,
        "error": 1,
        "coverage": 0.9,
    }
    results = [score_values(*draw_values(seed, size=50)) for seed in range(200)]
    for key, value in expected.items():
        assert 0.89 <= np.mean([contains_value(result[key], value) for result in results]) <= 0.995


@pytest.mark.parametrize(
    ("distortion", "expected"),
    [
        ({}, []),
        ({"shift": 0.5}, ["calibration_in_the_large"]),
        ({"slope": 0.5, "noise": 0.85}, ["calibration_slope"]),
        ({"noise": 1.5}, ["coverage"]),
    ],
)
def test_each_planted_distortion_fails_its_check(distortion, expected):
    (result,) = flag_miscalibration([score_values(*draw_values(3, 1000, **distortion))])
    assert result["miscalibrated"] == expected


@pytest.mark.parametrize(
    ("distortion", "expected"),
    [({}, None), ({"shift": 1}, "calibration_in_the_large"), ({"slope": 0.4}, "calibration_slope")],
)
def test_planted_risk_distortion_fails_its_check(distortion, expected):
    (result,) = flag_miscalibration([score_events(*draw_events(4, 1000, **distortion))])
    assert expected in result["miscalibrated"] if expected else not result["miscalibrated"]


@pytest.mark.parametrize("seed", range(5))
def test_metrics_are_equivariant_under_change_of_units(seed):
    observed, predicted = draw_values(seed, size=60)
    original = score_values(observed, predicted, interval=None)
    scaled = score_values(7 * observed + 3, 7 * predicted + 3, baseline=3, interval=None)
    factors = {"discrimination": 1, "calibration_slope": 1, "gain": 7, "error": 7}
    for key, factor in factors.items():
        assert scaled[key] == pytest.approx({k: factor * v for k, v in original[key].items()})


def test_perfect_separation_has_no_slope_and_a_nonzero_auc_interval():
    predicted = np.linspace(0.05, 0.95, 40)
    result = score_events(predicted > 0.5, predicted)
    assert result["calibration_slope"] is None
    assert 0.7 < result["discrimination"]["low"] < result["discrimination"]["value"] == 1


def test_constant_prediction_has_no_slope_and_no_gain():
    result = score_values(draw_values(5)[0], np.full(400, 0.1 + 0.2), baseline=0.3)
    assert result["calibration_slope"] is None and result["discrimination"] is None
    assert result["verdict"] == "no_gain"


def test_curve_has_no_bin_of_few_participants():
    predicted = np.append(np.zeros(40), [1, 2, 3])
    curve = score_values(draw_values(6, 43)[0], predicted)["calibration_curve"]
    assert [entry["participants"] for entry in curve] == [40]


def test_insufficient_outcomes_state_the_reason():
    observed, predicted = draw_values(7, size=30)
    assert "the minimum is 20" in score_values(observed[:19], predicted[:19])["obstacle"]
    assert "No participant" in score_values(observed * np.nan, predicted)["obstacle"]
    assert "constant" in score_values(np.ones(30), predicted)["obstacle"]
    assert "fewer than 5 have" in score_events(np.arange(30) < 4, expit(predicted))["obstacle"]
    summary = ModelValidation(30, [score_values(np.ones(30), predicted)]).build_summary()
    assert summary["obstacle"].startswith("No outcome can be evaluated.")


def test_input_error_becomes_the_skip_reason():
    def reject_cohort():
        raise InputError("Other units.")

    assert run_validation(reject_cohort).build_summary()["obstacle"] == "Other units."
