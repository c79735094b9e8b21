"""The numba kernels of `forest`.

Split finding uses histograms of bin codes, with a bit set of the occupied bins, so that no node
sorts its samples. All trees are fitted in one call, which avoids any Python overhead per tree.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.cpython.unsafe.tuple import tuple_setitem

from nigra.array_types import FloatArray, IntArray

MAX_BINS = 256
# A split must beat the best one by this factor, so that rounding does not break ties.
_TIE_FACTOR = 1 + 1e-10

TargetTuple = tuple[float, ...]


@njit(cache=True)
def accumulate_predictions(
    roots: IntArray,
    feature: IntArray,
    threshold: FloatArray,
    left_child: IntArray,
    value: FloatArray,
    inputs: FloatArray,
    max_depth: int,
    sums: FloatArray,
) -> None:
    """Add each tree's prediction for `inputs` (n_samples, n_features) to `sums`.

    The first five arguments are the fields of `Forest`. Trees are truncated at `max_depth`.
    """
    for root in roots:
        for sample in range(len(inputs)):
            node, depth = root, 0
            while feature[node] >= 0 and depth < max_depth:
                node = left_child[node] + (inputs[sample, feature[node]] > threshold[node])
                depth = depth + 1
            for target in range(value.shape[1]):
                sums[sample, target] += value[node, target]


@njit(cache=True, fastmath=True, error_model="numpy")
def fit_trees(
    binned_features: Any,
    targets: FloatArray,
    target_tuple: TargetTuple,
    weights: FloatArray,
    settings: tuple[int, int, int, int],
    min_leaf_weight: float,
    roots: IntArray,
    nodes: Any,
    importance: FloatArray,
    oob_sums: FloatArray,
) -> int:
    """Fit one tree per row of `weights`, and return the total number of nodes.

    Parameters
    ----------
    binned_features : the three fields of `BinnedFeatures`.
    targets : array of shape (n_samples, n_targets).
    target_tuple : a tuple of n_targets zeros, which makes that number a compile-time constant.
    weights : sample weights, of shape (n_trees, n_samples). A weight of 0 means out of bag (oob).
    settings : `max_features`, `min_samples_split`, `max_depth` and a nonzero seed.
    min_leaf_weight : the lowest total weight of a leaf.
    roots, nodes : output arrays for the fields of `Forest`.
    importance, oob_sums : accumulators of the impurity decreases and the out-of-bag predictions.
    """
    codes, bin_minima, bin_maxima = binned_features
    feature, threshold, left_child, value = nodes
    max_features, min_samples_split, max_depth, seed = settings
    sample_count, target_count, node_count = len(targets), len(target_tuple), 0
    # A row's weight comes last, after its weighted targets, so one sum covers both.
    weighted = np.empty((sample_count, target_count + 1))
    histogram = np.zeros((MAX_BINS, target_count + 1))
    node_sums = np.empty(target_count + 1)
    feature_order, rng_state = np.arange(len(codes)), np.full(1, seed, np.uint64)
    rows, oob_rows = np.empty(sample_count, np.uint32), np.empty(sample_count, np.uint32)
    occupied_bins = np.zeros(MAX_BINS // 64, np.uint64)
    stack = np.empty((sample_count + 1, 6), np.int64)
    for tree in range(len(roots)):
        in_bag_count = oob_count = 0
        for sample in range(sample_count):
            weighted[sample, target_count] = weight = weights[tree, sample]
            for target in range(target_count):
                weighted[sample, target] = weight * targets[sample, target]
            rows[in_bag_count] = oob_rows[oob_count] = sample
            in_bag_count, oob_count = in_bag_count + (weight > 0), oob_count + (weight == 0)
        roots[tree], node_count, stack_size = node_count, node_count + 1, 1
        _push_node(stack, 0, (node_count - 1, 0, in_bag_count, 0, oob_count, 0))
        while stack_size:
            stack_size -= 1
            node, start, end, oob_start, oob_end, depth = stack[stack_size]
            members = rows[start:end]
            is_impure = _sum_targets(targets, weighted, members, target_tuple, node_sums)
            for target in range(target_count):
                node_sums[target] /= node_sums[target_count]
                value[node, target] = node_sums[target]
            best_feature, best_score, lower_bin, upper_bin = -1, -1.0, 0, 0
            can_split = is_impure and len(members) >= min_samples_split and depth < max_depth
            for draw_index in range(len(feature_order) if can_split else 0):
                if draw_index >= max_features and best_feature >= 0:
                    break
                swap_index = draw_index + _draw_integer(rng_state, len(feature_order) - draw_index)
                feature_order[draw_index], feature_order[swap_index] = (
                    feature_order[swap_index],
                    feature_order[draw_index],
                )
                _fill_histogram(
                    codes,
                    feature_order[draw_index],
                    weighted,
                    rows,
                    start,
                    end,
                    target_tuple,
                    histogram,
                    occupied_bins,
                )
                score, low, high = _find_better_split(
                    histogram, occupied_bins, target_tuple, node_sums, min_leaf_weight, best_score
                )
                if high:
                    best_feature = feature_order[draw_index]
                    best_score = score
                    lower_bin = low
                    upper_bin = high
            feature[node], threshold[node], left_child[node] = best_feature, 0, 0
            if best_feature < 0:
                for index in range(oob_start, oob_end):
                    for target in range(target_count):
                        oob_sums[oob_rows[index], target] += value[node, target]
                continue
            importance[best_feature] += best_score * node_sums[target_count] / _TIE_FACTOR
            threshold[node] = (
                bin_maxima[best_feature, lower_bin] + bin_minima[best_feature, upper_bin]
            ) / 2
            left_child[node] = node_count
            middle = _partition_rows(
                rows, start, end, codes[best_feature], bin_maxima[best_feature], threshold[node]
            )
            oob_middle = _partition_rows(
                oob_rows,
                oob_start,
                oob_end,
                codes[best_feature],
                bin_maxima[best_feature],
                threshold[node],
            )
            _push_node(
                stack, stack_size, (node_count, start, middle, oob_start, oob_middle, depth + 1)
            )
            _push_node(
                stack, stack_size + 1, (node_count + 1, middle, end, oob_middle, oob_end, depth + 1)
            )
            node_count, stack_size = node_count + 2, stack_size + 2
    return node_count


@njit(inline="always")
def _push_node(stack: IntArray, index: int, entry: Any) -> None:
    for field in range(6):
        stack[index, field] = entry[field]


@njit(inline="always")
def _draw_integer(state: Any, count: int) -> Any:
    """Return a random integer below `count`, by Marsaglia's xorshift."""
    bits = state[0]
    bits ^= bits << np.uint64(13)
    bits ^= bits >> np.uint64(7)
    state[0] = bits = bits ^ (bits << np.uint64(17))
    return np.int64(((bits >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@njit(inline="always")
def _sum_targets(
    targets: FloatArray,
    weighted: FloatArray,
    rows: Any,
    target_tuple: TargetTuple,
    node_sums: FloatArray,
) -> bool:
    """Write the weighted sums of `rows` to `node_sums`, and return whether their targets differ."""
    is_impure = False
    for index in range(len(target_tuple) + 1):
        node_sums[index] = 0
        for row in rows:
            node_sums[index] += weighted[row, index]
            if index < len(target_tuple) and targets[row, index] != targets[rows[0], index]:
                is_impure = True
    return is_impure


@njit(inline="always")
def _fill_histogram(
    codes: Any,
    feature: int,
    weighted: FloatArray,
    rows: Any,
    start: int,
    end: int,
    target_tuple: TargetTuple,
    histogram: FloatArray,
    occupied_bins: Any,
) -> None:
    for member in range(np.uint64(start), np.uint64(end)):
        row = rows[member]
        bin_index = codes[np.uint64(feature), row]
        occupied_bins[bin_index >> np.uint8(6)] |= np.uint64(1) << np.uint64(
            bin_index & np.uint8(63)
        )
        for index in range(len(target_tuple) + 1):
            histogram[bin_index, index] += weighted[row, index]


@njit(inline="always")
def _find_better_split(
    histogram: FloatArray,
    occupied_bins: Any,
    target_tuple: TargetTuple,
    node_means: FloatArray,
    min_leaf_weight: float,
    best_score: float,
) -> tuple[float, Any, Any]:
    """Return the best split above `best_score`: its score, and the bins on either side of it.

    Both bins are 0 if there is none. The score is the impurity decrease per unit of the node's
    weight, which is the last entry of `node_means`. Clears `histogram` and `occupied_bins`.
    """
    target_count = len(target_tuple)
    lower_bin, upper_bin, previous_bin = 0, 0, 0
    # Unlike an array, a tuple stays in registers.
    left_sums, left_weight = target_tuple, 0.0
    for word in range(MAX_BINS // 64):
        bits, occupied_bins[word] = occupied_bins[word], 0
        while bits:
            bin_index = 64 * word + int(np.int64(trailing_zeros(bits)))  # type: ignore[call-arg]
            bits &= bits - np.uint64(1)
            right_weight, squares = node_means[target_count] - left_weight, 0.0
            for index in range(target_count):
                squares += (left_sums[index] - left_weight * node_means[index]) ** 2
            # Few splits pass the first test, so the division is rarely needed.
            if (
                squares > best_score * left_weight * right_weight
                and left_weight >= min_leaf_weight
                and right_weight >= min_leaf_weight
            ):
                best_score = _TIE_FACTOR * squares / (left_weight * right_weight)
                lower_bin = previous_bin
                upper_bin = bin_index
            left_weight += histogram[np.uint64(bin_index), target_count]
            for index in range(target_count):
                total = left_sums[index] + histogram[np.uint64(bin_index), index]
                left_sums = tuple_setitem(left_sums, index, total)
            for index in range(target_count + 1):
                histogram[np.uint64(bin_index), index] = 0
            previous_bin = bin_index
    return best_score, lower_bin, upper_bin


@njit(inline="always")
def _partition_rows(
    rows: Any, start: int, end: int, codes: Any, values: FloatArray, threshold: float
) -> int:
    """Move the rows at or below `threshold` to the front, and return where the others start."""
    middle = start
    for index in range(start, end):
        row = rows[index]
        rows[index], rows[middle] = rows[middle], row
        middle += values[codes[row]] <= threshold
    return middle
