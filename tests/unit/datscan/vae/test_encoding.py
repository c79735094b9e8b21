import numpy as np
from sklearn.decomposition import PCA

from nigra.datscan.vae.encoding import compute_principal_scores


def test_compute_principal_scores_matches_scikit_learn():
    crops = np.random.default_rng(0).uniform(0, 4, (37, 16, 16, 8)).astype(np.float16)
    is_training = np.arange(37) % 2 == 0
    voxels = 1 / (1 + np.exp(-crops.reshape(37, -1).astype(float) / 3))
    expected = PCA(4, svd_solver="full").fit(voxels[is_training]).transform(voxels)
    actual = compute_principal_scores(crops, is_training, 4)
    np.testing.assert_allclose(abs(actual), abs(expected), atol=1e-3)
