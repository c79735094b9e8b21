import numpy as np
import pytest
from mapalign.embed import compute_diffusion_map
from scipy.linalg import block_diag
from sklearn.metrics.pairwise import cosine_similarity

from nigra.fusion.embedding.diffusion_map import compute_diffusion_embedding
from tests.helpers import oracles


@pytest.mark.parametrize("participant_count", [120, 420])
@pytest.mark.slow
def test_compute_diffusion_embedding_matches_mapalign_solver(participant_count):
    network = oracles.compute_snfpy_network(
        oracles.draw_planted_views(participant_count, 2, 0.4)[0], 20, 1
    )
    thresholded = np.where(network < np.percentile(network, 90, axis=1, keepdims=True), 0, network)
    expected = compute_diffusion_map(
        cosine_similarity(thresholded), n_components=10, skip_checks=True
    )
    embedding, is_disconnected = compute_diffusion_embedding(network)
    signs = np.sign((embedding * expected).sum(axis=0))
    np.testing.assert_allclose(embedding * signs, expected, atol=1e-6)
    np.testing.assert_array_equal(embedding, compute_diffusion_embedding(network)[0])
    assert not is_disconnected


@pytest.mark.parametrize(("component_count", "size"), [(2, 30), (4, 110)])
def test_compute_diffusion_embedding_separates_disconnected_components(component_count, size):
    noise = np.random.default_rng(0).uniform(size=(component_count, size, size))
    embedding, is_disconnected = compute_diffusion_embedding(
        block_diag(*(noise + noise.transpose(0, 2, 1)))
    )
    assert is_disconnected
    leading = embedding[:, : component_count - 1].reshape(component_count, size, -1)
    assert (leading.var(axis=1).mean(axis=0) < 0.002 * leading.var(axis=(0, 1))).all()


@pytest.mark.parametrize("edge_weight", [1e-30, 1e-18, 1e-12])
def test_compute_diffusion_embedding_treats_negligible_edges_as_absent(edge_weight):
    # Each cluster is under a tenth of the cohort, so its rows keep edges to the other clusters.
    is_within = np.kron(np.eye(12), np.ones((10, 10))) > 0
    weights = np.random.default_rng(0).uniform(0.5, 1, is_within.shape).astype(np.float32)
    actual, is_disconnected = compute_diffusion_embedding(
        np.where(is_within, weights, edge_weight * weights)
    )
    expected, _ = compute_diffusion_embedding(is_within * weights)
    assert is_disconnected
    assert np.allclose(np.linalg.norm(actual, axis=0), np.linalg.norm(expected, axis=0))
