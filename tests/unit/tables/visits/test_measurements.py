import numpy as np
import pandas as pd
import pytest

from nigra.cohorts.instruments import list_items_with_role, load_instruments
from nigra.tables.columns.updrs_items import list_updrs_items
from nigra.tables.columns.vocabulary import identify_column
from nigra.tables.visits.item_names import find_non_symptoms, match_item_names


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("mds_updrs_3", "updrs3"),
        ("UPDRS-III total (ON)", "updrs3_on"),
        ("Hoehn & Yahr stage", "hoehn_yahr"),
        ("LEDD (mg/day)", "ledd"),
        ("MoCA \uff080-30\uff09", "moca"),
        ("Weight (lb)", None),
        ("mds_updrs_1_1", "NP1COG"),
        ("MDS-UPDRS 2.12", "NP2WALK"),
        ("updrs3_4b", "NP3FTAPL"),
        ("updrs_iii_3_lle_off", "NP3RIGLL"),
        ("3.17 Rest tremor amplitude - Lip/jaw", "NP3RTALJ"),
        ("3.5 Hand movements - Right hand", "NP3HMOVR"),
        ("code_upd2310_gait", "NP3GAIT"),
        ("np3rtcon", "NP3RTCON"),
        ("NP3GAIT_ON", "NP3GAIT"),
        ("updrs_3_4", None),
        ("updrs3_12m", None),
        ("3.1 Appetite", None),
    ],
)
def test_identify_column_recognizes_spelling(header, name):
    assert identify_column(header) == name


def test_updrs_items_equal_those_of_ppmi():
    names = {item.name for form in load_instruments().values() for item in form}
    assert set(list_updrs_items()) == {name for name in names if name.startswith("NP")}


def test_totals_are_computed_from_items_in_each_state(import_text):
    codes = list_items_with_role("updrs3_other", "updrs3_gait", "updrs3_tremor")
    ratings = np.random.default_rng(0).integers(0, 5, (3, len(codes)))
    ratings[2, 0] = 101
    keys = ["a,0,Off", "a,0,On", "a,12,"]
    lines = [",".join([key, *map(str, row)]) for key, row in zip(keys, ratings, strict=True)]
    features = import_text(",".join(["id,month,on_off", *codes]), *lines)
    np.testing.assert_equal(
        features["scores"][["updrs3", "updrs3_on"]].to_numpy(),
        [ratings[:2].sum(axis=1), [np.nan, np.nan]],
    )
    counts = features["items"]["state"].value_counts().to_dict()
    assert counts == {"off": 33, "on": 33, "unknown": 32}


def test_state_applies_only_to_motor_exam_and_to_columns_that_depend_on_it(import_text):
    features = import_text(
        "id,month,med_state,updrs3,moca,speed,grip", "a,0,OFF,30,25,0.8,31", "a,0,ON,12,25,1.1,"
    )
    assert features["scores"][["updrs3", "updrs3_on", "moca"]].to_numpy().tolist() == [[30, 12, 25]]
    rows = features["items"][["item", "state", "value"]].fillna("").to_numpy().tolist()
    assert rows == [["grip", "", 31], ["speed", "off", 0.8], ["speed", "on", 1.1]]


def test_labels_are_read_as_numbers(import_text):
    features = import_text(
        "Record ID,Event Name,H&Y,Schwab & England,3.10 Gait,Falls,State,Complete?,Falls,Complete?",
        "1,Baseline,Stage III,80%,2: Mild,Yes,CA,Complete,No,Complete",
        "1,Year 1,2.5,Not done,Severe,No,CA,Complete,No,Incomplete",
    )
    np.testing.assert_equal(
        features["scores"][["hoehn_yahr", "schwab_england"]].to_numpy(), [[3, 80], [2.5, np.nan]]
    )
    values = features["items"].groupby("item")["value"].agg(list).to_dict()
    assert values == {"Falls": [1, 0], "Falls #2": [0, 0], "NP3GAIT": [2, 4]}


