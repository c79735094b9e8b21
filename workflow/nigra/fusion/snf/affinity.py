"""The scaled exponential kernel that turns distances into affinities, and its nearest neighbors.

Everything here is in double precision: one swap of two neighbors changes the fused network.
Numba's cache notices edits to this file only, so kernels and callees stay together.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nigra.array_types import FloatArray

_EPSILON = float(np.spacing(1))
# Duplicate participants differ only by the rounding of their row sums, and must stay tied.
_TIE_FACTOR = 1 - 1e-12

_MANTISSA_BITS, _EXPONENT_BIAS = 52, 1023
_INFINITY_BITS = 0x7FF << _MANTISSA_BITS
_MIN_EXPONENT = -600.0
# Adding this rounds a double to an integer, which the low bits of the sum then hold.
_ROUNDING_OFFSET = 1.5 * 2.0**_MANTISSA_BITS
_TAYLOR_COEFFICIENTS = tuple(math.log(2) ** n / math.factorial(n) for n in range(11, -1, -1))


class NeighborMatrix(NamedTuple):
    """A sparse matrix in compressed sparse row (CSR) format, with an even count in each row."""

    starts: NDArray[np.int64]
    columns: NDArray[np.uint32]
    weights: NDArray[np.float32]


class AffinityKernel:
    """Affinities of one view at a fixed `k`.

    W_ij is the normal density of d_ij with standard deviation mu * (t_i + t_j + d_ij) / 3, where
    t_i is the mean distance from i to its `k` nearest neighbors (equations 1 and 2 of Markello et
    al.). `distances` has shape (n_participants, n_participants), and is neither copied nor written.
    """

    def __init__(self, distances: FloatArray, k: int) -> None:
        if not 0 < k < len(distances):
            raise ValueError(f"k must be in [1, {len(distances) - 1}], but is {k}.")
        # Writable and read-only arrays would each compile the kernels.
        self._distances = np.ascontiguousarray(distances, np.float64).view()
        self._distances.flags.writeable = False
        self._neighbor_distances = np.empty(len(distances))
        _average_nearest_distances(self._distances, k, self._neighbor_distances)

    def compute_affinity(self, mu: float, out: FloatArray | None = None) -> FloatArray:
        """Return W for the kernel width `mu`, of shape (n_participants, n_participants).

        The factor 1 / (mu * sqrt(2 pi)) is omitted, because every later step normalizes W. The
        result is written to `out`, if given.
        """
        affinity = np.empty(self._distances.shape) if out is None else out
        _evaluate_kernel(self._distances, self._neighbor_distances, float(mu), affinity)
        return affinity


def select_neighbors(matrix: FloatArray, k: int, neighbors: NeighborMatrix) -> None:
    """Write to `neighbors` the `k` largest entries of each row of `matrix`, scaled to sum to 1.

    Ties with the smallest of them are kept. `matrix` must be non-negative. Rows of `neighbors`
    beyond those of `matrix` are left empty.
    """
    _compress_rows(matrix, k, *neighbors)


@njit(cache=True, fastmath={"contract"}, error_model="numpy")
def _evaluate_kernel(
    distances: FloatArray, neighbor_distances: FloatArray, mu: float, affinity: FloatArray
) -> None:
    """Without AVX-512, neither numpy nor numba vectorizes exp in double precision."""
    exponent_scale = -0.5 / (mu * mu * math.log(2))
    for i in range(len(distances)):
        row_distance = neighbor_distances[i]
        for j in range(len(distances)):
            distance = distances[i, j]
            # The sum is 0 for a participant with k exact duplicates.
            precision = 3 / max(row_distance + neighbor_distances[j] + distance, 3 * _EPSILON)
            exponent = max(exponent_scale * (distance * precision) ** 2, _MIN_EXPONENT)
            # 2 ** exponent is a power of two, built from its bits, times a Taylor polynomial.
            rounded = exponent + _ROUNDING_OFFSET
            fraction = exponent - (rounded - _ROUNDING_OFFSET)
            bits = (np.float64(rounded).view(np.int64) + _EXPONENT_BIAS) << _MANTISSA_BITS
            polynomial = 0.0
            for index in range(len(_TAYLOR_COEFFICIENTS)):
                polynomial = polynomial * fraction + _TAYLOR_COEFFICIENTS[index]
            affinity[i, j] = polynomial * np.int64(bits).view(np.float64) * precision


@njit(inline="always")
def _find_ranked_value(matrix: FloatArray, row: int, rank: int, start: float) -> float:
    """Return the value of `rank` in a `row` of the non-negative `matrix`, where 1 is the largest.

    An exponential search from `start` bisects the values' bit patterns, which sort as the values
    do. Each probe is a vectorized count, which makes this faster than `np.partition`.
    """
    low, high, step = 0, _INFINITY_BITS, 1 << (_MANTISSA_BITS - 3)
    pivot = max(int(np.float64(start).view(np.int64)), 1)
    while high - low > 1:
        threshold, count = np.int64(pivot).view(np.float64), 0
        for j in range(matrix.shape[1]):
            count += matrix[row, j] >= threshold
        if count >= rank:
            low, high = pivot, pivot if count == rank else high
            pivot = low + min(step, (high - low) // 2)
        else:
            high = pivot
            pivot = high - min(step, (high - low) // 2)
        step = min(2 * step, 1 << 60)
    smallest = _INFINITY_BITS
    for j in range(matrix.shape[1]):
        bits = max(int(np.float64(matrix[row, j]).view(np.int64)), 0)
        smallest = min(smallest, bits if bits >= low else _INFINITY_BITS)
    return np.int64(smallest).view(np.float64)


@njit(cache=True, fastmath={"reassoc"})
def _average_nearest_distances(distances: FloatArray, k: int, means: FloatArray) -> None:
    threshold = 1.0
    for i in range(len(distances)):
        # The k + 1 smallest include the zero on the diagonal.
        threshold = _find_ranked_value(distances, i, len(distances) - k, threshold)
        total, count = 0.0, 0
        for j in range(len(distances)):
            is_nearer = distances[i, j] < threshold
            total += distances[i, j] if is_nearer else 0.0
            count += is_nearer
        means[i] = (total + (k + 1 - count) * threshold) / k


@njit(cache=True)
def _compress_rows(
    matrix: FloatArray,
    k: int,
    starts: NDArray[np.int64],
    columns: NDArray[np.uint32],
    weights: NDArray[np.float32],
) -> None:
    edge_count, threshold = 0, 1.0
    for i in range(len(matrix)):
        starts[i] = edge_count
        threshold = _find_ranked_value(matrix, i, k, threshold) * _TIE_FACTOR
        for j in range(len(matrix)):
            # Writing first and counting after avoids an unpredictable branch.
            columns[np.uint64(edge_count)] = j
            edge_count += matrix[i, j] >= threshold
        total = 0.0
        for edge in range(np.uint64(starts[i]), np.uint64(edge_count)):
            total += matrix[i, columns[edge]]
        scale = 1.0 / total
        for edge in range(np.uint64(starts[i]), np.uint64(edge_count)):
            weights[edge] = matrix[i, columns[edge]] * scale
        if edge_count % 2:
            columns[edge_count], weights[edge_count] = i, 0
            edge_count += 1
    for i in range(len(matrix), len(starts)):
        starts[i] = edge_count
