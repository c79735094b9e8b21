from dataclasses import replace

import numpy as np
import pytest

from nigra.progression.evaluation.replication_nulls import (
    compute_follow_up_labels,
    compute_refit_ari,
    draw_continuum,
    simulate_continuum_aris,
    simulate_permuted_aucs,
)
from nigra.progression.prediction.cross_validation import Fold
from nigra.progression.subtyping.subtype_model import fit_subtype_model
from nigra.stats.metrics import compute_held_out_auc
from tests.unit.progression.cohorts import draw_cohort


@pytest.mark.slow
def test_simulate_continuum_aris_is_exceeded_only_by_planted_subtypes():
    def compute_aris(kind):
        discovery, external = (
            draw_cohort(seed, kind, items_per_domain=4, level_step=1)[0] for seed in (0, 1)
        )
        frozen_model = fit_subtype_model(discovery)
        return compute_refit_ari(external, frozen_model), simulate_continuum_aris(
            external, frozen_model, 0, 9
        )

    actual, null = compute_aris("clusters")
    assert actual > max(null)
    actual, null = compute_aris("gaussian")
    assert 0.1 < np.median(null) < 0.8
    assert min(null) < actual < max(null)


def test_draw_continuum_preserves_marginals_correlations_and_controls():
    dataset = draw_cohort(0, "30% zeros", patient_count=500, items_per_domain=2)[0]
    surrogate = draw_continuum(dataset, np.random.default_rng(0))
    expected, actual = (
        cohort.values[cohort.is_patient].reshape(500, -1) for cohort in (dataset, surrogate)
    )
    np.testing.assert_array_equal(np.sort(actual, axis=0), np.sort(expected, axis=0))
    assert abs(np.corrcoef(actual.T) - np.corrcoef(expected.T)).mean() < 0.08
    assert (actual != expected).mean() > 0.3
    np.testing.assert_array_equal(surrogate.values[500:], dataset.values[500:])


def test_simulate_permuted_aucs_matches_auc_of_uninformative_baseline():
    discovery, external = (
        draw_cohort(seed, "gaussian", 400, 0, items_per_domain=4)[0] for seed in (2, 3)
    )
    discovery, external = (
        replace(cohort, months=cohort.months[:3], values=cohort.values[:, :3])
        for cohort in (discovery, external)
    )
    external.values[:, 0] = np.random.default_rng(0).permutation(external.values[:, 0])
    fold = Fold(discovery, external)
    probabilities, frozen_model = fold.predict_proba(1), fold.subtype_model
    actual, follow_up = (
        compute_held_out_auc(labels, probabilities).estimate_macro()["value"]
        for labels in (
            frozen_model.predict(external.interpolated),
            compute_follow_up_labels(external, frozen_model),
        )
    )
    null = simulate_permuted_aucs(external, frozen_model, probabilities, 0, 9)
    assert min(null) > 0.6
    assert actual == pytest.approx(np.median(null), abs=0.05)
    assert follow_up == pytest.approx(0.5, abs=0.05)


def test_compute_follow_up_labels_recovers_subtypes_and_ignores_baseline():
    dataset, truth = draw_cohort(1, level_step=1, items_per_domain=4)
    frozen_model, patients = (
        fit_subtype_model(dataset),
        dataset.select_participants(dataset.is_patient),
    )
    values = patients.values.copy()
    values[:20, 1] = np.nan
    labels = compute_follow_up_labels(replace(patients, values=values), frozen_model)
    values[:, 0] = 99
    assert (
        compute_follow_up_labels(replace(patients, values=values), frozen_model) == labels
    ).all()
    assert (labels == truth["subtype"]).mean() > 0.95
