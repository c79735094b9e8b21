from dataclasses import replace

import pytest

from nigra.progression.evaluation.cluster_test import (
    compare_mixtures,
    compute_bootstrap_stability,
    compute_plane_components,
)
from nigra.progression.subtyping.subtype_model import fit_subtype_model
from nigra.stats.cluster_tests.unimodality import compute_unimodality_p
from tests.unit.progression.cohorts import draw_cohort


def has_clusters(dataset, seed=0):
    components = compute_plane_components(dataset, fit_subtype_model(dataset), seed)
    return compute_unimodality_p(components, seed) <= 0.05


@pytest.mark.slow
def test_cluster_tests_detect_planted_subtypes_with_stable_labels_and_bic():
    dataset, truth = draw_cohort(1, level_step=1)
    subtype_model, interpolated = (
        fit_subtype_model(dataset),
        dataset.interpolated[dataset.is_patient],
    )
    assert (subtype_model.predict(interpolated) == truth["subtype"]).mean() > 0.97
    assert has_clusters(dataset)
    comparison = compare_mixtures(dataset, subtype_model)
    assert (comparison["bic_choice_converged"], comparison["converged_ari"]) == (3, 1)
    assert (comparison["converged_agrees"], comparison["converged_reassigned"]) == (True, 0)
    assert (
        min(compute_bootstrap_stability(dataset, subtype_model, 0, 10)["bootstrap_jaccard"]) > 0.9
    )


@pytest.mark.parametrize("kind", ["gaussian", "skewed", "very skewed", "55% zeros", "flat"])
@pytest.mark.slow
def test_compute_plane_components_rarely_yields_false_clusters(kind):
    assert (
        sum(
            has_clusters(draw_cohort(seed, kind, items_per_domain=6)[0], seed) for seed in range(12)
        )
        <= 2
    )


@pytest.mark.slow
def test_compare_mixtures_reports_disagreement_with_converged_fit():
    dataset = draw_cohort(1, level_step=1)[0]
    subtype_model, interpolated = (
        fit_subtype_model(dataset),
        dataset.interpolated[dataset.is_patient],
    )
    means = subtype_model.mixture.means
    shifted_mixture = replace(subtype_model.mixture, means=means + (means[1] - means[0]) / 2)
    shifted = replace(subtype_model, mixture=shifted_mixture)
    actual = compare_mixtures(dataset, shifted)
    expected = (shifted.predict(interpolated) != subtype_model.predict(interpolated)).sum()
    assert not actual["converged_agrees"]
    assert actual["converged_reassigned"] == expected > 20
