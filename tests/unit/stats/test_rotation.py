import numpy as np

from nigra.stats.cluster_tests.rotation import compute_rotation_p
from nigra.stats.cluster_tests.unimodality import get_leading_components


def test_compute_rotation_p_is_calibrated_on_gaussian_data():
    rng = np.random.default_rng(1)
    samples = (rng.normal(size=(60, 4)) @ rng.normal(size=(4, 4)) for _ in range(60))
    p_values = [compute_rotation_p(get_leading_components(s), 19, n) for n, s in enumerate(samples)]
    assert sum(p <= 0.05 for p in p_values) <= 7
    assert 0.4 < np.mean(p_values) < 0.65
