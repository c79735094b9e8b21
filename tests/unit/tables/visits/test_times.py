import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nigra.tables.parsing.visit_labels import parse_visit_label


@pytest.mark.parametrize(
    ("label", "kind", "number"),
    [
        ("baseline_arm_2", "baseline", np.nan),
        ("Enrollment (Arm 1: Year 2 cohort)", "entry", np.nan),
        ("visit_2_month_6_arm_1", "timed", 6),
        ("Visit 3 (18 months)", "timed", 18),
        ("6 months after baseline", "timed", 6),
        ("Baseline + 24 months", "timed", 24),
        ("Month 12 vs baseline", "timed", 12),
        ("Follow-up -24 months", "timed", 24),
        ("Month -2", "timed", -2),
        ("Baseline (Day 1)", "baseline", np.nan),
        ("Year 1 Baseline", "baseline", np.nan),
        ("Screening (Month -2)", "screening", np.nan),
        ("Screening visit 3", "screening", np.nan),
        ("Screening (6 weeks before)", "screening", np.nan),
        ("Baseline+0", "baseline", np.nan),
        ("BL2", "baseline", np.nan),
        ("BL12", "", np.nan),
        ("BL+12", "", np.nan),
        ("Year 2 baseline", "", np.nan),
        ("Month 24 re-screening", "", np.nan),
        ("Year 1.5", "timed", 18),
        ("week_26", "timed", 5.98),
        ("V04", "numbered", 4),
        ("Year 2015", "", np.nan),
        ("final_visit_arm_1", "", np.nan),
    ],
)
def test_parse_visit_label(label, kind, number):
    np.testing.assert_equal(tuple(parse_visit_label(label)), (kind, number))


@settings(derandomize=True, max_examples=50)
@given(st.integers(1, 240), st.sampled_from(["M{}", "month_{}_arm_3", "{} Months", "ses-{:03}mo"]))
def test_parse_visit_label_recovers_month(month, template):
    assert parse_visit_label(template.format(month)) == ("timed", month)


@pytest.mark.parametrize(
    ("header", "rows", "months"),
    [
        ("visit,date", ["year_1,2021-01-15", "year_2,2022-02-15"], [0, 13]),
        ("visit,date", ["baseline,", "year_1,2021-01-15", "year_2,2022-02-15"], [0, 12, 25]),
        ("visit", ["enrollment", "baseline", "month 6"], [-1, 0, 6]),
        ("visit", ["V1", "V2"], [0, np.nan]),
        ("visit", ["ses-mri"], [0]),
        ("redcap_event_name,redcap_repeat_instance", ["bl,", "y1,1", "y1,2"], [0, 12, np.nan]),
        ("date", ["2020-01-01", "2020-01-08", "2020-01-15"], [0, 0.23, 0.46]),
        ("date,weight", ["2020-01-01,70", ",71", ",72"], [0, np.nan, np.nan]),
        ("year,month", ["2019,11", "2021,2"], [0, 15]),
        ("days", ["0", "365"], [0, 11.99]),
        ("age", ["70.5", "68"], [0, 30]),
    ],
)
def test_months_count_from_baseline(import_text, header, rows, months):
    lines = [f"a,{20 + index},{row}" for index, row in enumerate(rows)]
    scores = import_text(f"id,moca,{header}", *lines)["scores"]
    np.testing.assert_allclose(scores["month"], months)
    assert scores["visit"].is_unique


def test_codes_give_labels_a_time(import_text):
    codes = {"visit": {"first": "baseline", "next": "month 9"}}
    scores = import_text("id,visit,moca", "a,next,20", "a,first,22", codes=codes)["scores"]
    assert scores[["month", "moca"]].to_numpy().tolist() == [[0, 22], [9, 20]]


def test_repeated_baseline_age_advances_and_birth_date_gives_age(import_text):
    scores = import_text("id,month,age,moca", "a,0,60,25", "a,24,60,22")["scores"]
    assert scores["age"].tolist() == [60, 62]
    features = import_text(
        "id,date,dob,dx_date,moca", "a,2020-01-01,1950-01-01,2017-01-01,25", "a,2022-01-01,,,22"
    )
    assert features["scores"]["age"].tolist() == pytest.approx([70, 72], abs=0.01)
    assert features["participants"]["duration"].tolist() == pytest.approx([3], abs=0.01)


def test_repeating_instruments_without_events_are_joined_by_their_dates(inspect_text):
    inspection = inspect_text(
        "record_id,redcap_repeat_instrument,redcap_repeat_instance,sex,falls,intake_complete,"
        "moca_date,moca,cognition_complete,exam_dt,updrs3,motor_complete",
        "1,,,F,3,2,,,,,,",
        "1,cognition,1,,,,2021-03-01,25,2,,,",
        "1,motor,1,,,,,,,2020-03-01,20,2",
        "1,motor,2,,,,,,,2021-03-01,30,2",
    )
    scores, items = inspection.features["scores"], inspection.features["items"]
    np.testing.assert_equal(
        scores[["month", "updrs3", "moca"]].to_numpy(), [[0, 20, np.nan], [12, 30, 25]]
    )
    assert (items["item"].tolist(), items["month"].count()) == (["falls"], 0)
