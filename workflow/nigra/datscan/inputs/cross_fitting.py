"""Each participant's half and fold for cross-fitting. Both depend on the identifier alone."""

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, IntArray
from nigra.stats.model_selection import assign_hashed_fold
from nigra.tables.parsing.identifiers import normalize_identifier

FOLD_COUNT = 10
# The first half's autoencoder is saved, and gives latents.parquet.
HALVES = ("first", "second")


def assign_participant_fold(participant: str) -> int:
    """Return the column `fold` for `participant`: -1 in the first half, 0 to 9 in the second."""
    half_index, fold = _assign_half_and_fold(participant)
    return fold if half_index else -1


def assign_test_folds(participants: pd.Series, training_half: str) -> IntArray:
    """Return -1 for `participants` in `training_half`, and a fold from 0 to 4 for the others."""
    half_indices, folds = np.array([*map(_assign_half_and_fold, participants)]).reshape(-1, 2).T
    return np.where(half_indices == HALVES.index(training_half), -1, folds % (FOLD_COUNT // 2))


def get_half_mask(participants: pd.Series, half: str) -> BoolArray:
    """Return whether each of `participants` is in `half`, which is one of `HALVES`."""
    return assign_test_folds(participants, half) < 0


def _assign_half_and_fold(participant: str) -> tuple[int, int]:
    bucket = assign_hashed_fold(normalize_identifier(participant), len(HALVES) * FOLD_COUNT)
    return bucket % 2, bucket // 2
