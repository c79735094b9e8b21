"""A test of one mode against clusters, and its power.

The null hypothesis is a density without a dip between two of its points. Among such densities a
uniform one gives the largest dips by chance, so the null distribution is simulated on a uniform
square. The statistic is affine invariant, so that covers every parallelogram.
"""

from functools import cache

import numpy as np

from nigra.array_types import FloatArray
from nigra.stats.cluster_tests.density_dip import compute_dip_statistics
from nigra.stats.cluster_tests.moments import compute_bimodality_index
from nigra.stats.models.pca import compute_principal_components
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL

MIN_PARTICIPANTS = 10
_MAX_COMPONENTS, _PARTICIPANTS_PER_COMPONENT = 5, 10
# The fraction of the significance level that goes to the two leading principal components.
_LEADING_PLANE_WEIGHT = 0.9
_SEARCH_STEPS, _SEARCH_CANDIDATES = (10, 0.3, 0.1, 0.03), 100
_NULL_REPLICATES, _NULL_SEED = 999, 0
# Critical values fall slowly with the sample size, so this size's are safe for larger cohorts.
_MAX_NULL_SIZE = 300
_POWER_REPLICATES = 100
_POINTS_PER_BATCH = 4000
_TRIANGLE = np.array([[0, 1, 0.5], [0, 0, np.sqrt(0.75)]])


def get_leading_components(values: FloatArray) -> FloatArray:
    """Return the principal components of `values` (n_participants, n_features) that are tested.

    The result holds z-scores, with shape (n_components, n_participants).
    """
    max_count = np.clip(len(values) // _PARTICIPANTS_PER_COMPONENT, 2, _MAX_COMPONENTS)
    scores = compute_principal_components(values - values.mean(axis=0))[0]
    return scores[:, :max_count].T * np.sqrt(len(values))


def compute_unimodality_p(components: FloatArray, seed: int) -> float:
    """Return the p value of unimodality, for `components` from `get_leading_components`.

    The plane of the first two components is tested. If there are more, so is their most bimodal
    plane, with a weighted Bonferroni correction. `seed` fixes the random starts. Dequantize tied
    values before taking the components.
    """
    if not len(components) or components.shape[1] < MIN_PARTICIPANTS:
        return 1.0
    return float(_compute_p_values(components[None], np.random.default_rng(seed))[0])


def estimate_power(shape: tuple[int, ...], separation: float, seed: int) -> float:
    """Return how often `compute_unimodality_p` detects three equal Gaussian clusters.

    `shape` is that of the cohort's components. The means are a Mahalanobis distance of `separation`
    apart: in a triangle on the first two components, or in a row if there is only one.
    """
    component_count, participant_count = shape
    if not component_count or participant_count < MIN_PARTICIPANTS:
        return 0.0
    rng = np.random.default_rng(seed)
    means = separation * (_TRIANGLE if component_count > 1 else np.arange(3.0)[None])
    samples = rng.normal(size=(_POWER_REPLICATES, *shape))
    for sample in samples:
        sample[: len(means)] += means[:, rng.integers(3, size=participant_count)]
    return float(np.mean(_compute_p_values(samples, rng, SIGNIFICANCE_LEVEL) <= SIGNIFICANCE_LEVEL))


def _compute_p_values(
    samples: FloatArray, rng: np.random.Generator, stop_level: float = 0
) -> FloatArray:
    """Return each sample's p value, or any upper bound on it that is at most `stop_level`."""
    if samples.shape[1] == 1:
        # Independent Gaussian noise adds no mode.
        samples = np.concatenate([samples, rng.normal(size=samples.shape)], axis=1)
    p_values = _test_planes(samples[:, :2], rng)
    if samples.shape[1] == 2:
        return p_values
    p_values = np.minimum(p_values / _LEADING_PLANE_WEIGHT, 1)
    if (pending := p_values > stop_level).any():
        planes = np.array([_find_most_bimodal_plane(sample, rng) for sample in samples[pending]])
        adjusted = _test_planes(planes, rng) / (1 - _LEADING_PLANE_WEIGHT)
        p_values[pending] = np.minimum(p_values[pending], adjusted)
    return p_values


def _test_planes(planes: FloatArray, rng: np.random.Generator) -> FloatArray:
    null = _simulate_null(min(planes.shape[-1], _MAX_NULL_SIZE))
    statistics = _compute_in_batches(planes, rng, exclude_ridges=True)
    return (1 + len(null) - null.searchsorted(statistics)) / (1 + len(null))


def _find_most_bimodal_plane(sample: FloatArray, rng: np.random.Generator) -> FloatArray:
    """Find two uncorrelated directions with the lowest bimodality index, by random search."""
    residuals, lines = sample - sample.mean(axis=1, keepdims=True), []
    for _ in range(2):
        basis = compute_principal_components(residuals.T)[0]
        direction = np.eye(basis.shape[1])[compute_bimodality_index(basis).argmin()]
        for step in _SEARCH_STEPS:
            offsets = step * rng.normal(size=(_SEARCH_CANDIDATES, len(direction)))
            candidates = np.vstack([direction, direction + offsets])
            direction = candidates[compute_bimodality_index(basis @ candidates.T).argmin()]
            direction /= np.linalg.norm(direction)
        line = basis @ direction
        residuals = residuals - np.outer(residuals @ line, line)
        lines.append(line)
    return np.array(lines)


@cache
def _simulate_null(participant_count: int) -> FloatArray:
    """Return the sorted statistics of uniform squares. Like any critical value, they are fixed."""
    rng = np.random.default_rng([_NULL_SEED, participant_count])
    squares = rng.random((_NULL_REPLICATES, 2, participant_count))
    return np.sort(_compute_in_batches(squares, rng, exclude_ridges=False))


def _compute_in_batches(
    planes: FloatArray, rng: np.random.Generator, exclude_ridges: bool
) -> FloatArray:
    batch_size = max(1, _POINTS_PER_BATCH // planes.shape[-1])
    batches = np.split(planes, range(batch_size, len(planes), batch_size))
    return np.concatenate([compute_dip_statistics(batch, rng, exclude_ridges) for batch in batches])
