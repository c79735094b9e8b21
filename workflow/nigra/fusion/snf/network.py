"""Similarity network fusion (SNF): cross-diffusion of several views' affinity matrices."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nigra.array_types import FloatArray
from nigra.fusion.snf.affinity import AffinityKernel, NeighborMatrix, select_neighbors
from nigra.fusion.snf.extrapolation import SubspaceExtrapolator
from nigra.fusion.snf.packed_matrix import PackedLayout, compute_relative_change
from nigra.fusion.snf.simd_kernels import Float32Array, allocate_scratch, diffuse_state

_STEP_COUNT = 20
# The normalized update stops when the estimated relative error of every entry is within this.
_RELATIVE_TOLERANCE = 9e-4

Network = NDArray[np.float32]


class SimilarityNetworkFusion:
    """Computes fused networks for one K at any mu, in buffers that are allocated once.

    Parameters
    ----------
    distances : one (n_participants, n_participants) matrix for each view. They may be read-only.
    k : number of nearest neighbors.
    update : "additive" (what snfpy runs) or "normalised" (equations 3 to 5 of Markello et al.).
    """

    def __init__(self, distances: Sequence[FloatArray], k: int, update: str) -> None:
        self._k = k
        self._is_additive = update == "additive"
        self._kernels = [AffinityKernel(view, k) for view in distances]
        participant_count = len(distances[0])
        self._layout = layout = PackedLayout(participant_count)
        # Memory pages that are never written are not committed.
        self._affinity = np.empty((participant_count, participant_count))
        self._states = layout.allocate_matrices(len(distances))
        self._total, self._fused = layout.allocate_matrices(2)
        self._scratch = allocate_scratch(layout.padded_size)
        # Ties can retain entire rows.
        capacity = participant_count * (participant_count + 1)
        self._neighbors = [
            NeighborMatrix(
                np.empty(layout.padded_size + 1, np.int64),
                np.empty(capacity, np.uint32),
                np.empty(capacity, np.float32),
            )
            for _ in distances
        ]
        self._extrapolator = SubspaceExtrapolator(layout, self._neighbors, _STEP_COUNT)

    def fuse_views(self, mu: float) -> Network:
        """Return the (n_participants, n_participants) fused network for the kernel width `mu`.

        With a single view it is that view's affinity matrix, scaled to a maximum of 1.
        """
        if len(self._kernels) == 1:
            affinity = self._kernels[0].compute_affinity(mu, self._affinity)
            return np.multiply(affinity, 1 / affinity.max(), np.empty(affinity.shape, np.float32))
        for kernel, neighbors, state in zip(
            self._kernels, self._neighbors, self._states, strict=True
        ):
            affinity = kernel.compute_affinity(mu, self._affinity)
            self._normalize_affinity(affinity)
            select_neighbors(affinity, self._k, neighbors)
            self._layout.pack_matrix(affinity, state)
        self._sum_states()
        fused = self._run_additive_update() if self._is_additive else self._run_normalized_update()
        return self._layout.unpack_matrix(fused)

    def _normalize_affinity(self, affinity: FloatArray) -> None:
        """Scale `affinity` to row sums of 1, then symmetrize it, in place.

        The normalized update puts half of each row on the diagonal.
        """
        if not self._is_additive:
            np.fill_diagonal(affinity, 0)
        sums = affinity @ np.ones(len(affinity))
        _scale_symmetrically(affinity, (0.5 if self._is_additive else 0.25) / sums)
        if not self._is_additive:
            np.fill_diagonal(affinity, 0.5)

    def _sum_states(self) -> None:
        view_count = len(self._states)
        states = self._states.reshape(view_count, -1)
        np.dot(np.ones(view_count, np.float32), states, self._total.ravel())

    def _diffuse_states(self, state_weight: float = 0) -> None:
        """Set each state P_v to S_v @ mean(other states) @ S_v.T + `state_weight` * P_v."""
        weights = np.float32(1 / (len(self._states) - 1)), np.float32(state_weight)
        for state, neighbors in zip(self._states, self._neighbors, strict=True):
            diffuse_state(*neighbors, state.ravel(), self._total.ravel(), *weights, self._scratch)

    def _run_additive_update(self) -> Float32Array:
        fused = self._sum_additive_steps()
        self._layout.normalize_rows(fused)
        fused[self._layout.diagonal] += 0.5
        return fused

    def _sum_additive_steps(self) -> Float32Array:
        """Return the sum of the views' final states. `_states` holds each step's increments."""
        self._fused[:] = self._total
        self._diffuse_states(state_weight=-1)
        self._states[self._layout.diagonal] += 1
        self._extrapolator.start_sequence()
        for step in range(1, _STEP_COUNT + 1):
            if step > 1:
                self._diffuse_states()
            self._sum_states()
            self._fused += self._total
            estimate = self._extrapolator.estimate_sum(self._states, self._total, self._fused, step)
            if estimate is not None:
                return estimate
        return self._fused

    def _run_normalized_update(self) -> Float32Array:
        for step in range(1, _STEP_COUNT + 1):
            previous_total = self._total.copy()
            self._diffuse_states()
            for state in self._states:
                self._normalize_off_diagonal(state)
            self._sum_states()
            change = compute_relative_change(previous_total, self._total)
            if change * (_STEP_COUNT - step) <= _RELATIVE_TOLERANCE:
                break
        self._normalize_off_diagonal(self._total)
        return self._total

    def _normalize_off_diagonal(self, packed: Float32Array) -> None:
        """Apply equation 3 to `packed` (half of each row on the diagonal) and symmetrize it."""
        packed[self._layout.diagonal] = 0
        self._layout.normalize_rows(packed)
        packed *= 0.5
        packed[self._layout.diagonal] = 0.5


@njit(cache=True)
def _scale_symmetrically(matrix: FloatArray, factors: FloatArray) -> None:
    for i in range(len(matrix)):
        row_factor = factors[i]
        for j in range(len(matrix)):
            matrix[i, j] *= row_factor + factors[j]
