import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from nigra.stats.model_selection import (
    assign_group_folds,
    assign_hashed_fold,
    assign_stratified_folds,
    iterate_folds,
    split_group_holdout,
)

LABELS = st.lists(st.integers(0, 9), min_size=1, max_size=60).map(np.array)
FOLD_COUNTS, GENERATORS = st.integers(2, 6), st.integers(0, 99).map(np.random.default_rng)


@given(LABELS, FOLD_COUNTS, GENERATORS)
def test_assign_stratified_folds_balances_sizes_and_labels(labels, fold_count, rng):
    fold_ids = assign_stratified_folds(labels, fold_count, rng)
    for subset in [fold_ids, *(fold_ids[labels == label] for label in set(labels))]:
        assert np.ptp(np.bincount(subset, minlength=fold_count)) <= 1


@given(LABELS, FOLD_COUNTS, GENERATORS)
def test_assign_group_folds_never_splits_a_participant(groups, fold_count, rng):
    folds = pd.Series(assign_group_folds(groups, fold_count, rng)).groupby(groups)
    assert (folds.nunique() == 1).all()
    assert np.ptp(np.bincount(folds.first(), minlength=fold_count)) <= 1


@given(LABELS, GENERATORS)
def test_split_group_holdout_holds_out_entire_participants(groups, rng):
    is_test = split_group_holdout(groups, 0.4, rng)
    assert set(groups[is_test]).isdisjoint(groups[~is_test])
    assert len(set(groups[is_test])) == round(0.4 * len(set(groups)))


def test_assign_hashed_fold_uses_leading_sha256_bytes():
    assert assign_hashed_fold("abc", 20) == 0xBA7816BF8F01CFEA % 20


def test_iterate_folds_trains_on_negative_ids_without_testing_them():
    masks = [(train.tolist(), test.tolist()) for train, test in iterate_folds(np.array([3, -1, 0]))]
    assert masks == [
        ([True, True, False], [False, False, True]),
        ([False, True, True], [True, False, False]),
    ]
