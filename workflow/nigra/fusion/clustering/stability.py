"""Selection of the grid points at which the clusterings are stable."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import ndimage

from nigra.fusion.snf.parameter_grid import ParameterGrid

_NEIGHBORHOOD_OFFSETS = [(0, 0), (-1, 0), (0, -1), (0, 1), (1, 0)]
_STABILITY_PERCENTILE = 95
_MIN_REGION_FRACTION = 0.002
# Scores within this fraction of the threshold are tied with it. Cluster sizes alone change z-Rand
# by tenths of a percent, and would otherwise rank points that are all perfectly stable.
_TIE_TOLERANCE = 0.01

Labels = NDArray[np.int8]


def compute_z_rand(first: Labels, second: Labels) -> NDArray[np.float64]:
    """Return the z-score of the Rand index (Traud et al. 2011) between `first` and `second`.

    Both have shape (..., n_participants). The number of pairs that both partitions co-assign is
    standardized by its mean and variance under permuted labels. A single cluster scores 0.
    """
    shape, participant_count = first.shape[:-1], first.shape[-1]
    label_count = int(max(first.max(), second.max())) + 1
    cells = (first.astype(np.intp) * label_count + second).reshape(-1, participant_count)
    cells += np.arange(len(cells))[:, None] * label_count**2
    contingency = np.bincount(cells.ravel(), minlength=len(cells) * label_count**2).reshape(
        *shape, label_count, label_count
    )

    def count_ordered_tuples(counts: NDArray[np.int64], length: int) -> NDArray[np.float64]:
        """Count the ordered tuples of `length` distinct participants from one cluster."""
        return np.asarray(np.prod([counts - float(i) for i in range(length)], axis=0).sum(axis=-1))

    def count_pair_overlaps(counts: NDArray[np.int64]) -> list[NDArray[np.float64]]:
        """Count the pairs of ordered pairs with two, one and no participants in common."""
        pairs, triples = count_ordered_tuples(counts, 2), count_ordered_tuples(counts, 3)
        return [2 * pairs, 4 * triples, pairs**2 - 2 * pairs - 4 * triples]

    first_moments, second_moments, total_moments = (
        count_pair_overlaps(contingency.sum(-1)),
        count_pair_overlaps(contingency.sum(-2)),
        count_pair_overlaps(np.array([participant_count])),
    )
    mean = first_moments[0] * second_moments[0] / total_moments[0] / 2
    variance = (
        sum(a * b / c for a, b, c in zip(first_moments, second_moments, total_moments, strict=True))
        - mean**2
    )
    excess = count_ordered_tuples(contingency.reshape(*shape, -1), 2) - mean
    has_variance = variance > 1e-12 * np.maximum(mean**2, 1)
    return np.where(has_variance, excess / np.sqrt(np.where(has_variance, variance, 1)), 0.0)


def compute_stability_maps(
    labels: Labels, spacing: tuple[float, float] = (1, 1)
) -> NDArray[np.float64]:
    """Return the mean z-Rand over all pairs among each grid point and its four neighbors.

    `labels` has shape (n_k, n_mu, n_cluster_counts, n_participants); the result lacks the last
    axis. Points on an edge of the grid use the neighbors that exist.

    `spacing` is the number of the full grid's rows and columns between adjacent points of a
    lattice. The result then estimates the full grid's: z-Rand is interpolated linearly between
    that of a clustering with itself, at distance 0, and that of each pair on the lattice.
    """
    row_count, column_count, map_count, _ = labels.shape
    pairs = [sorted(pair) for pair in combinations(_NEIGHBORHOOD_OFFSETS, 2)]
    # scores[step][1 + row, 1 + column] compares a point with the one `step` further on.
    scores = {}
    for row_step, column_step in {(b[0] - a[0], b[1] - a[1]) for a, b in pairs}:
        scores[row_step, column_step] = score = np.full(
            (row_count + 2, column_count + 2, map_count), np.nan
        )
        columns = np.arange(max(0, -column_step), min(column_count, column_count - column_step))
        for row in range(row_count - row_step if len(columns) else 0):
            score[1 + row, 1 + columns] = compute_z_rand(
                labels[row, columns], labels[row + row_step, columns + column_step]
            )
    stack = np.stack(
        [
            scores[b[0] - a[0], b[1] - a[1]][1 + a[0] :, 1 + a[1] :][:row_count, :column_count]
            for a, b in pairs
        ]
    )
    if spacing != (1, 1):
        steps = np.array([np.abs(np.subtract(b, a)) for a, b in pairs])
        fractions = (steps.sum(axis=1) / (steps @ spacing)).reshape(-1, 1, 1, 1)
        self_scores = np.stack([compute_z_rand(row, row) for row in labels])
        stack = self_scores + fractions * (stack - self_scores)
    return np.nansum(stack, axis=0) / np.maximum(np.isfinite(stack).sum(axis=0), 1)


def select_stable_points(maps: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Return the (n_k, n_mu) mask of points that reach the pooled 95th percentile of `maps`.

    A point must lie in a connected region of one map that covers 0.2% of the grid. If no region
    does, the largest ones are selected.
    """
    threshold = np.percentile(maps, _STABILITY_PERCENTILE)
    is_high = maps >= threshold - _TIE_TOLERANCE * abs(threshold)
    region_sizes = np.zeros(maps.shape, int)
    for index in range(maps.shape[-1]):
        region_ids, _ = ndimage.label(is_high[..., index])
        sizes = np.bincount(region_ids.ravel())[region_ids]
        region_sizes[..., index] = np.where(is_high[..., index], sizes, 0)
    min_size = max(round(_MIN_REGION_FRACTION * maps[..., 0].size), 1)
    return np.asarray((region_sizes >= min(min_size, region_sizes.max())).any(axis=-1))


def count_stable_points(
    maps: NDArray[np.float64], spacing: tuple[float, float] = (1, 1)
) -> NDArray[np.intp]:
    """Return, as (n_k, n_mu), how many stable points of the full grid each point stands for.

    `maps` and `spacing` are as in `compute_stability_maps`. A lattice's maps are interpolated to
    the full grid, whose stable points count for the nearest lattice point. Equal weights would
    overstate the lattice's edges, where the clusterings change fastest.
    """
    shape = maps.shape[:2]
    zoom = [
        (round((size - 1) * step) + 1) / size for size, step in zip(shape, spacing, strict=True)
    ]
    is_stable = select_stable_points(ndimage.zoom(maps, (*zoom, 1), order=1, mode="nearest"))
    counts = np.zeros(shape, np.intp)
    # Rounding half to even would give every tie to the even rows and columns.
    nearest_points = (np.argwhere(is_stable) / spacing + 0.5).astype(int)
    np.add.at(counts, tuple(nearest_points.T), 1)
    return counts


def tabulate_stability(
    grid: ParameterGrid,
    cluster_counts: Sequence[int],
    maps: NDArray[np.float64],
    stable_counts: NDArray[np.intp],
) -> pd.DataFrame:
    """Return one row for each K and mu of `grid` and each of `cluster_counts`.

    The column z_rand comes from `maps`, and stable and weight from `stable_counts`.
    """
    index = pd.MultiIndex.from_product(
        [grid.k_values, grid.mu_values, cluster_counts], names=["k", "mu", "clusters"]
    )
    weights = stable_counts.ravel().repeat(len(cluster_counts))
    columns = {"z_rand": maps.ravel(), "stable": weights > 0, "weight": weights}
    return pd.DataFrame(columns, index).reset_index()
