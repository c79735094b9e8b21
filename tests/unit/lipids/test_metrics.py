import numpy as np
import pytest

from nigra.lipids.evaluation.cross_validation import MODEL_NAMES
from nigra.lipids.evaluation.metrics import compute_nadeau_bengio_interval, score_predictions


def score_planted_model(rng, explained_fraction, split_count=20, sample_count=150):
    """The model is a regression on a signal that explains this fraction. Baselines predict 0."""
    signal = np.sqrt(explained_fraction) * rng.normal(size=sample_count)
    outcome = signal + np.sqrt(1 - explained_fraction) * rng.normal(size=sample_count)
    predictions = np.zeros((split_count, len(MODEL_NAMES), sample_count))
    is_test = rng.random((split_count, 1, sample_count)).argsort() < sample_count // 5
    slopes = (~is_test @ (signal * outcome)) / (~is_test @ signal**2)
    predictions[:, MODEL_NAMES.index("nested")] = slopes * signal
    return score_predictions(outcome, np.where(is_test, predictions, np.nan))


@pytest.mark.slow
def test_score_predictions_has_about_80_percent_power_at_its_detectable_gain():
    rng = np.random.default_rng(0)
    stated = score_planted_model(rng, 0.001)
    results = [score_planted_model(rng, stated["detectable_r2"]) for _ in range(60)]
    assert 0.65 <= np.mean([result["verdict"] == "gain" for result in results]) <= 0.95
    mean_gain = np.mean([result["gain"]["value"] for result in results])
    assert mean_gain == pytest.approx(stated["detectable_gain"], rel=0.2)


def test_compute_nadeau_bengio_interval_matches_the_formula():
    actual = compute_nadeau_bengio_interval(np.array([1.0, 2, 3, 4, 5]))["high"]
    assert actual == pytest.approx(3 + 2.7764 * np.sqrt(2.5 * 0.45), abs=1e-3)
