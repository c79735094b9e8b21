"""The shape of a distribution, from its moments."""

import numpy as np

from nigra.array_types import FloatArray


def compute_bimodality_index(features: FloatArray) -> FloatArray:
    """Return the kurtosis minus the squared skewness of each column of `features`.

    Lower is more bimodal: 3 for a Gaussian, 1.8 for a uniform distribution, and 1 for two points.
    """
    centered = features - features.mean(axis=0)
    squares = centered * centered
    variance, third, fourth = ((squares * term).mean(axis=0) for term in (1, centered, squares))
    return np.asarray(fourth / variance**2 - third**2 / variance**3)
