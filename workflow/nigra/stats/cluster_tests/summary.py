"""The verdict on clusters against a continuum, as every analysis reports it."""

from typing import Any

from nigra.array_types import FloatArray
from nigra.stats.cluster_tests.rotation import compute_rotation_p
from nigra.stats.cluster_tests.unimodality import compute_unimodality_p, estimate_power
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL, decide_clusters

# Mahalanobis distances between cluster means, at which the power is estimated.
_SEPARATION, _OVERLAPPING_SEPARATION = 4, 3
_SURROGATE_COUNT = 199


def summarize_cluster_tests(components: FloatArray, seed: int) -> dict[str, Any]:
    """Return the verdict and its power, for `components` from `get_leading_components`.

    Only the unimodality test decides `verdict`. `valley_p` is a released name of its p value.
    """
    p_value = compute_unimodality_p(components, seed)
    rotation_p = compute_rotation_p(components, _SURROGATE_COUNT, seed)
    return {
        "verdict": decide_clusters(p_value).value,
        "clusters_p": p_value,
        "valley_p": p_value,
        "power": estimate_power(components.shape, _SEPARATION, seed),
        "power_sds": _SEPARATION,
        "overlap_power": estimate_power(components.shape, _OVERLAPPING_SEPARATION, seed),
        "overlap_power_sds": _OVERLAPPING_SEPARATION,
        "rotation_p": rotation_p,
        "not_gaussian": rotation_p <= SIGNIFICANCE_LEVEL,
        "people_tested": components.shape[1],
        "surrogates": _SURROGATE_COUNT,
    }
