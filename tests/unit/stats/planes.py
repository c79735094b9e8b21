"""Samples in a plane, from families with one mode and from mixtures of known separation."""

import numpy as np

_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
_ROW = np.array([[0, 0], [1, 0], [2.0, 0]])
# Means at a distance of 1, and fractions. The unequal ones are those of Dadu et al.'s subtypes.
LAYOUTS = {
    "triangle": (_TRIANGLE, [1 / 3] * 3),
    "row": (_ROW, [1 / 3] * 3),
    "two": (_ROW[:2], [0.5, 0.5]),
    "triangle 45:39:16": (_TRIANGLE, [0.45, 0.39, 0.16]),
    "row 45:39:16": (_ROW, [0.45, 0.39, 0.16]),
    "two 70:30": (_ROW[:2], [0.7, 0.3]),
}
CONTINUOUS_FAMILIES = [
    "gaussian",
    "lognormal",
    "t3",
    "uniform square",
    "uniform triangle",
    "uniform disc",
    "parabolic ridge",
    "semicircular ridge",
]
# How a score is recorded, from its standard normal value.
SCALES = {
    "30% at a floor": lambda z: z.clip(-0.52),
    "20% at a floor and at a ceiling": lambda z: z.clip(-0.84, 0.84),
    "five-point scale": lambda z: z.round().clip(-2, 2),
    "five-point scale, 55% zeros": lambda z: np.ceil(1.5 * (z - 0.13)).clip(0, 4),
    "binary": lambda z: (z > 0).astype(float),
}


def draw_unimodal(family, count, rng):
    """Return a (count, 2) sample of one of `CONTINUOUS_FAMILIES` or `SCALES`."""
    normal = rng.normal(size=(count, 2))
    correlated = normal @ [[1, 0.5], [0, np.sqrt(0.75)]]
    angles = rng.uniform(0, np.pi, count)
    match family:
        case "gaussian":
            return correlated
        case "lognormal":
            return np.exp(correlated)
        case "t3":
            return rng.standard_t(3, (count, 2))
        case "uniform square":
            return rng.random((count, 2))
        case "uniform triangle":
            return rng.dirichlet([1, 1, 1], count) @ _TRIANGLE
        case "uniform disc":
            return np.sqrt(rng.random((count, 1))) * _get_unit_vectors(2 * angles)
        case "parabolic ridge":
            return np.column_stack([normal[:, 0], 0.5 * normal[:, 0] ** 2 + 0.3 * normal[:, 1]])
        case "semicircular ridge":
            return _get_unit_vectors(angles) + 0.15 * normal
    return SCALES[family](correlated)


def draw_means(layout, separation, count, rng):
    """Return each point's cluster mean, with neighbors `separation` apart, and its label."""
    means, fractions = LAYOUTS[layout]
    labels = rng.choice(len(means), count, p=fractions)
    return separation * (means - fractions @ means)[labels], labels


def draw_clusters(layout, separation, count, rng):
    """Return a (count, 2) sample whose neighboring means are `separation` SDs apart."""
    return draw_means(layout, separation, count, rng)[0] + rng.normal(size=(count, 2))


def draw_factors(family, separation, count, noise_covariance, rng):
    """Return (count, 2) factors with variances near 1, to be measured with `noise_covariance`.

    For one of `LAYOUTS`, `separation` is the Mahalanobis distance after measurement: the
    covariance within a cluster leaves room for the noise. One of `SCALES` gives Gaussian factors.
    """
    if family not in LAYOUTS:
        factors = draw_unimodal("gaussian" if family in SCALES else family, count, rng)
        return (factors - factors.mean(axis=0)) / factors.std(axis=0)
    means, fractions = LAYOUTS[family]
    scales = np.sqrt(1 + separation**2 * (fractions @ (means - fractions @ means) ** 2))
    within = np.diag(scales**-2) - noise_covariance
    deviations = rng.multivariate_normal([0, 0], within, count, check_valid="raise")
    return draw_means(family, separation, count, rng)[0] / scales + deviations


def measure_separation(points, labels):
    """Return the mean Mahalanobis distance between the means of consecutive `labels`."""
    means = np.array([points[labels == label].mean(axis=0) for label in np.unique(labels)])
    steps = np.diff(means, axis=0)
    precision = np.linalg.inv(np.cov((points - means[labels]).T))
    return np.sqrt((steps @ precision * steps).sum(axis=1)).mean()


def _get_unit_vectors(angles):
    return np.column_stack([np.cos(angles), np.sin(angles)])
