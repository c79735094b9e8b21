import numpy as np
import pytest

REPEAT_HEADER = "record_id,redcap_event_name,redcap_repeat_instrument,redcap_repeat_instance"


@pytest.mark.parametrize("code", ["NASK", "UNK", "Asked but unknown (ASKU)"])
def test_missing_data_codes_are_missing(import_text, code):
    features = import_text(
        "record_id,redcap_event_name,visit_date,sex,updrs3,moca",
        f"NI,baseline_arm_1,2019-01-01,{code},20,{code}",
        f"NI,year_1_arm_1,{code},,24,25",
    )
    assert features["participants"]["participant"].tolist() == ["NI"]
    np.testing.assert_equal(
        features["scores"][["month", "updrs3", "moca"]].to_numpy(), [[0, 20, np.nan], [12, 24, 25]]
    )


def test_instruments_completed_on_different_days_are_one_visit(import_text):
    scores = import_text(
        f"{REPEAT_HEADER},moca_date,moca,updrs_date,med_state,updrs3",
        "1,baseline_arm_1,,,2019-01-01,27,,,",
        "1,baseline_arm_1,motor,1,,,2019-01-03,OFF,30",
        "1,baseline_arm_1,motor,2,,,2019-01-22,ON,20",
    )["scores"]
    assert scores[["month", "moca", "updrs3", "updrs3_on"]].to_numpy().tolist() == [[0, 27, 30, 20]]


def test_medication_log_is_unused(inspect_text):
    inspection = inspect_text(
        f"{REPEAT_HEADER},updrs3,ledd",
        "1,baseline_arm_1,,,20,",
        "1,baseline_arm_1,medication,1,,300",
        "1,baseline_arm_1,medication,2,,100",
    )
    assert inspection.problems == []
    assert inspection.columns[-1].detail == "several values per visit"
    assert inspection.features["scores"]["ledd"].isna().all()


def test_medication_start_date_is_not_suggested_as_visit_date(inspect_text):
    inspection = inspect_text(
        "record_id,redcap_repeat_instrument,redcap_repeat_instance,visit_date,updrs3,started,dose",
        "1,visit,1,2019-01-01,20,,",
        "1,medication,1,,,2019-06-01,300",
        "1,medication,2,,,2019-09-01,100",
    )
    assert inspection.suggested_settings == {}


def test_unordered_choices_are_no_items_and_degrees_are_no_years(tmp_path, import_text):
    (tmp_path / "dictionary.csv").write_text(
        "field_name,field_type,field_label,select_choices_or_calculations\n"
        "code,text,Code,\n"
        'education,radio,Education,"1, Primary | 2, Secondary | 3, University"\n'
        'living,radio,Lives with,"1, Nobody | 2, Spouse | 3, Other (specify)"\n'
        'falls,radio,Falls,"0, Never | 1, Monthly | 2, Daily"\n'
    )
    features = import_text(
        "code,education,living,falls", "a,3,3,2", dictionary=str(tmp_path / "dictionary.csv")
    )
    assert features["items"][["item", "value"]].to_numpy().tolist() == [["falls", 2]]
    assert features["participants"]["education"].isna().all()


def test_repeating_instruments_without_events_are_joined_by_nearby_dates(import_text):
    scores = import_text(
        "record_id,redcap_repeat_instrument,redcap_repeat_instance,updrs_date,updrs3,moca_date,moca",
        "1,motor,1,2019-01-01,20,,",
        "1,motor,2,2020-01-06,24,,",
        "1,cognition,1,,,2019-01-10,27",
        "1,cognition,2,,,2020-01-02,26",
    )["scores"]
    assert scores[["month", "updrs3", "moca"]].to_numpy().tolist() == [[0, 20, 27], [12, 24, 26]]
