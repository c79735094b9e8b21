import numpy as np
import pandas as pd

from nigra.datscan.inputs.cross_fitting import assign_participant_fold


def test_assign_participant_fold_splits_half_of_the_participants_into_ten_even_folds():
    folds = pd.Series([assign_participant_fold(str(number)) for number in range(3000, 9000)])
    actual = folds.value_counts().sort_index()
    assert actual.index.tolist() == list(range(-1, 10))
    expected = np.array([3000] + [300] * 10)
    assert (abs(actual - expected) < 4 * np.sqrt(expected)).all()
