"""The event table, the visits and the landmark data set, on literal rows."""

import numpy as np
import pandas as pd
import pytest

from nigra.cohorts.staging.milestones import find_first_occurrences
from nigra.core.exclusions import ExclusionLog
from nigra.datasets import load_visits
from nigra.exceptions import InputError
from nigra.prognosis.inputs.cohort import PARTICIPANT_COLUMNS, pivot_visits, select_groups
from nigra.prognosis.inputs.events import convert_milestones, read_events
from nigra.prognosis.inputs.landmarks import get_future_values, get_last_values, select_at_risk
from nigra.prognosis.inputs.preparation import prepare_cohort
from nigra.tables.reader import read_table

HEADER = "participant,event,month,status\n"
NAN = np.nan


def read_text(tmp_path, text):
    (tmp_path / "events.csv").write_text(text)
    return read_events(read_table(tmp_path / "events.csv"))


def test_milestones_become_intervals_with_competing_death():
    milestones = pd.DataFrame(
        [
            ("incident", "gait", 6, 24),
            ("censored", "gait", 36, NAN),
            ("prevalent", "gait", NAN, 0),
            ("late first assessment", "gait", NAN, 24),
            ("died", "gait", 24, NAN),
            ("died", "death", 29, 30),
            ("died after dropout", "gait", 24, NAN),
            ("died after dropout", "death", 79, 80),
            ("left at landmark", "gait", 12, NAN),
        ],
        columns=["participant", "milestone", "last_free_month", "first_month"],
    ).assign(first_assessed_month=0)
    at_risk = select_at_risk(convert_milestones(milestones), "gait", 12)
    assert at_risk.T.to_dict("list") == {
        "incident": [0, 12, 6, 1],
        "censored": [24, 24, 24, 0],
        "died": [12, 18, 18, 2],
        "died after dropout": [12, 12, 12, 0],
    }


def test_late_first_assessment_does_not_bias_incidence():
    # Half of the participants are first assessed at month 36, whatever their time of onset.
    onsets = np.random.default_rng(0).exponential(60, 4000)
    index = pd.MultiIndex.from_product(
        [np.arange(4000).astype(str), range(0, 61, 12)], names=["participant", "month"]
    )
    months = index.get_level_values("month").to_numpy()
    is_skipped = (np.arange(4000).repeat(6) % 2 == 1) & (months < 36)
    statuses = pd.DataFrame({"mci": np.where(is_skipped, NAN, onsets.repeat(6) <= months)}, index)
    events = convert_milestones(find_first_occurrences(statuses))
    for landmark, expected_count in [(0, 2000), (36, (onsets > 36).sum())]:
        at_risk = select_at_risk(events, "mci", landmark)
        assert len(at_risk) == expected_count
        incidence = ((at_risk["status"] == 1) & (at_risk["stop"] <= 24)).mean()
        assert incidence == pytest.approx(1 - np.exp(-24 / 60), abs=0.03)


def test_prepare_cohort_accepts_baseline_window_and_lists_later_first_assessments():
    first_days = {"day 0": 0, "day 7": 7, "month 6": 183, "month 18": 548}
    visits = pd.DataFrame(
        [
            (participant, day, 20, 0 if day >= first_day else NAN)
            for participant, first_day in first_days.items()
            for day in sorted({0, first_day, 730})
        ],
        columns=["participant", "days", "updrs3", "mci"],
    )
    settings = {"groups": [], "scores": [], "landmarks": [0, 12], "horizons": [12]}
    result = prepare_cohort(load_visits(visits).tables, None, settings)
    assert select_at_risk(result.cohort.events, "mci", 0).index.tolist() == ["day 0", "day 7"]
    assert result.log.rows == [
        ("month 18", "first assessed for the event mci after the landmark at month 12"),
        ("month 6", "first assessed for the event mci after the landmark at month 0"),
    ]


def test_read_events_accepts_labels_and_intervals_and_lists_unused_columns(tmp_path):
    text = "PATNO;Event;Months;Status;last_free_month;Remark\n"
    text += "07;fall;12,5;1;6;x\n08;Fall.;30;Censored;;\n"
    events, unused_columns = read_text(tmp_path, text)
    assert events.to_numpy().tolist() == [
        ["07", "fall", 1, 12.5, 6, 0],
        ["08", "fall", 0, 30, 30, 0],
    ]
    assert [entry["column"] for entry in unused_columns] == ["Remark"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a,fall,3,1\nb,fall,3,0\na,fall,9,1\n", "row 4.*duplicate: row 2 "),
        (HEADER + "a,fall,-3,1\n", "column month, row 2: '-3' is before baseline"),
        (HEADER + "a,fall,3,7\n", "column status, row 2: '7' is not a status"),
        (HEADER + "a,fall,,1\n", "column month, row 2: '' is missing"),
        (HEADER + "a,,3,1\n", "column event, row 2: '' is missing"),
        ("participant,event,month\na,fall,3\n", "has no column status"),
        ("participant,event,month,status,last_free_month\na,fall,3,1,5\n", "not between 0 and"),
    ],
)
def test_read_events_names_position_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, text)


def test_pivot_visits_separates_states_and_averages_repeats():
    scores = pd.DataFrame(
        {"participant": ["a", "a", "z"], "month": [0.0, NAN, 0], "moca": [27, 9, 9]}
    )
    items = pd.DataFrame(
        [("a", 0.0, 2, "off"), ("a", 0.0, 1, "on"), ("a", 12.0, 2, None), ("a", 12.0, 3, "off")],
        columns=["participant", "month", "value", "state"],
    ).assign(item="NP3GAIT")
    visits = pivot_visits(scores, items, pd.Index(["a"]))
    assert list(visits) == ["NP3GAIT", "NP3GAIT_on", "moca"]
    np.testing.assert_array_equal(visits, [[2, 1, 27], [2.5, NAN, NAN]])


def test_landmark_has_no_window_and_outcome_takes_nearest_visit():
    index = pd.MultiIndex.from_product(
        [["a", "b"], [0, 12, 12.1, 31, 38]], names=["participant", "month"]
    )
    visits = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6, NAN, 8, NAN, NAN]}, index)
    assert get_last_values(visits, 12)["x"].to_dict() == {"a": 2, "b": 6}
    assert get_future_values(visits["x"], 12, 24).to_dict() == {"a": 5}


def test_select_groups_accepts_labels_and_keeps_ungrouped_cohort():
    participants = pd.DataFrame(
        {
            "cohort": ["ppmi"] * 3 + ["own"],
            "participant": list("abcd"),
            "group": ["pd", "prodromal", "control", None],
        }
    ).reindex(columns=["cohort", "participant", *PARTICIPANT_COLUMNS])
    log = ExclusionLog()
    assert list(select_groups(participants, ["PD", "Prodromal"], log).index) == ["a", "b", "d"]
    assert log.rows == [("c", "not in prognosis.groups")]
