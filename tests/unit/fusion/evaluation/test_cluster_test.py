import numpy as np
import pytest

from nigra.fusion.evaluation.cluster_test import compute_view_components
from nigra.stats.cluster_tests.unimodality import compute_unimodality_p
from tests.helpers import oracles
from tests.unit.fusion.cohorts import draw_adjusted_views, draw_beside_noise, draw_views
from tests.unit.stats.planes import draw_means, measure_separation

PARTICIPANT_COUNT = 150


def has_clusters(views, unadjusted_views=None):
    return compute_unimodality_p(compute_view_components(views, 0, unadjusted_views), 0) <= 0.05


@pytest.mark.parametrize("family", ["gaussian", "t3", "uniform square", "binary"])
@pytest.mark.slow
def test_compute_view_components_rarely_yields_clusters_for_unimodal_views(family):
    cohorts = (draw_views(family, seed, PARTICIPANT_COUNT, (20, 8, 12)) for seed in range(1, 13))
    assert sum(map(has_clusters, cohorts)) <= 2


@pytest.mark.slow
def test_compute_view_components_preserves_clusters_beside_wide_noise_view():
    assert (
        sum(
            has_clusters(draw_beside_noise("triangle", seed, PARTICIPANT_COUNT))
            for seed in range(8)
        )
        >= 6
    )


@pytest.mark.parametrize("layout", ["triangle", "row"])
def test_compute_view_components_preserves_separation(layout):
    rng = np.random.default_rng(0)
    views = draw_views(layout, rng, 2000, (4, 8, 22), separation=4, loading=1.5)
    # Repeat the generator's draws, for the labels: first the loadings, then the deviations.
    rng = np.random.default_rng(0)
    rng.normal(size=2 * 34 + 2 * 2000)
    labels = draw_means(layout, 4, 2000, rng)[1]
    plane = compute_view_components(views, 0)[:2].T
    assert measure_separation(plane, labels) == pytest.approx(4, abs=0.15)


def test_compute_view_components_dequantizes_covariate_adjusted_scale():
    cohorts = [draw_adjusted_views("binary", seed, PARTICIPANT_COUNT) for seed in range(1, 7)]
    assert all(has_clusters(views) for views, _ in cohorts)
    assert sum(has_clusters(views, unadjusted) for views, unadjusted in cohorts) <= 1


def test_compute_view_components_preserves_single_bimodal_feature():
    rng = np.random.default_rng(1)
    assert has_clusters(
        [
            rng.normal(size=(PARTICIPANT_COUNT, 3))
            + np.outer(np.arange(PARTICIPANT_COUNT) % 2, [8, 0, 0])
        ]
    )


def test_compute_view_components_preserves_digit_clusters():
    assert has_clusters([view[::4] for view in oracles.load_digits()[0].values()])


def test_compute_view_components_ignores_constant_views():
    views, constant = draw_views("two", 0, PARTICIPANT_COUNT), np.ones((PARTICIPANT_COUNT, 2))
    expected = compute_view_components(views, 0)
    assert compute_view_components([constant, *views], 0) == pytest.approx(expected)
    assert not has_clusters([constant])