def test_choice_that_states_a_number_overrides_its_code(tmp_path, import_text):
    (tmp_path / "dictionary.csv").write_text(
        "field_name,field_type,select_choices_or_calculations\nid,text,\n"
        'hy,radio,"1, Stage 0 | 2, Stage 1 | 3, Stage 1.5 | 9, Not done"\n'
        'falls,radio,"1, Yes | 2, No"\n'
    )
    dictionary = str(tmp_path / "dictionary.csv")
    features = import_text("id,hy,falls", "a,1,2", "b,3.0,1", "c,9,", dictionary=dictionary)
    np.testing.assert_equal(features["scores"]["hoehn_yahr"].to_numpy(), [0, 1.5, np.nan])
    assert features["items"]["value"].tolist() == [0, 1]


def test_headers_that_only_resemble_standard_ones_stay_items(import_text):
    features = import_text("id,updrs_1,updrs_5,updrs_6,updrs_3_1", "a,1,2,0,31", "b,0,1,1,24")
    assert set(features["items"]["item"]) == {"updrs_1", "updrs_5", "updrs_6", "updrs_3_1"}


def test_checkboxes_of_unopened_instrument_are_missing(import_text):
    items = import_text(
        "record_id,redcap_event_name,moca,cognition_complete,meds___1,meds___2,drugs_complete",
        "1,baseline_arm_1,25,2,0,0,2",
        "1,year_1_arm_1,24,2,0,0,0",
        "1,year_2_arm_1,23,2,0,1,0",
    )["items"]
    assert items[["month", "value"]].to_numpy().tolist() == [[0, 0], [0, 0], [24, 0], [24, 1]]


def test_labeled_checkboxes_are_items_but_remarks_are_not(import_text):
    lines = ["Record ID,Drugs (choice=Levodopa),Remarks", "1,Checked,checked", "2,Unchecked,"]
    assert import_text(*lines)["items"]["value"].tolist() == [1, 0]


def test_repeated_outcome_is_participant_level_unless_declared_a_feature(import_text):
    lines = [
        f"{index},{70 + year},{28 - year},{index % 2}" for index in range(6) for year in range(3)
    ]
    items = import_text("id,age,MMSE,dem", *lines)["items"]
    assert set(items.dropna(subset="month")["item"]) == {"MMSE"}
    assert items.loc[items["item"] == "dem", "value"].tolist() == [0, 1, 0, 1, 0, 1]
    items = import_text("id,age,MMSE,dem", *lines, feature_columns=["dem"])["items"]
    assert items["month"].count() == 36


def test_staging_facts_get_fixed_names(import_text):
    items = import_text(
        "id,date,SAA result,lowest_putamen_ratio,on_treatment,has_dementia,date_of_death",
        "a,2020-01-01,Positive,45,no,0,2023-01-01",
        "a,2021-01-01,inconclusive,,yes,1,",
    )["items"]
    assert items.groupby("item")["value"].agg(list).to_dict() == {
        "death_month": [36.01],
        "dementia": [0, 1],
        "on_medication": [0, 1],
        "putamen_ratio": [0.45],
        "saa": [1],
    }


def test_match_item_names_prefers_same_spelling_and_matches_once():
    matches = match_item_names(["NHY", "hoehn_yahr", "MCATOT", "x"], ["Hoehn_Yahr", "moca_total"])
    assert matches == {"hoehn_yahr": "Hoehn_Yahr", "MCATOT": "moca_total"}


def test_find_non_symptoms_drops_total_only_beside_its_items():
    names = ["updrs2", "updrs3", "updrs_total", "NP3GAIT", "ledd", "saa", "meds___1", "MMSE"]
    assert set(find_non_symptoms(names)) == {"updrs_total", "ledd", "saa", "meds___1"}
    codes = pd.Series(list_updrs_items())
    assert "updrs2" in find_non_symptoms([*names, *codes[codes.str.startswith("NP2")]])
