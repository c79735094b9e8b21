import numpy as np
import pytest
from scipy.stats import multivariate_normal

from nigra.stats.cluster_tests.tied_mixtures import fit_tied_mixtures
from tests.unit.stats.planes import draw_clusters


def test_fit_tied_mixtures_recovers_parameters_and_likelihood():
    points = draw_clusters("two 70:30", 4, 2000, np.random.default_rng(4))
    initial_labels = np.array([np.arange(2000) % 2, points[:, 0] > 0])
    fit = fit_tied_mixtures(points.T[None], initial_labels[None], 10)
    weights, means, covariance = fit.weights[0], fit.means[0], np.linalg.inv(fit.precisions[0])
    assert weights == pytest.approx([0.7, 0.3], abs=0.03)
    assert means[1] - means[0] == pytest.approx([4, 0], abs=0.15)
    assert covariance == pytest.approx(np.eye(2), abs=0.1)
    densities = weights @ [multivariate_normal(mean, covariance).pdf(points) for mean in means]
    assert fit.log_likelihoods[0] == pytest.approx(np.log(densities).sum(), abs=0.01)
