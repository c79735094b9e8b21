"""The (K, mu) hyperparameter grid, its lattices and batches, and its fused networks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The paper's largest K is 104 of 186 participants. A much larger one is no longer local.
_MAX_NEIGHBOR_FRACTION = 104 / 186
_MIN_K = 2

GridPoint = tuple[int, int]


@dataclass(frozen=True)
class ParameterGrid:
    """Rows are values of K and columns values of mu. `note` is set if K had to be capped.

    For a lattice, `spacing` is the mean number of the full grid's rows and columns between
    adjacent points.
    """

    k_values: list[int]
    mu_values: list[float]
    note: str | None = None
    spacing: tuple[float, float] = (1, 1)

    @property
    def point_count(self) -> int:
        """The number of (K, mu) pairs."""
        return len(self.k_values) * len(self.mu_values)

    def select_lattice(self, size: int) -> ParameterGrid:
        """Return the grid of at most `size` evenly spaced rows and columns, with both ends."""
        rows, columns = self._select_lattice_indices(size)
        return ParameterGrid(
            [self.k_values[row] for row in rows],
            [self.mu_values[column] for column in columns],
            self.note,
            (_compute_mean_step(rows), _compute_mean_step(columns)),
        )

    def list_lattice_points(self, size: int) -> list[GridPoint]:
        """Return the points of this grid that `select_lattice(size)` has, in row order."""
        return list(product(*self._select_lattice_indices(size)))

    def _select_lattice_indices(self, size: int) -> tuple[list[int], list[int]]:
        # The positions are exact if size - 1 is a power of 2, so those lattices are nested.
        rows, columns = (
            np.unique(np.linspace(0, len(values) - 1, size).round().astype(int)).tolist()
            for values in (self.k_values, self.mu_values)
        )
        return rows, columns

    def describe_full_search(self) -> dict[str, Any]:
        """Return the summary, under the key search of consensus.json, of a search of all points."""
        return {
            "method": "full",
            "grid_points": self.point_count,
            "points": self.point_count,
            "converged": None,
            "ari": None,
            "axes_r": None,
            "levels": [],
        }

    def get_batch_points(self, batch_index: int, batch_count: int) -> list[GridPoint]:
        """Return the (row, column) points of batch `batch_index` out of `batch_count`.

        Cost grows with K, so rows are assigned round-robin to balance the batches.
        """
        rows = range(batch_index, len(self.k_values), batch_count)
        return [(row, column) for row in rows for column in range(len(self.mu_values))]

    def assemble_batches(self, batches: Sequence[NDArray[np.int8]]) -> NDArray[np.int8]:
        """Return an array of shape (n_k, n_mu, ...) from `batches`, each in its points' order."""
        shape = (len(self.mu_values), *batches[0].shape[1:])
        assembled = np.empty((len(self.k_values), *shape), np.int8)
        for index, results in enumerate(batches):
            assembled[index :: len(batches)] = results.reshape(-1, *shape)
        return assembled


def _compute_mean_step(indices: Sequence[int]) -> float:
    return indices[-1] / (len(indices) - 1) if len(indices) > 1 else 1


def plan_grid(
    participant_count: int, k: Mapping[str, int], mu: Mapping[str, float]
) -> ParameterGrid:
    """Return evenly spaced integer K and log-spaced mu, with K capped for `participant_count`.

    `k` and `mu` have the keys min, max and count, as fusion.k and fusion.mu do.
    """
    max_k = min(k["max"], max(round(participant_count * _MAX_NEIGHBOR_FRACTION), _MIN_K))
    min_k = min(k["min"], max_k)
    k_values = np.unique(np.linspace(max(min_k, _MIN_K), max_k, k["count"]).round().astype(int))
    mu_values = np.unique(np.geomspace(mu["min"], mu["max"], int(mu["count"])))
    note = None
    if max_k < k["max"]:
        note = (
            f"K was capped for {participant_count} participants: it runs from {k_values[0]} to "
            f"{k_values[-1]}, not {k['min']} to {k['max']}, so that a neighbourhood covers no "
            "larger fraction of the cohort than in the paper."
        )
    return ParameterGrid(k_values.tolist(), mu_values.tolist(), note)


def iterate_fused_networks(
    distances: Sequence[NDArray[np.float64]],
    grid: ParameterGrid,
    points: Sequence[GridPoint],
    update: str,
) -> Iterator[NDArray[np.float32]]:
    """Yield the fused network at each of the `points` of `grid`, in order.

    Points of one row should be adjacent, because they reuse the buffers of their K. `distances`
    and `update` are as for `SimilarityNetworkFusion`.
    """
    # Imported here because the consensus job plans the grid too, and need not load numba.
    from nigra.fusion.snf.network import SimilarityNetworkFusion

    for row, row_points in groupby(points, key=lambda point: point[0]):
        fusion = SimilarityNetworkFusion(distances, grid.k_values[row], update)
        for _, column in row_points:
            yield fusion.fuse_views(grid.mu_values[column])
        del fusion  # Frees its buffers before the next row's are allocated.
