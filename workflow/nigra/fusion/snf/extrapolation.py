"""Early stopping of the additive update, whose remaining steps are taken in a small subspace.

The update is linear, so each view's increment obeys D_v <- S_v @ mean(other views' D) @ S_v.T. Each
step smooths the increments, and after a few they have low numerical rank. A Galerkin projection on
their dominant subspace then reduces a step to products of small matrices.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import qr

from nigra.fusion.snf.affinity import NeighborMatrix
from nigra.fusion.snf.packed_matrix import PackedLayout, compute_relative_change
from nigra.fusion.snf.simd_kernels import (
    PANEL_WIDTH,
    Float32Array,
    allocate_aligned,
    multiply_panel,
)

# An estimate is accepted when the predicted relative error of every entry is within this.
_RELATIVE_TOLERANCE = 1.5e-4
# An entry below this fraction of the mean lies between clusters.
_SMALL_ENTRY_FRACTION = 0.35
# Estimates begin once the increments' full-rank part has decayed by this factor.
_INITIAL_DECAY = 8e-4
_FIRST_ESTIMATE_STEP, _MAX_ESTIMATE_INTERVAL = 2, 3
_MIN_RANK, _PARTICIPANTS_PER_RANK = 24, 12


class SubspaceExtrapolator:
    """Estimates the sum of the views' states after `step_count` steps, from the first few.

    `neighbors` are the views' matrices S, which `start_sequence` reads, and `layout` is that of the
    states.
    """

    def __init__(
        self, layout: PackedLayout, neighbors: Sequence[NeighborMatrix], step_count: int
    ) -> None:
        self._layout, self._neighbors, self._step_count = layout, neighbors, step_count
        rank = max(layout.size // _PARTICIPANTS_PER_RANK, _MIN_RANK)
        self._rank = min(rank, PANEL_WIDTH, layout.size)
        self._estimate, self._previous_estimate = layout.allocate_matrices(2)
        self._panel = allocate_aligned(layout.padded_size, PANEL_WIDTH)
        self._images = allocate_aligned(len(neighbors), layout.padded_size, PANEL_WIDTH)
        self._basis = self._panel[:, : self._rank]
        # The first vector is the constant one, which is invariant under every S.
        self._vectors = np.zeros(self._basis.shape, order="F")
        self._vectors[: layout.size, 0] = 1
        self._random_vectors = np.random.default_rng(0).random(self._basis.shape, np.float32) - 0.5
        self._previous_step = self._next_step = 0

    def start_sequence(self) -> None:
        """Forget all estimates, and read the current values of `neighbors`."""
        weights = [view.weights[: view.starts[-1]] for view in self._neighbors]
        # A step scales the full-rank part by about the mean squared norm of a row of S.
        rate = min(sum(float(w @ w) for w in weights) / (len(weights) * self._layout.size), 0.99)
        self._next_step = max(math.ceil(math.log(_INITIAL_DECAY, rate)), _FIRST_ESTIMATE_STEP)
        self._previous_step = 0

    def estimate_sum(
        self,
        increments: Float32Array,
        total_increment: Float32Array,
        partial_sum: Float32Array,
        step: int,
    ) -> Float32Array | None:
        """Return the packed final sum if it is within tolerance after `step`, and otherwise None.

        `increments` are those of the views at `step`, `total_increment` is their sum, and
        `partial_sum` is the sum of the views' states. The result is overwritten by later calls.
        """
        # An estimate costs about as much as a step.
        if step != self._next_step or step >= self._step_count - 1:
            return None
        previous_step, self._previous_step = self._previous_step, step
        if not previous_step:
            self._basis[:] = self._random_vectors
            self._update_basis(total_increment)
        self._update_basis(total_increment)
        self._estimate, self._previous_estimate = self._previous_estimate, self._estimate
        self._sum_future_increments(increments, self._step_count - step)
        self._estimate += partial_sum
        interval = self._predict_interval(previous_step, step) if previous_step else 1
        self._next_step = step + interval
        return None if interval else self._estimate

    def _update_basis(self, total_increment: Float32Array) -> None:
        """Take one step of subspace iteration, and orthonormalize."""
        self._vectors[:, 1:] = self._layout.multiply_dense(total_increment, self._basis[:, 1:])
        self._basis[:] = qr(self._vectors, mode="economic", check_finite=False)[0]

    def _sum_future_increments(self, increments: Float32Array, step_count: int) -> None:
        """Set `_estimate` to the sum of the increments of the next `step_count` steps."""
        for neighbors, image in zip(self._neighbors, self._images, strict=True):
            multiply_panel(*neighbors, self._panel, image)
        images = self._images[..., : self._rank]
        transitions = self._basis.T @ images
        reduced = self._layout.project_matrices(increments, self._basis)
        view_count = len(increments)
        averaging = (1 - np.eye(view_count, dtype=np.float32)) / (view_count - 1)
        transposes, means = (
            transitions.mT.copy(),
            np.empty((step_count, *reduced.shape), np.float32),
        )
        flat_reduced = reduced.reshape(view_count, -1)
        for mean, flat_mean in zip(means, means.reshape(step_count, view_count, -1), strict=True):
            np.dot(averaging, flat_reduced, flat_mean)
            np.matmul(transitions @ mean, transposes, reduced)
        # The last factor S_v of every term is applied exactly.
        left = images @ means.sum(axis=0)
        self._layout.pack_product(
            np.concatenate(left, axis=1), np.concatenate(images, axis=1), self._estimate
        )

    def _predict_interval(self, previous_step: int, step: int) -> int:
        """Return the number of steps from `step` to the next estimate, or 0 to accept this."""
        change = compute_relative_change(self._previous_estimate, self._estimate)
        if not 0 < change < 1:
            return _MAX_ESTIMATE_INTERVAL if change else 0
        # The change is about the error at `previous_step`, which decays geometrically from 1. The
        # decay slows with time, so only one step of it is assumed since then.
        rate = change ** (1 / (previous_step + 1))
        error = change * rate / (1 - rate)
        interval = math.ceil(math.log(_RELATIVE_TOLERANCE / error, rate))
        if interval > 0:
            return min(interval, _MAX_ESTIMATE_INTERVAL)
        # The projection also loses a little at each remaining step, which shows in small entries.
        drift = change / (step - previous_step) * (self._step_count - step)
        if drift <= 2 * _RELATIVE_TOLERANCE:
            return 0
        is_small = self._estimate < _SMALL_ENTRY_FRACTION * self._estimate.mean()
        # Padding is exactly zero.
        return int(self._estimate[is_small].any())
