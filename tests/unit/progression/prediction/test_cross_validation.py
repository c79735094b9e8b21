from dataclasses import replace

import numpy as np
import pytest

from nigra.progression.prediction.cross_validation import build_fold
from tests.unit.progression.cohorts import draw_cohort


@pytest.mark.parametrize("visit_count", [1, 2])
def test_fold_predict_proba_ignores_later_visits_and_other_held_out_patients(visit_count):
    dataset, rng = draw_cohort(4)[0], np.random.default_rng(0)
    dataset.values[rng.random(dataset.values.shape) < 0.2] = np.nan
    changed = dataset.values.copy()
    changed[0, visit_count:] += 5
    changed[1:30] *= 3
    is_held_out = np.arange(200) < 30
    before, after = (
        build_fold(replace(dataset, values=v), is_held_out) for v in (dataset.values, changed)
    )
    assert after.predict_proba(visit_count)[0] == pytest.approx(
        before.predict_proba(visit_count)[0], abs=1e-12
    )
