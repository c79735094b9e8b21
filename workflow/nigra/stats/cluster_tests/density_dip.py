"""The statistic of the unimodality test: how far a plane's density dips between clusters."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from nigra.array_types import FloatArray
from nigra.stats.cluster_tests.moments import compute_bimodality_index
from nigra.stats.cluster_tests.tied_mixtures import TiedMixtures, fit_tied_mixtures
from nigra.stats.models.kmeans import draw_kmeans_uniforms, fit_kmeans

# Subtracted from the dip of a mixture with that many components. Most of the significance level
# goes to two and three; four and five find clusters that are far apart.
_PENALTIES = {2: 0.0, 3: 0.05, 4: 0.6, 5: 0.85}
_ANGLES = np.linspace(0, np.pi, 36, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_KMEANS_RESTARTS, _MIXTURE_ITERATIONS = 3, 10
# Kernel SDs along and across the line between two means, as fractions of their distance.
_ALONG_SD, _ACROSS_SD = 0.11, 0.3
# The minimum of a mixture's density lies nearer its smaller component: by this much per unit of
# the log ratio of the weights.
_SHIFT_PER_LOG_RATIO, _MAX_LOG_RATIO = 0.08, 1.5
# Anscombe's constant, with which the root of a count has a constant variance.
_COUNT_OFFSET = 3 / 8
_MIN_DISTANCE = 1e-6
_RIDGE_BASIS = np.vander(np.linspace(-1, 1, 12), 3)
_RIDGE_DIRECTIONS, _RIDGE_ITERATIONS = _DIRECTIONS[::9], 15
# A ridge is curved if it departs from its chord by this many SDs of its noise.
_MIN_BEND = 1.0
# Each component beyond two adds three parameters, and must gain this much log likelihood.
_MARGIN_PER_COMPONENT = 5


def compute_dip_statistics(
    planes: FloatArray, rng: np.random.Generator, exclude_ridges: bool = True
) -> FloatArray:
    """Return one statistic for each sample of `planes`, which is (samples, 2, points).

    Mixtures of two to five Gaussians locate candidate clusters, and the statistic is the largest
    penalized dip between their means. A curved ridge has one mode, and yet a dip on the straight
    line between two of its points. With `exclude_ridges`, a mixture is therefore ignored if a
    curved ridge is more likely, and the statistic is -inf if all are ignored.
    """
    planes = _whiten_planes(planes)
    lines = np.array([_project_on_most_bimodal_direction(plane) for plane in planes])
    ridge_likelihoods = _compute_ridge_likelihoods(planes) if exclude_ridges else -np.inf
    statistics = []
    for component_count, penalty in _PENALTIES.items():
        draws = draw_kmeans_uniforms(component_count, rng)[:_KMEANS_RESTARTS]
        initial_labels = [
            [fit_kmeans(np.ascontiguousarray(points, np.float32), draws) for points in starts]
            for starts in zip(lines, planes, strict=True)
        ]
        mixtures = fit_tied_mixtures(planes, np.array(initial_labels), _MIXTURE_ITERATIONS)
        dips = _compute_dips(planes, mixtures) - penalty
        margin = _MARGIN_PER_COMPONENT * (component_count - 2)
        is_better_than_ridge = mixtures.log_likelihoods > ridge_likelihoods + margin
        statistics.append(np.where(is_better_than_ridge, dips, -np.inf))
    return np.max(statistics, axis=0)


def _whiten_planes(planes: FloatArray) -> FloatArray:
    centered = planes - planes.mean(axis=-1, keepdims=True)
    return np.linalg.svd(centered, full_matrices=False)[2] * np.sqrt(planes.shape[-1])


def _project_on_most_bimodal_direction(plane: FloatArray) -> FloatArray:
    projections = _DIRECTIONS @ plane
    return projections[[compute_bimodality_index(projections.T).argmin()]]


def _compute_dips(planes: FloatArray, mixtures: TiedMixtures) -> FloatArray:
    """Return the Euclidean norm of the positive dips over the edges of the means' Gabriel graph.

    An edge's dip is the root of the smaller kernel count at its two means, less the root of the
    count between them. Distances are Mahalanobis distances, so the dip is affine invariant.
    """
    means, points = (_convert_to_complex(rows, mixtures) for rows in (mixtures.means, planes.mT))
    dips = []
    for first, second in combinations(range(means.shape[1]), 2):
        # Complex coordinates in which the first mean is at 0 and the second at 1.
        origin = means[:, [first]]
        axis = means[:, [second]] - origin + _MIN_DISTANCE
        mean_offsets, point_offsets = (means - origin) / axis, (points - origin) / axis
        is_edge = (abs(mean_offsets - 0.5) > 0.5 - 1e-4).all(axis=1)
        # With two means, no other cluster lies beside the edge, so the kernel spans the plane.
        across = point_offsets.imag / _ACROSS_SD if means.shape[1] > 2 else 0
        log_ratio = np.log(mixtures.weights[:, [first]] / mixtures.weights[:, [second]])
        minimum = 0.5 + _SHIFT_PER_LOG_RATIO * log_ratio.clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO)
        positions = (0, minimum.astype(np.float32), 1)
        start, middle, end = (
            np.sqrt(np.exp(-(along**2 + across**2) / 2).sum(axis=1) + _COUNT_OFFSET)
            for along in ((point_offsets.real - position) / _ALONG_SD for position in positions)
        )
        dips.append(is_edge * np.maximum(np.minimum(start, end) - middle, 0))
    # Four means can follow a horseshoe, whose one deep edge crosses its opening.
    return np.linalg.norm(np.sort(dips, axis=0)[:-1] if means.shape[1] > 3 else dips, axis=0)


def _compute_ridge_likelihoods(planes: FloatArray) -> FloatArray:
    """Return the log likelihood of a uniform parameter along a parabola, with Gaussian noise.

    It is -inf where the fitted ridge is straight, because the null distribution covers that case.
    """
    ranks = (_RIDGE_DIRECTIONS @ planes).argsort(axis=-1).argsort(axis=-1)
    initial_labels = ranks * len(_RIDGE_BASIS) // planes.shape[-1]
    ridges = fit_tied_mixtures(planes, initial_labels, _RIDGE_ITERATIONS, _RIDGE_BASIS)
    means = _convert_to_complex(ridges.means, ridges)
    chord = means[:, [-1]] - means[:, [0]] + _MIN_DISTANCE
    bend = abs(((means - means[:, [0]]) / chord * abs(chord)).imag).max(axis=1)
    return np.where(bend > _MIN_BEND, ridges.log_likelihoods, -np.inf)


def _convert_to_complex(rows: FloatArray, mixtures: TiedMixtures) -> NDArray[np.complex64]:
    """Return (samples, points, 2) `rows` as complex numbers whose distances are Mahalanobis."""
    coordinates = rows @ np.linalg.cholesky(mixtures.precisions)
    return (coordinates[..., 0] + 1j * coordinates[..., 1]).astype(np.complex64)
