import numpy as np
import pytest

from nigra.progression.prediction.validation import cross_validate_ridge
from nigra.progression.subtyping.subtype_model import fit_subtype_model
from tests.unit.progression.cohorts import draw_cohort


def cross_validate(dataset):
    return cross_validate_ridge(dataset, fit_subtype_model(dataset), 0, repeat_count=2)[1]


@pytest.mark.slow
def test_cross_validate_ridge_improves_with_visits_and_scores_chance_when_shuffled():
    summary = cross_validate(draw_cohort(2, patient_count=250, items_per_domain=3)[0])
    aucs = [row["auc"]["value"] for row in summary["by_month"]]
    assert 0.85 < aucs[0] < aucs[1] < aucs[-1]
    assert summary["shuffled"]["value"] == pytest.approx(0.5, abs=0.05)
    assert summary["calibration"]["brier"] < 0.6 * summary["calibration"]["brier_base_rates"]


@pytest.mark.slow
def test_cross_validate_ridge_scores_chance_for_uninformative_baseline():
    dataset = draw_cohort(3, patient_count=250)[0]
    dataset.values[:250, 0] = np.random.default_rng(0).permutation(dataset.values[:250, 0])
    auc = cross_validate(dataset)["by_month"][0]["auc"]
    assert auc["value"] == pytest.approx(0.5, abs=0.08)
