import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from nigra.progression.preprocessing.dataset import (
    LongitudinalDataset,
    align_to_months,
    interpolate_months,
)
from tests.unit.progression.cohorts import HEADER, draw_cohort


@given(st.integers(0, 999))
def test_interpolate_months_equals_pandas_per_participant(seed):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((4, 5, 3)) < 0.5, np.nan, rng.normal(size=(4, 5, 3)))
    months = [0, 6, 12, 36, 40]
    expected = [
        pd.DataFrame(v, months).interpolate("index", limit_direction="both") for v in values
    ]
    np.testing.assert_allclose(interpolate_months(values, months), expected)


def test_align_to_months_takes_nearest_visit_and_no_later_one_for_baseline(read_cohort):
    rows = ["-2,a,1", "-2,b,2", "0,a,3", "3,c,4", "9,a,5", "13,a,6", "9,b,7", "18,c,8"]
    cohort = read_cohort("\n".join([HEADER, *(f"p,pd,{row}" for row in rows)]))
    expected = [[3, 2, np.nan], [6, 7, np.nan], [np.nan] * 3]
    np.testing.assert_equal(align_to_months(cohort.visits, [0, 12, 24])[0], expected)


def test_dataset_save_and_load_preserve_every_field(tmp_path):
    expected = draw_cohort(0, patient_count=5, control_count=2, items_per_domain=1)[0]
    expected.save(tmp_path / "dataset.npz")
    actual = LongitudinalDataset.load(tmp_path / "dataset.npz")
    np.testing.assert_equal(vars(actual), vars(expected))
    assert actual.has_custom_items is True
