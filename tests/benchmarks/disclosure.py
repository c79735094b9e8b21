"""The disclosure risk of saved models, and the accuracy that reducing them costs."""

import numpy as np

from nigra.progression.disclosure_audit import attempt_recovery, audit_model, reduce_model
from nigra.progression.model import fit_model
from nigra.progression.trajectory_prediction import predict_early_proba
from nigra.stats.disclosure import summarize_recoveries
from nigra.stats.metrics import compute_held_out_auc
from nigra.stats.models.forest import bin_features, fit_forest, fit_shareable_forest
from tests.unit.lipids.recovery import draw_cohort, measure_advantage
from tests.unit.progression.cohorts import ANCHORS, draw_split

SIZES, SEEDS = [40, 60, 100, 300], range(100, 110)


def measure_progression(patient_count, seed):
    training, patients, is_member = draw_split(seed, patient_count)
    full_model, non_members = (
        fit_model(training, ANCHORS, False),
        patients.select_participants(~is_member),
    )
    labels = full_model.subtype_model.predict(non_members.interpolated)
    figures = [audit_model(full_model, training, ANCHORS)["problem"] is None]
    for model in (full_model, reduce_model(full_model, training)):
        recovery = summarize_recoveries([attempt_recovery(model, patients, is_member)])
        auc = compute_held_out_auc(
            labels, predict_early_proba(model, non_members.values[:, :1])
        ).estimate_macro()["value"]
        figures += [recovery.membership_auc, recovery.advantage, auc]
    return figures


def measure_lipids(count, seed):
    features, target = draw_cohort(count + 2000, seed)
    full_model = fit_forest(
        bin_features(features[:count]), target[:count, None], 500, 2, seed, 5
    ).forest
    shareable = fit_shareable_forest(features[:count], target[:count], np.arange(count), 500, seed)
    figures = []
    for forest in (full_model, shareable):
        errors = abs(forest.predict(features)[:, 0] - target)
        membership_auc = (errors[:count, None] < errors[count:]).mean()
        advantage = measure_advantage(forest, features[:count], features[count:])
        figures += [advantage, np.sqrt((errors[count:] ** 2).mean()), membership_auc]
    return figures


def compare_models(output_directory):
    """Full and shareable models, on training and held-out patients; means of ten cohorts."""
    for title, measure in [
        ("fraction passed; membership AUC, advantage and subtype AUC of each", measure_progression),
        ("advantage, RMSE and membership AUC from a known outcome of each", measure_lipids),
    ]:
        print(f"  {measure.__name__}: {title}")
        for size in SIZES:
            means = np.mean([measure(size, seed) for seed in SEEDS], axis=0)
            print(f"    {size}: {means.round(3).tolist()}", flush=True)
