from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from nigra.fusion.embedding.diffusion_map import (
    compute_diffusion_embedding,
)
from nigra.fusion.evaluation.resampling import resample_participants
from nigra.fusion.snf.distances import compute_view_distances
from nigra.fusion.snf.network import SimilarityNetworkFusion
from tests.helpers import oracles
from tests.unit.fusion.cohorts import (
    cluster_views,
)


@pytest.mark.slow
def test_resample_participants_distinguishes_clusters_from_noise():
    views = oracles.draw_planted_views(90, 8, 1, widths=(10, 10))[0]

    def measure_stability(views):
        distances = compute_view_distances(views, "sqeuclidean")
        biotypes = pd.DataFrame({"biotype": cluster_views(views, 4)})
        network = SimilarityNetworkFusion(distances, 20, "additive").fuse_views(1)
        axes = compute_diffusion_embedding(network)[0]
        stability = pd.DataFrame({"k": [15, 30], "mu": [1, 2], "weight": 1})
        table, summary = resample_participants(
            distances, stability, "additive", biotypes, axes, 0, 30
        )
        return table["confidence"], summary["axes"][0]["after_rotation"]["value"]

    cluster_confidence, cluster_axis_r = measure_stability(views)
    noise_confidence, noise_axis_r = measure_stability(oracles.draw_planted_views(90, 0, 0)[0])
    assert cluster_confidence.min() > 0.95
    assert noise_confidence.mean() < 0.8
    assert noise_axis_r < 0.95 < cluster_axis_r


@pytest.mark.slow
def test_resample_participants_draws_points_in_proportion_to_weight():
    distances = compute_view_distances(oracles.draw_planted_views(20, 8, 1)[0], "sqeuclidean")
    stability = pd.DataFrame({"k": 8, "mu": [1, 2, 3], "weight": [1, 4, 0]})
    biotypes, axes = pd.DataFrame({"biotype": [1] * 20}), np.eye(20, 10)
    fuse_views = SimilarityNetworkFusion.fuse_views
    with patch.object(
        SimilarityNetworkFusion, "fuse_views", autospec=True, side_effect=fuse_views
    ) as spy:
        resample_participants(distances, stability, "additive", biotypes, axes, 0)
    fractions = pd.Series([call.args[1] for call in spy.call_args_list]).value_counts(True)
    assert fractions.to_dict() == pytest.approx({1: 0.2, 2: 0.8}, abs=0.07)
