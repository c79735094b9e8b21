"""The rotation test of a Gaussian distribution. A rejection is no evidence of clusters."""

import numpy as np

from nigra.array_types import FloatArray
from nigra.stats.models.kmeans import draw_kmeans_uniforms, fit_kmeans

_CLUSTER_COUNTS = (2, 3, 4)


def compute_rotation_p(components: FloatArray, surrogate_count: int, seed: int) -> float:
    """Return the p value of a Gaussian, for (components, participants) principal components.

    A surrogate mixes the participants by a random rotation that fixes the mean, and so keeps every
    covariance. The statistic is the log fraction of variance that k-means leaves in the k - 1
    leading components, at its most extreme k.
    """
    if not len(components):
        return 1.0
    rng = np.random.default_rng(seed)
    uniforms = [draw_kmeans_uniforms(cluster_count, rng) for cluster_count in _CLUSTER_COUNTS]
    samples = [components, *(_draw_surrogate(components, rng) for _ in range(surrogate_count))]
    fractions = np.array(
        [[_compute_log_inertia(s, count_uniforms) for count_uniforms in uniforms] for s in samples]
    )
    z_scores = (fractions - fractions.mean(axis=0)) / np.maximum(fractions.std(axis=0), 1e-12)
    statistics = z_scores.min(axis=1)
    return float((statistics <= statistics[0]).mean())


def _draw_surrogate(components: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Orthonormalized Gaussian noise is distributed as uniformly rotated components are."""
    noise = rng.normal(size=components.T.shape)
    return np.linalg.qr(noise - noise.mean(axis=0))[0].T


def _compute_log_inertia(components: FloatArray, uniforms: FloatArray) -> float:
    points = components[: uniforms.shape[1] - 1]
    points = points / points.std()
    labels = fit_kmeans(np.ascontiguousarray(points, np.float32), uniforms)
    clusters = (points[:, labels == label] for label in np.unique(labels))
    inertia = sum(cluster.var(axis=1).sum() * cluster.shape[1] for cluster in clusters)
    return float(np.log(max(inertia / points.size, 1e-12)))
