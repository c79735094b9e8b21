import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import zscore

from nigra.fusion.snf.distances import compute_distances
from nigra.fusion.snf.network import SimilarityNetworkFusion
from tests.helpers import oracles


def build_fusion(views, k, update="additive", metric="sqeuclidean"):
    return SimilarityNetworkFusion([compute_distances(view, metric) for view in views], k, update)


COHORTS = {
    "noise": lambda: oracles.draw_planted_views(186, 0, 0)[0],
    "weak clusters": lambda: oracles.draw_planted_views(186, 3, 0.3)[0],
    "strong clusters": lambda: oracles.draw_planted_views(186, 8, 1.5)[0],
    "two views": lambda: oracles.draw_planted_views(186, 4, 1, widths=(5, 30))[0],
    "digits": lambda: [zscore(view[::3], ddof=1) for view in oracles.load_digits()[0].values()],
}


@pytest.mark.parametrize("cohort", COHORTS)
@pytest.mark.parametrize("k", [5, 20, 55, 104])
@pytest.mark.slow
def test_fuse_views_matches_snfpy_over_grid_range(cohort, k):
    views = COHORTS[cohort]()
    fusion = build_fusion(views, k)
    for mu in [0.3, 0.45, 1, 3, 10]:
        actual, expected = fusion.fuse_views(mu), oracles.compute_snfpy_network(views, k, mu)
        assert oracles.compute_max_relative_error(actual, expected) < 1e-3
        np.testing.assert_allclose(actual.diagonal(), expected.diagonal(), rtol=1e-3)


@pytest.mark.parametrize("metric", ["cityblock", "cosine"])
def test_fuse_views_matches_snfpy_for_other_metrics(metric):
    views = COHORTS["weak clusters"]()
    network = build_fusion(views, 20, metric=metric).fuse_views(0.5)
    assert (
        oracles.compute_max_relative_error(
            network, oracles.compute_snfpy_network(views, 20, 0.5, metric)
        )
        < 1e-3
    )


@pytest.mark.parametrize("cohort", ["noise", "strong clusters", "two views"])
@pytest.mark.parametrize(("k", "mu"), [(5, 0.3), (20, 1), (104, 0.3), (104, 10)])
@pytest.mark.slow
def test_fuse_views_matches_normalized_update_equations(cohort, k, mu):
    views = COHORTS[cohort]()
    network = build_fusion(views, k, "normalised").fuse_views(mu)
    assert (
        oracles.compute_max_relative_error(
            network, oracles.compute_normalized_network(views, k, mu)
        )
        < 1e-3
    )


def test_fuse_views_returns_affinity_of_single_view():
    view = COHORTS["noise"]()[1]
    (affinity,) = oracles.compute_snfpy_affinities([view], 10, 0.5)
    np.testing.assert_allclose(
        build_fusion([view], 10).fuse_views(0.5), affinity / affinity.max(), rtol=1e-5
    )


def test_fuse_views_is_independent_of_previous_call():
    views = COHORTS["strong clusters"]()
    fusion = build_fusion(views, 20)
    fusion.fuse_views(0.3)
    np.testing.assert_array_equal(fusion.fuse_views(2), build_fusion(views, 20).fuse_views(2))


@given(
    participant_count=st.integers(10, 140),
    k=st.integers(2, 8),
    mu=st.floats(0.25, 10),
    levels=st.sampled_from([2, 3, 1000]),
    update=st.sampled_from(["additive", "normalised"]),
)
def test_fuse_views_is_finite_symmetric_and_permutation_equivariant(
    participant_count, k, mu, levels, update
):
    rng = np.random.default_rng(participant_count)
    views = [
        rng.integers(levels, size=(participant_count, 3)).astype(float),
        rng.normal(size=(participant_count, 4)),
    ]
    order = rng.permutation(participant_count)
    network = build_fusion(views, k, update).fuse_views(mu)
    shuffled = build_fusion([view[order] for view in views], k, update).fuse_views(mu)
    assert np.isfinite(network).all()
    np.testing.assert_allclose(network, network.T, rtol=1e-3, atol=1e-7)
    np.testing.assert_allclose(shuffled, network[np.ix_(order, order)], rtol=2e-3, atol=1e-7)
