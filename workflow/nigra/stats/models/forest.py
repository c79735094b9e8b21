"""A random forest for small tables, where scikit-learn's overhead per tree dominates its time.

Squared error on one-hot targets equals Gini impurity, so it classifies as well as regresses.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from cattrs import override
from numpy.typing import NDArray

from nigra.array_types import FloatArray, IntArray
from nigra.stats.disclosure import MIN_GROUP_SIZE, compute_row_weights
from nigra.stats.models.forest_kernels import MAX_BINS, accumulate_predictions, fit_trees

_UNLIMITED_DEPTH = 1 << 30
_SUBSAMPLE_FRACTION = 0.8


@dataclass(frozen=True)
class BinnedFeatures:
    """Bin `codes` (n_features, n_samples), and the range of each bin (n_features, n_bins).

    Binning once allows many forests to be fitted on subsets of the features.
    """

    codes: NDArray[np.uint8]
    bin_minima: FloatArray
    bin_maxima: FloatArray

    def select_columns(self, columns: IntArray) -> BinnedFeatures:
        """Return the features at the indices `columns`."""
        return BinnedFeatures(
            self.codes[columns], self.bin_minima[columns], self.bin_maxima[columns]
        )


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, as parallel arrays. `roots` holds each tree's first node.

    A sample goes to `left_child` if its `feature` is at most `threshold`, and otherwise to the next
    node after that. A leaf has a `feature` of -1. `value` is (n_nodes, n_targets).
    """

    roots: IntArray
    feature: Annotated[IntArray, override(rename="column")]
    threshold: Annotated[FloatArray, override(rename="cut")]
    left_child: Annotated[IntArray, override(rename="child")]
    value: FloatArray

    def predict(self, inputs: FloatArray, max_depth: int = _UNLIMITED_DEPTH) -> FloatArray:
        """Return predictions (n_samples, n_targets) for `inputs` (n_samples, n_features).

        Trees are truncated at `max_depth`, so one deep forest also evaluates every shallower one.
        """
        sums = np.zeros((len(inputs), self.value.shape[1]))
        nodes = self.roots, self.feature, self.threshold, self.left_child, self.value
        accumulate_predictions(*nodes, np.ascontiguousarray(inputs, np.float64), max_depth, sums)
        return sums / len(self.roots)


@dataclass(frozen=True)
class ForestFitResult:
    """A `forest`, its normalized impurity `importance` (n_features,), and its out-of-bag RMSE."""

    forest: Forest
    importance: FloatArray
    out_of_bag_rmse: float


def bin_features(inputs: FloatArray) -> BinnedFeatures:
    """Bin `inputs` (n_samples, n_features) by rank: one bin per distinct value, up to 256 bins."""
    order = inputs.T.argsort(axis=1)
    ordered = np.take_along_axis(inputs.T, order, axis=1)
    ranks = (np.diff(ordered, axis=1, prepend=ordered[:, :1]) > 0).cumsum(axis=1)
    ranks = ranks * MAX_BINS // np.maximum(ranks[:, -1:] + 1, MAX_BINS)
    codes, bounds = np.empty(order.shape, np.uint8), np.zeros((2, len(order), ranks.max() + 1))
    np.put_along_axis(codes, order, ranks, axis=1)
    # With repeated indices, the last assignment takes effect.
    np.put_along_axis(bounds[0], ranks[:, ::-1].copy(), ordered[:, ::-1].copy(), axis=1)
    np.put_along_axis(bounds[1], ranks, ordered, axis=1)
    return BinnedFeatures(codes, *bounds)


def fit_forest(
    features: BinnedFeatures,
    targets: FloatArray,
    tree_count: int,
    max_features: int,
    seed: int,
    min_samples_split: int = 2,
    max_depth: int = _UNLIMITED_DEPTH,
    groups: IntArray | None = None,
) -> ForestFitResult:
    """Fit a random forest with squared-error splits.

    Parameters
    ----------
    features : binned features, from `bin_features`.
    targets : array of shape (n_samples, n_targets). One-hot columns give Gini splits.
    tree_count, max_features, min_samples_split, max_depth : as in scikit-learn's forests.
    seed : seed of the bootstrap and of feature sampling.
    groups : optional array of shape (n_samples,). Rows with the same value are resampled together.
    """
    groups = (
        np.arange(len(targets)) if groups is None else np.unique(groups, return_inverse=True)[1]
    )
    rng, group_count = np.random.default_rng(seed), groups.max() + 1
    draws = (
        rng.integers(group_count, size=(tree_count, group_count))
        + group_count * np.arange(tree_count)[:, None]
    )
    weights = np.bincount(draws.ravel(), minlength=draws.size).reshape(tree_count, group_count)[
        :, groups
    ]
    return _fit_weighted_forest(
        features, targets, weights, (max_features, min_samples_split, max_depth), 1.0, rng
    )


