import numpy as np
import pytest

from nigra.progression.disclosure_audit import attempt_recovery, audit_model, reduce_model
from nigra.progression.model import ProgressionModel, fit_model
from nigra.progression.trajectory_prediction import predict_early_proba
from nigra.stats.disclosure import summarize_recoveries
from nigra.stats.metrics import compute_held_out_auc
from tests.unit.progression.cohorts import (
    ANCHORS,
    draw_cohort,
    draw_split,
    measure_interval_coverage,
)


def test_attempt_recovery_identifies_members_of_full_model():
    training, patients, is_member = draw_split(0, 40)
    recovery = attempt_recovery(fit_model(training, ANCHORS, False), patients, is_member)[0]
    assert recovery.membership_auc > 0.99
    assert recovery.advantage > 0.3


@pytest.mark.parametrize("patient_count", [40, 60, 100, 300])
@pytest.mark.slow
def test_audit_model_passes_only_models_within_recovery_limits(patient_count, tmp_path):
    training, patients, is_member = draw_split(1, patient_count)
    model = fit_model(training, ANCHORS, False)
    reduce_model(model, training).write_json(tmp_path / "model.json")
    saved = ProgressionModel.read_json(tmp_path / "model.json")
    recovery = summarize_recoveries([attempt_recovery(saved, patients, is_member)])
    is_shareable = audit_model(model, training, ANCHORS)["problem"] is None
    assert is_shareable or patient_count < 300
    assert not is_shareable or recovery.describe_problem() is None

    non_members = patients.select_participants(~is_member)
    labels = model.subtype_model.predict(non_members.interpolated)
    full_auc, saved_auc = (
        compute_held_out_auc(
            labels, predict_early_proba(variant, non_members.values[:, :1])
        ).estimate_macro()
        for variant in (model, saved)
    )
    assert saved_auc["value"] > full_auc["low"]


@pytest.mark.parametrize(("visit_count", "answered_fraction"), [(1, 1), (1, 0.3), (3, 0.8)])
def test_reduce_model_preserves_interval_coverage(visit_count, answered_fraction):
    dataset = draw_cohort(2, patient_count=400)[0]
    training = dataset.select_participants(np.arange(450) >= 200)
    model = reduce_model(fit_model(training, ANCHORS, False), training)
    assert (
        0.85
        <= measure_interval_coverage(
            model, dataset.select_participants(np.arange(200)), visit_count, answered_fraction
        )
        <= 0.95
    )
