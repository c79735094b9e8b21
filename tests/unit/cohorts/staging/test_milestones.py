"""The milestones of literal rows."""

import pandas as pd
import pytest

from nigra.cohorts.staging.milestones import assess_milestones, date_deaths, find_first_occurrences
from tests.unit.cohorts.helpers import list_cells

MONTH_COLUMNS = "last_free_month first_month first_assessed_month"
HEALTHY = (
    dict.fromkeys(
        """NP2WALK NP2FREZ NP3GAIT NP3FRZGT NP3PSTBL NHY NP4WDYSK NP4DYSKI NP4FLCTI NP4FLCTX NP1COG
        NP1HALL NP1APAT FNCDTCOG COGDECLN NP1URIN SCAU8 SCAU9 SCAU15 SCAU16 NP1LTHD bp_drop
        diastolic_drop NP2SWAL NP2EAT NP2DRES NP2HYGN NP3SPCH on_medication""".split(),
        0,
    )
    | dict.fromkeys("DVT_TOTAL_RECALL DVT_RECOG_DISC_INDEX DVT_SDM DVT_SFTANIM".split(), 50)
    | dict.fromkeys(["mci_diagnosed", "dementia_diagnosed", "converted"])
    | {"DVS_JLO_MSSAE": 10, "DVS_LNS": 10, "moca": 30, "schwab_england": 100}
    | {"COGSTATE": 1, "PRIMDIAG": 23}
)
# milestone: values that reach it, and the change to them that just fails to.
THRESHOLDS = {
    "walking": ({"NP2WALK": 3}, {"NP2WALK": 2}),
    "freezing_reported": ({"NP2FREZ": 3}, {"NP2FREZ": 2}),
    "gait": ({"NP3GAIT": 3}, {"NP3GAIT": 2}),
    "freezing_observed": ({"NP3FRZGT": 4}, {"NP3FRZGT": 3}),
    "postural_instability": ({"NP3PSTBL": 3}, {"NP3PSTBL": 2}),
    "hoehn_yahr_4": ({"NHY": 4}, {"NHY": 3}),
    "dyskinesia": ({"NP4WDYSK": 3, "NP4DYSKI": 3}, {"NP4DYSKI": 2}),
    "fluctuation_impact": ({"NP4FLCTI": 3}, {"NP4FLCTI": 2}),
    "fluctuation_complexity": ({"NP4FLCTX": 3}, {"NP4FLCTX": 2}),
    "moca_below_21": ({"moca": 20}, {"moca": 21}),
    "cognitive_impairment": ({"NP1COG": 3}, {"NP1COG": 2}),
    "hallucinations": ({"NP1HALL": 3}, {"NP1HALL": 2}),
    "apathy": ({"NP1APAT": 3}, {"NP1APAT": 2}),
    "dementia_diagnosis": ({"COGSTATE": 3}, {"COGSTATE": 2}),
    # Two low tests of one cognitive domain count once.
    "dementia_composite": (
        {"FNCDTCOG": 1, "DVT_TOTAL_RECALL": 35, "DVT_RECOG_DISC_INDEX": 35, "DVS_LNS": 5.5},
        {"DVS_LNS": 6},
    ),
    "incontinence": ({"NP1URIN": 3, "SCAU9": 2}, {"SCAU9": 1}),
    "orthostatic_hypotension": ({"SCAU15": 2, "diastolic_drop": 10}, {"diastolic_drop": 9}),
    "lightheadedness": ({"NP1LTHD": 4}, {"NP1LTHD": 3}),
    "syncope": ({"SCAU16": 1}, {"SCAU16": 0}),
    "schwab_england_below_80": ({"schwab_england": 75}, {"schwab_england": 80}),
    "swallowing": ({"NP2SWAL": 3}, {"NP2SWAL": 2}),
    "eating": ({"NP2EAT": 3}, {"NP2EAT": 2}),
    "dressing": ({"NP2DRES": 3}, {"NP2DRES": 2}),
    "hygiene": ({"NP2HYGN": 3}, {"NP2HYGN": 2}),
    "speech": ({"NP3SPCH": 3}, {"NP3SPCH": 2}),
}


def assess_rows(*changes, group="pd"):
    return assess_milestones(pd.DataFrame([HEALTHY | row for row in changes], dtype=float), group)


