import numpy as np
import pandas as pd

from nigra.cohorts.inspection import inspect_custom_cohort
from nigra.fusion.inputs.cohort_views import select_cohort_views
from nigra.fusion.inputs.views import View
from tests.unit.tables.visits.layouts import draw_visits


def select_views(tmp_path, visits, requested_views=None, custom_views=()):
    visits.to_csv(tmp_path / "visits.csv", index=False)
    features = inspect_custom_cohort(None, tmp_path / "visits.csv").features
    patient_ids = pd.Index(visits["participant"].unique())
    return select_cohort_views(features, patient_ids, requested_views, (), custom_views)


def test_clinical_view_has_baseline_symptoms_in_the_commoner_state(tmp_path):
    visits = draw_visits().assign(ledd=300, NP3GAIT=1, updrs3_on=lambda rows: rows["moca"] - 9)
    visits.loc[0, "updrs3"] = np.nan
    (view,), notes = select_views(tmp_path, visits)
    expected = visits[visits["month"] == 0].set_index("participant")
    columns = ["updrs3_on", "hoehn_yahr", "moca", "grip"]
    pd.testing.assert_frame_equal(view.values, expected[columns], check_index_type=False)
    assert all(name in " ".join(notes) for name in ("ledd", "NP3GAIT", "updrs3."))


def test_clinical_view_is_skipped_if_custom_views_leave_too_few_features(tmp_path):
    custom_view = View("other", pd.DataFrame(columns=["MoCA total", "NHY"]))
    views, notes = select_views(tmp_path, draw_visits(), custom_views=[custom_view])
    assert views == []
    assert "has 2 symptom measures" in notes[-1]
    assert select_views(tmp_path, draw_visits(), requested_views=[]) == ([], [])
