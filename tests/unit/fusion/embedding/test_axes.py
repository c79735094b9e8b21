import numpy as np
import pandas as pd

from nigra.fusion.clustering.biotypes import compute_biotypes
from nigra.fusion.clustering.grid_clustering import cluster_grid_batch
from nigra.fusion.embedding.axes import compute_axes
from nigra.fusion.embedding.batch import EmbeddingBatch
from nigra.fusion.embedding.grid_embedding import embed_grid_batch
from nigra.fusion.inputs.views import split_views
from nigra.fusion.snf.distances import compute_view_distances
from nigra.fusion.snf.parameter_grid import ParameterGrid
from tests.unit.fusion.cohorts import draw_frames


def test_compute_biotypes_and_compute_axes_are_independent_of_batches(tmp_path):
    features = pd.concat(draw_frames(40)[0], axis="columns", names=["view", "feature"])
    distances = compute_view_distances(split_views(features), "sqeuclidean")
    grid = ParameterGrid([5, 9, 13], [0.5, 2.0])

    def run_stages(batch_count):
        labels = [
            cluster_grid_batch(distances, grid, "additive", [2, 3], 0, index, batch_count)
            for index in range(batch_count)
        ]
        consensus = compute_biotypes(labels, features.index, grid, [2, 3], 0)
        batches = []
        # More batches than points, so that some are empty.
        for index in range(batch_count**2):
            batch = embed_grid_batch(
                distances, grid, "additive", consensus.is_stable, index, batch_count**2
            )
            batch.save(path := tmp_path / "batch.npz")
            batches.append(EmbeddingBatch.load(path))
        return consensus, compute_axes(batches, features)

    (expected_consensus, expected_axes), (consensus, axes) = run_stages(1), run_stages(3)
    assert consensus.biotypes.equals(expected_consensus.biotypes)
    assert consensus.stability.equals(expected_consensus.stability)
    assert axes.components.equals(expected_axes.components)
    assert axes.summary == expected_axes.summary
    np.testing.assert_array_equal(axes.aligned, expected_axes.aligned)
