from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from nigra.fusion.inputs.views import split_views
from nigra.fusion.search import convergence
from nigra.fusion.search.batch import LatticeBatch, gather_points
from nigra.fusion.search.lattice import fuse_lattice_batch
from nigra.fusion.search.runner import search_grid
from nigra.fusion.snf.distances import compute_view_distances
from nigra.fusion.snf.network import SimilarityNetworkFusion
from nigra.fusion.snf.parameter_grid import ParameterGrid
from tests.unit.fusion.cohorts import draw_frames

FRAMES, PLANTED_LABELS = draw_frames(40)
FEATURES = pd.concat(FRAMES, axis="columns", names=["view", "feature"])
DISTANCES = compute_view_distances(split_views(FEATURES), "sqeuclidean")


def run_search(method, k_count, mu_count):
    settings = {
        "grid_search": method,
        "k": {"min": 4, "max": 22, "count": k_count},
        "mu": {"min": 0.3, "max": 10, "count": mu_count},
        "clusters": [3, 2],
        "update": "additive",
    }
    return search_grid(DISTANCES, FEATURES, settings, 0)


@pytest.mark.parametrize(
    ("k_count", "mu_count", "level_count"), [(1, 1, 1), (4, 5, 1), (7, 1, 2), (2, 20, 4)]
)
@pytest.mark.slow
def test_progressive_search_to_full_grid_equals_full_search(k_count, mu_count, level_count):
    expected_consensus, expected_axes = run_search("full", k_count, mu_count)
    fuse_views = SimilarityNetworkFusion.fuse_views
    with (
        patch.dict(convergence._TOLERANCE, ari=2),
        patch.object(
            SimilarityNetworkFusion, "fuse_views", autospec=True, side_effect=fuse_views
        ) as spy,
    ):
        consensus, axes = run_search("progressive", k_count, mu_count)
    assert spy.call_count == consensus.summary["search"]["points"] == k_count * mu_count
    assert len(consensus.summary["search"]["levels"]) == level_count
    assert consensus.biotypes.equals(expected_consensus.biotypes)
    assert consensus.stability.equals(expected_consensus.stability)
    assert axes.components.equals(expected_axes.components)


@pytest.mark.slow
def test_progressive_search_stops_early_on_strong_clusters():
    consensus, _ = run_search("progressive", 100, 100)
    search = consensus.summary["search"]
    assert search["converged"]
    assert search["points"] < search["grid_points"] / 6
    assert adjusted_rand_score(consensus.biotypes["biotype"], PLANTED_LABELS) > 0.9


def test_fuse_lattice_batch_is_independent_of_batch_count(tmp_path):
    grid, batches = ParameterGrid([5, 9, 13], [0.5, 2.0]), []
    # More batches than points, so that one is empty.
    for index in range(7):
        batch = fuse_lattice_batch(DISTANCES, grid, 9, None, "additive", [2, 3], 0, index, 7)
        batch.save(path := tmp_path / "batch.npz")
        batches.append(LatticeBatch.load(path))
    expected = fuse_lattice_batch(DISTANCES, grid, 9, None, "additive", [2, 3], 0)
    actual = gather_points(batches[::-1], grid.list_lattice_points(9))
    np.testing.assert_equal(vars(actual), vars(expected))
    search = {"converged": True, "lattice_size": 2}
    assert not len(fuse_lattice_batch(DISTANCES, grid, 9, search, "additive", [2], 0).points)
