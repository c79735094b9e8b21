from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nigra.progression.trajectory_prediction import predict_participants
from tests.unit.progression.cohorts import build_visits, measure_interval_coverage


@pytest.mark.parametrize(
    ("visit_count", "answered_fraction"), [(1, 1), (1, 0.5), (1, 0.1), (3, 0.8)]
)
def test_predict_participants_intervals_have_nominal_coverage(
    model, new_patients, visit_count, answered_fraction
):
    assert (
        0.85
        <= measure_interval_coverage(model, new_patients, visit_count, answered_fraction)
        <= 0.95
    )


def test_predict_participants_is_independent_of_batch(model, new_patients):
    values = np.where(
        np.random.default_rng(0).random(new_patients.values.shape) < 0.3,
        np.nan,
        new_patients.values,
    )
    for patient in range(6):
        values[patient, patient + 1 :] = np.nan
    visits = build_visits(replace(new_patients, values=values))
    batch_tables = predict_participants(visits, model)
    assert batch_tables[0]["basis"][:6].tolist() == ["predicted"] * 5 + ["observed"]
    for name in new_patients.participant_ids[:6]:
        single_tables = predict_participants(
            visits.select_rows(visits.metadata["participant"] == name), model
        )
        for actual, expected in zip(single_tables, batch_tables, strict=True):
            pd.testing.assert_frame_equal(
                actual, expected[expected["participant"] == name].reset_index(drop=True)
            )


@pytest.mark.parametrize(("month", "expected_month"), [(3, 0), (6, 12), (18, 24), (30, 36)])
def test_predict_participants_scores_single_visit_between_months(
    model, new_patients, month, expected_month
):
    visits = build_visits(new_patients.select_participants([0]))
    visit = visits.select_rows(visits.metadata["month"] == 12)
    visit.metadata["month"] = month
    assert predict_participants(visit, model)[0]["last_month"].tolist() == [expected_month]
