import numpy as np

from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.segmentation.tissues import segment_tissues


def test_segment_tissues_tolerates_noise_bias_and_shifted_priors():
    grid, rng = Grid(3.0), np.random.default_rng(0)
    x, y, z = np.moveaxis(grid.compute_coordinates(), -1, 0)
    radius = np.sqrt(x**2 + (y + 18) ** 2 + z**2)
    truth = np.select([radius < 15, radius < 45 + 5 * np.sin(x / 6), radius < 60], [3, 2, 1])
    image = np.array([0.25, 0.65, 1, 0.8])[truth] * np.exp(0.001 * x) + rng.normal(
        0, 0.06, grid.shape
    )
    priors, mask = grid.smooth_volume(np.eye(6)[np.roll(truth, 1, 0)], 4), radius < 70
    posteriors, means = segment_tissues(image, mask, priors[mask], grid)
    assert (priors.argmax(axis=-1) == truth)[mask].mean() < 0.93
    assert (posteriors.argmax(axis=1) == truth[mask]).mean() > 0.985
    np.testing.assert_allclose(means[:4], [0.25, 0.65, 1, 0.8], atol=0.04)