def fit_shareable_forest(
    inputs: FloatArray, target: FloatArray, participants: IntArray, tree_count: int, seed: int
) -> Forest:
    """Fit a regression forest that stores no participant's values.

    Each tree subsamples participants without replacement, weights them equally, and has at least
    `MIN_GROUP_SIZE` of them in each leaf. Thresholds and leaf values are rounded to coarse grids.

    Parameters
    ----------
    inputs : array of shape (n_rows, n_features).
    target, participants : the outcome and the participant of each row, of shape (n_rows,).
    tree_count, seed : as in `fit_forest`.
    """
    participants = np.unique(participants, return_inverse=True)[1]
    rng, participant_count = np.random.default_rng(seed), participants.max() + 1
    ranks = rng.permuted(np.tile(np.arange(participant_count), (tree_count, 1)), axis=1)
    is_drawn = ranks[:, participants] < _SUBSAMPLE_FRACTION * participant_count
    weights = np.where(is_drawn, compute_row_weights(participants), 0)
    steps = np.array([_choose_step(column) for column in inputs.T])
    features = bin_features(np.round(inputs / steps) * steps)
    settings = max(1, inputs.shape[1] // 3), 2, _UNLIMITED_DEPTH
    forest = _fit_weighted_forest(
        features, target[:, None], weights, settings, MIN_GROUP_SIZE - 1e-6, rng
    ).forest
    # Internal nodes are not used for prediction, so their values are cleared.
    step = _choose_step(target)
    values = np.where(forest.feature[:, None] < 0, np.round(forest.value / step) * step, 0)
    return replace(forest, value=values)


def _choose_step(values: FloatArray) -> float:
    """Return a power of 2 between 1/8 and 1/4 of the smaller of the IQR and SD of `values`."""
    interquartile_range = np.subtract(*np.percentile(values, [75, 25]))
    scale = min(interquartile_range or np.inf, values.std()) or 1
    return float(2 ** np.floor(np.log2(scale / 4)))


def _fit_weighted_forest(
    features: BinnedFeatures,
    targets: FloatArray,
    weights: FloatArray | IntArray,
    settings: tuple[int, int, int],
    min_leaf_weight: float,
    rng: np.random.Generator,
) -> ForestFitResult:
    """`weights` is (n_trees, n_rows). `settings` are those of `fit_trees`, without the seed."""
    tree_count, target_count = len(weights), targets.shape[1]
    max_node_count = 2 * np.count_nonzero(weights)
    nodes = (
        np.empty(max_node_count, np.int64),
        np.empty(max_node_count),
        np.empty(max_node_count, np.int64),
        np.empty((max_node_count, target_count)),
    )
    roots, importance = np.empty(tree_count, np.int64), np.zeros(len(features.codes))
    out_of_bag_sums = np.zeros(targets.shape)
    node_count = fit_trees(
        (features.codes, features.bin_minima, features.bin_maxima),
        np.ascontiguousarray(targets, np.float64),
        # The length of a tuple is known when compiling, so the loops over targets unroll.
        (0.0,) * target_count,
        np.ascontiguousarray(weights, np.float64),
        (*settings, int(rng.integers(1, 2**62))),
        min_leaf_weight,
        roots,
        nodes,
        importance,
        out_of_bag_sums,
    )
    out_of_bag_counts = (weights == 0).sum(axis=0)
    errors = (out_of_bag_sums / out_of_bag_counts.clip(1)[:, None] - targets)[out_of_bag_counts > 0]
    forest = Forest(
        roots,
        nodes[0][:node_count],
        nodes[1][:node_count],
        nodes[2][:node_count],
        nodes[3][:node_count],
    )
    return ForestFitResult(
        forest, importance / max(importance.sum(), 1e-300), np.sqrt((errors**2).mean())
    )