def test_assess_milestones_applies_each_of_the_25_thresholds():
    reached = assess_rows(*(values for values, _ in THRESHOLDS.values()))
    missed = assess_rows(*(values | change for values, change in THRESHOLDS.values()))
    assert len(THRESHOLDS) == 25
    assert reached[list(THRESHOLDS)].idxmax(axis="columns").tolist() == list(THRESHOLDS)
    assert (reached[list(THRESHOLDS)].sum(axis="columns") == 1).all()
    assert (reached["any"] == 1).all()
    assert (missed["any"] == 0).all()
    domains = (
        "walking_balance motor_complications cognition autonomic functional_dependence daily_living"
    )
    assert reached[domains.split()].sum().tolist() == [6, 3, 6, 4, 1, 5]


@pytest.mark.parametrize(
    ("changes", "event", "expected"),
    [
        ({"NP3GAIT": None}, "gait", None),
        ({"NP3GAIT": None}, "any", None),
        ({"NP3GAIT": None}, "cognition", 0),
        ({"NP3GAIT": None, "NP2WALK": 3}, "walking_balance", 1),
        ({"SCAU8": None}, "incontinence", 0),
        ({"SCAU8": None, "NP1URIN": 3}, "incontinence", None),
        ({"COGSTATE": None, "FNCDTCOG": None}, "any", 0),
        ({"NHY": 2.5}, "hoehn_yahr_3", 0),
        ({"NHY": 3}, "hoehn_yahr_3", 1),
        ({"COGDECLN": 1, "DVS_LNS": 6, "DVT_SDM": 35}, "mci", 1),
        ({"COGDECLN": 0, "DVS_LNS": 6, "DVT_SDM": 35}, "mci", 0),
        ({"COGDECLN": 1, "DVS_LNS": 6, "DVT_SDM": 36}, "mci", 0),
        ({"COGDECLN": 1, "DVS_LNS": 6, "DVT_SDM": None, "COGSTATE": 2}, "mci", 1),
        ({"COGSTATE": 3, "FNCDTCOG": 1}, "mci", 1),
        ({"COGSTATE": None, "FNCDTCOG": 1, "DVS_LNS": 5, "DVT_SDM": 30}, "dementia", 1),
    ],
)
def test_assess_milestones_distinguishes_unknown_from_absent(changes, event, expected):
    assert list_cells(assess_rows(changes, {}), event) == [expected, 0]


def test_assess_milestones_omits_what_is_not_collected():
    statuses = assess_rows(dict.fromkeys(["SCAU8", "SCAU9", "SCAU15", "SCAU16"]))
    assert statuses.columns.intersection(["incontinence", "autonomic", "conversion"]).empty
    assert list_cells(statuses, "lightheadedness any") == [(0, 0)]


def test_assess_milestones_converts_prodromal_participants():
    statuses = assess_rows({}, {"PRIMDIAG": 1}, {"PRIMDIAG": None}, group="prodromal")
    assert list_cells(statuses, "conversion") == [0, 1, None]


def test_find_first_occurrences_brackets_the_first_event():
    histories = {
        "a": [0, None, 1, 0],
        "b": [1, 0, 0, 0],
        "c": [None, 1, None, None],
        "d": [None, 0, 0, None],
        "e": [None] * 4,
    }
    statuses = pd.DataFrame(histories, [0.0, 12, 24, 36], dtype=float).unstack().to_frame("gait")
    actual = find_first_occurrences(statuses.rename_axis(["participant", "month"]))
    assert list_cells(actual, f"participant {MONTH_COLUMNS}") == [
        ("a", 0, 24, 0),
        ("b", None, 0, 0),
        ("c", None, 12, 12),
        ("d", 24, None, 12),
    ]


def test_date_deaths_censors_survivors_and_omits_undated_deaths():
    vital_status = pd.DataFrame(
        [[1, 30, None], [1, 23, None], [0, None, 29], [0, None, None], [1, None, None]],
        list("abcde"),
        ["deceased", "death_month", "exit_month"],
    )
    visit_months = pd.Series([0.0, 24.0] * 5, vital_status.index.repeat(2))
    assert list_cells(date_deaths(vital_status, visit_months), MONTH_COLUMNS) == [
        (29, 30, 0),
        (23, 24, 0),
        (29, None, 0),
        (24, None, 0),
    ]
    assert date_deaths(vital_status[2:], visit_months).empty
