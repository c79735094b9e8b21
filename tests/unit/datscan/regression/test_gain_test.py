from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import zscore
from sklearn.metrics import r2_score

from nigra.datscan.regression import gain_test
from nigra.datscan.regression.cross_validation import evaluate_paper_protocol, predict_cross_fitted
from nigra.datscan.regression.gain_test import compare_families
from tests.unit.datscan.datasets import draw_halves, limit_boosting_rounds


@pytest.mark.slow
def test_compare_families_avoids_the_participant_leakage_of_the_paper_protocol():
    assert max(row["r2"] for row in evaluate_paper_protocol(draw_halves(0)[0])) > 0.4
    assert compare_families(draw_halves(0), 1, True)[0]["verdict"] == "no_signal"


@pytest.mark.slow
def test_compare_families_detects_a_planted_signal_without_using_test_outcomes(monkeypatch):
    limit_boosting_rounds(monkeypatch)
    halves = draw_halves(2)
    summary, predictions = compare_families(halves, 1, True)
    assert (summary["verdict"], summary["people"]) == ("beats_binding_ratios", 70)
    assert summary["intervals"]["r2"]["low"] < 0.8 < summary["intervals"]["r2"]["high"]
    assert summary["r2"] == pytest.approx(r2_score(halves[0].target, predictions))
    assert ((halves[0].fold_ids < 0) != (halves[1].fold_ids < 0)).all()
    is_test = halves[1].fold_ids == 3
    perturbed = [replace(half, target=half.target + np.where(is_test, 50, 0)) for half in halves]
    actual = predict_cross_fitted(perturbed, "latents")
    np.testing.assert_array_equal(actual[is_test], predictions[is_test])


@pytest.mark.slow
def test_compare_families_requires_a_gain_over_ratios_with_age(monkeypatch):
    limit_boosting_rounds(monkeypatch)
    summary = compare_families(draw_halves(2, baseline_noise=0), 1, True)[0]
    assert summary["gain"]["low"] > 0
    assert (summary["verdict"], summary["baseline"]) == ("no_gain", "ratios_age_sex")
    assert 0 < summary["detectable_gain"] < 1 - summary["r2_ratios_age_sex"]


@pytest.mark.parametrize(
    ("outcome_count", "has_learned", "baseline", "expected"),
    [
        (1, True, "binding_ratios", "beats_binding_ratios"),
        (20, True, "binding_ratios", "no_gain"),
        (1, False, "binding_ratios", "no_gain"),
        (1, True, "pca", "no_gain"),
    ],
)
def test_compare_families_corrects_for_outcomes_and_requires_ratios_and_a_learned_model(
    monkeypatch, outcome_count, has_learned, baseline, expected
):
    """The paired differences in squared error have a z statistic of exactly 2.4."""
    halves = draw_halves(9, participant_count=400, scans_per_participant=1)
    for half in halves:
        half.features[baseline] = half.features.pop("binding_ratios")
    differences = zscore(np.random.default_rng(1).normal(size=400)) + 2.4 / np.sqrt(400)
    errors = {"latents": np.sqrt(6), baseline: np.sqrt(6 + differences)}
    monkeypatch.setattr(
        gain_test, "predict_cross_fitted", lambda _, name, *__: halves[0].target + errors[name]
    )
    assert compare_families(halves, outcome_count, has_learned)[0]["verdict"] == expected
