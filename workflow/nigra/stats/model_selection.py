"""Fold assignment for cross-validation. Every analysis splits by participant through this module.

`fold_ids` are integer arrays with one entry for each row. A negative entry is never tested.
"""

import hashlib
from collections.abc import Iterator

import numpy as np

from nigra.array_types import BoolArray, IntArray


def assign_stratified_folds(
    labels: IntArray, fold_count: int, rng: np.random.Generator
) -> IntArray:
    """Return a fold in `range(fold_count)` for each of `labels`, of shape (n_participants,).

    The folds differ by at most one in size, and in their count of each label. Unlike in
    scikit-learn's StratifiedKFold, a label may be rarer than `fold_count`.
    """
    order = rng.permutation(len(labels))
    order = order[labels[order].argsort(kind="stable")]
    fold_ids = np.empty(len(labels), np.int64)
    fold_ids[order] = np.arange(len(labels)) % fold_count
    return fold_ids


def assign_group_folds(groups: np.ndarray, fold_count: int, rng: np.random.Generator) -> IntArray:
    """Return a random fold in `range(fold_count)` for each row; equal `groups` share a fold.

    `groups`, of shape (n_rows,), identifies each row's participant.
    """
    unique_groups, group_indices = np.unique(groups, return_inverse=True)
    return rng.permutation(len(unique_groups))[group_indices] % fold_count


def assign_hashed_fold(participant: str, fold_count: int) -> int:
    """Return a fold in `range(fold_count)` that depends on the identifier `participant` alone.

    New participants then move nobody else to another fold.
    """
    return int.from_bytes(hashlib.sha256(participant.encode()).digest()[:8]) % fold_count


def split_group_holdout(
    groups: np.ndarray, test_fraction: float, rng: np.random.Generator
) -> BoolArray:
    """Return a mask of all rows of a random `test_fraction` of the distinct `groups`."""
    unique_groups = np.unique(groups)
    test_count = round(test_fraction * len(unique_groups))
    return np.isin(groups, rng.permutation(unique_groups)[:test_count])


def iterate_folds(fold_ids: IntArray) -> Iterator[tuple[BoolArray, BoolArray]]:
    """Yield the training mask and the test mask of each fold in `fold_ids`, in ascending order."""
    for fold in np.unique(fold_ids[fold_ids >= 0]):
        is_test = fold_ids == fold
        yield ~is_test, is_test
