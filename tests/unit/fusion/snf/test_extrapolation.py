from unittest.mock import patch

import pytest

from nigra.fusion.snf import network
from nigra.fusion.snf.distances import compute_view_distances
from tests.helpers import oracles


@pytest.mark.parametrize(
    ("separation", "loading", "k", "mu", "max_step_count"),
    [(3, 0.3, 50, 2, 4), (5, 1, 40, 2, 8), (8, 1.5, 22, 1.4, 20), (3, 0.3, 6, 0.3, 20)],
)
def test_fuse_views_stops_early_within_tolerance(separation, loading, k, mu, max_step_count):
    views, _ = oracles.draw_planted_views(186, separation, loading, seed=1)
    distances = compute_view_distances(views, "sqeuclidean")
    with patch.object(network, "diffuse_state", wraps=network.diffuse_state) as diffuse_state:
        actual = network.SimilarityNetworkFusion(distances, k, "additive").fuse_views(mu)
    expected = oracles.compute_snfpy_network(views, k, mu)
    assert oracles.compute_max_relative_error(actual, expected) < 3e-4
    assert diffuse_state.call_count <= max_step_count * len(views)
