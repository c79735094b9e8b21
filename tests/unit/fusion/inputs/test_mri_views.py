from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nigra.fusion.inputs.loader import FusionInputs
from nigra.fusion.inputs.mri_views import build_mri_views
from nigra.fusion.inputs.sources import MorphometryTables, ViewSources
from nigra.tables.store import conform_to_schema
from tests.unit.fusion.cohorts import draw_morphometry
from tests.unit.fusion.preprocessing.test_cohort import prepare_sources
from tests.unit.imaging.test_scan_dates import PARTICIPANTS, SCORES


def build_view(dates_by_session, max_gap_days=90, visit=None, score_table=SCORES):
    """Return the view of one participant, enrolled on 2011-03-01. A scan's value is its index."""
    keys = pd.DataFrame({"participant": "1", "session": list(dates_by_session)})
    dates, values = pd.to_datetime(list(dates_by_session.values())), keys.index.astype(float)
    scans, thickness, volumes, scores = (
        conform_to_schema(name, rows[::-1])
        for name, rows in [
            ("t1_scans", keys.assign(date=dates, visit=visit)),
            ("thickness", keys.assign(atlas="a", region="r", thickness_mm=values)),
            ("volumes", keys.assign(region="r", volume_mm3=values)),
            ("scores", score_table),
        ]
    )
    methods = {"cortical_thickness": "", "subcortical_volume": ""}
    morphometry = MorphometryTables(scans, thickness, volumes, methods, False, max_gap_days)
    inputs = FusionInputs(PARTICIPANTS.set_index("participant"), ["pd"])
    return build_mri_views(morphometry, inputs, scores).views[0]


@pytest.mark.parametrize(
    ("sessions", "expected_age"),
    [
        ({"BL": None, "20120301": "2012-03-01"}, 60),
        ({"20110401": "2011-04-01", "V06": None}, 60 + 1 / 12),
        ({"20110301": "2011-03-01", "20080301": "2008-03-01", "20101101": "2010-11-01"}, 60),
        ({"M3": "1867-06-15", "last": "1869-06-15"}, 60.25),
        ({"1": None}, 60),
    ],
)
def test_build_mri_views_takes_the_scan_nearest_baseline(sessions, expected_age):
    view = build_view(sessions)
    assert view.values["r"].item() == 0
    assert view.age.item() == pytest.approx(expected_age, abs=0.01)


@pytest.mark.parametrize(
    ("sessions", "expected_reason"),
    [
        ({"20150301": "2015-03-01"}, "over 3.5 months after"),
        ({"BL": "2012-03-01"}, "over 3.5 months after"),
        ({"V04": "1868-06-15", "V06": None}, "over 3.5 months after"),
        ({"20090301": "2009-03-01"}, "over 12 months before"),
        ({"followup": None}, "is known to be from baseline"),
    ],
)
def test_build_mri_views_rejects_a_scan_outside_the_baseline_window(sessions, expected_reason):
    view = build_view(sessions)
    assert view.participant_ids.empty
    assert expected_reason in view.absence_reasons["1"]


@pytest.mark.parametrize(("visit", "expected_count"), [("", 1), ("1", 0)])
def test_build_mri_views_matches_a_clinical_visit_only_by_a_given_label(visit, expected_count):
    scores = pd.DataFrame({"participant": "1", "visit": ["0", "1"], "month": [0, 12]})
    view = build_view({"1": None}, visit=visit, score_table=scores)
    assert len(view.participant_ids) == expected_count


def test_build_mri_views_widens_the_window_to_max_gap_days():
    assert build_view({"20110901": "2011-09-01"}, max_gap_days=200).values.shape == (1, 1)


@pytest.mark.parametrize("late_count", [1, 12])
def test_prepare_cohort_lists_each_participant_whose_baseline_scan_failed_qc(late_count):
    tables = draw_morphometry([f"p{number:02}" for number in range(12)])
    for table in (tables.scans, tables.thickness, tables.volumes):
        table["session"] = "20200301"
    months = 48 * (np.arange(12) < late_count)
    tables = replace(tables, scans=tables.scans.assign(inferred_month=months))
    cohort = prepare_sources(ViewSources(morphometry=tables))
    assert cohort.exclusions.to_numpy().tolist() == [
        [f"p{number:02}", "Usable T1 scan is over 3.5 months after baseline"]
        for number in range(late_count)
    ]
