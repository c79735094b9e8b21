import numpy as np
import pytest
from scipy.linalg import block_diag
from sklearn.cluster import spectral_clustering
from sklearn.metrics import adjusted_rand_score as ari

from nigra.fusion.clustering.spectral import SpectralClusterer
from tests.helpers import oracles


@pytest.mark.parametrize(("participant_count", "loading"), [(186, 0), (186, 0.3), (450, 0.3)])
@pytest.mark.slow
def test_cluster_network_agrees_with_scikit_learn_within_seed_variation(participant_count, loading):
    views, _ = oracles.draw_planted_views(participant_count, 3, loading)
    clusterer, reference_scores, actual_scores = SpectralClusterer([2, 3, 4], 0), [], []
    points = [(5, 0.3), (10, 5), (25, 0.5), (50, 1), (75, 10), (104, 0.3), (104, 3)]
    for k, mu in points if participant_count < 200 else points[::3]:
        network = oracles.compute_snfpy_network(views, k, mu)
        for count, labels in zip(
            [2, 3, 4], clusterer.cluster_network(network.astype("f4")), strict=True
        ):
            a, b = (spectral_clustering(network, n_clusters=count, random_state=s) for s in (0, 1))
            reference_scores.append(ari(a, b))
            actual_scores.append((ari(a, labels) + ari(b, labels)) / 2)
    assert np.mean(actual_scores) > np.mean(reference_scores) - 0.03


@pytest.mark.parametrize("size", [20, 200])
def test_cluster_network_separates_disconnected_components(size):
    noise = np.random.default_rng(0).uniform(0.5, 1, (3, size, size))
    network = block_diag(*(noise + noise.transpose(0, 2, 1))).astype("f4")
    assert (
        ari(SpectralClusterer([3], 0).cluster_network(network)[0], np.arange(3 * size) // size) == 1
    )
