"""k-means compiled with numba, for the many small embeddings that the cluster tests partition.

At a few hundred points, scikit-learn's `KMeans` spends most of its time on per-call overhead.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

_MAX_ITERATIONS = 300
_RESTART_COUNT = 10

Points = NDArray[np.float32]


def draw_kmeans_uniforms(cluster_count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Draw from `rng` the `uniforms` with which `fit_kmeans` finds `cluster_count` clusters.

    As in scikit-learn, each initial center has 2 + log(`cluster_count`) candidates.
    """
    return rng.random((_RESTART_COUNT, cluster_count, 2 + int(np.log(cluster_count))))


def fit_kmeans(points: Points, uniforms: NDArray[np.float64]) -> NDArray[np.int8]:
    """Return the labels (n_points,) of the best restart of greedy k-means++ and Lloyd's algorithm.

    `points` is (n_dimensions, n_points). `uniforms` is (n_restarts, n_clusters, n_candidates), on
    [0, 1), and is the only source of randomness.
    """
    dimension_count, point_count = points.shape
    restart_count, cluster_count, _ = uniforms.shape
    labels = np.zeros((restart_count, point_count), np.int32)
    inertia = np.empty(restart_count)
    centers = np.empty((cluster_count, dimension_count), np.float32)
    _run_restarts(
        points, uniforms, centers, np.empty((2, point_count), np.float32), labels, inertia
    )
    return np.asarray(labels[inertia.argmin()], np.int8)


# Explicit loops over caller-owned arrays compile several times faster than array expressions.
@njit(cache=True, fastmath=True)
def _run_restarts(
    points: Points,
    uniforms: NDArray[np.float64],
    centers: Points,
    scratch: Points,
    labels: NDArray[np.int32],
    inertia: NDArray[np.float64],
) -> None:
    for restart in range(len(uniforms)):
        _initialize_centers(points, uniforms[restart], centers, scratch[0], scratch[1])
        inertia[restart] = _run_lloyd(points, centers, scratch[0], scratch[1], labels[restart])


@njit(fastmath=True)
def _compute_squared_distances(
    points: Points, centers: Points, cluster: int, distances: Points
) -> None:
    for i in range(points.shape[1]):
        distances[i] = 0
    for dimension in range(points.shape[0]):
        center = centers[cluster, dimension]
        for i in range(points.shape[1]):
            difference = points[dimension, i] - center
            distances[i] += difference * difference


@njit(fastmath=True)
def _evaluate_center(
    points: Points,
    point_index: int,
    centers: Points,
    cluster: int,
    min_distances: Points,
    distances: Points,
) -> float:
    """Set a center to one point; write the new minimum `distances`, and return their sum."""
    for dimension in range(points.shape[0]):
        centers[cluster, dimension] = points[dimension, point_index]
    _compute_squared_distances(points, centers, cluster, distances)
    total = np.float32(0)
    for i in range(len(min_distances)):
        distances[i] = (
            min_distances[i] if cluster > 0 and min_distances[i] < distances[i] else distances[i]
        )
        total += distances[i]
    return float(total)


@njit(fastmath=True)
def _initialize_centers(
    points: Points,
    uniforms: NDArray[np.float64],
    centers: Points,
    min_distances: Points,
    distances: Points,
) -> None:
    point_count = points.shape[1]
    potential = 0.0
    for cluster in range(len(centers)):
        best_index, best_potential = int(uniforms[cluster, 0] * point_count), -1.0
        for candidate in range(uniforms.shape[1] if cluster else 0):
            point_index = 0
            remaining_potential = uniforms[cluster, candidate] * potential - min_distances[0]
            while remaining_potential > 0 and point_index < point_count - 1:
                point_index += 1
                remaining_potential -= min_distances[point_index]
            total = _evaluate_center(
                points, point_index, centers, cluster, min_distances, distances
            )
            if best_potential < 0 or total < best_potential:
                best_index, best_potential = point_index, total
        potential = _evaluate_center(points, best_index, centers, cluster, min_distances, distances)
        for i in range(point_count):
            min_distances[i] = distances[i]


@njit(fastmath=True)
def _run_lloyd(
    points: Points,
    centers: Points,
    min_distances: Points,
    distances: Points,
    labels: NDArray[np.int32],
) -> float:
    dimension_count, point_count = points.shape
    previous_inertia = -1.0
    for _ in range(_MAX_ITERATIONS):
        for cluster in range(len(centers)):
            _compute_squared_distances(points, centers, cluster, distances)
            for i in range(point_count):
                is_closer = (cluster == 0) | (distances[i] < min_distances[i])
                labels[i] = np.int32(cluster) if is_closer else labels[i]
                min_distances[i] = distances[i] if is_closer else min_distances[i]
        inertia = np.float32(0)
        for i in range(point_count):
            inertia += min_distances[i]
        if 0 <= previous_inertia <= inertia:
            break
        previous_inertia = float(inertia)
        for cluster in range(len(centers)):
            for dimension in range(dimension_count):
                total = member_count = np.float32(0)
                for i in range(point_count):
                    is_member = np.float32(labels[i] == np.int32(cluster))
                    total += is_member * points[dimension, i]
                    member_count += is_member
                if member_count:
                    centers[cluster, dimension] = total / member_count
    return previous_inertia
