"""Participant attributes and cohort selection."""

import pytest

from tests.unit.cohorts.helpers import list_cells

CURRENT_STATUS = """PATNO,COHORT,ENROLL_DATE,ENROLL_STATUS,ENRLSRDC,ENRLLRRK2,ENRLGBA
1,1,12/2013,Enrolled,,0,0
2,2,06/2010,Withdrew,,,
3,1,01/2014,Enrolled,1,0,0
4,1,06/2013,Enrolled,,1,1
5,3,06/2011,Enrolled,,0,0
6,1,,Screen failed,,0,0
"""
LEGACY_STATUS = """PATNO,RECRUITMENT_CAT,ENROLL_DATE,ENROLL_CAT,ENROLL_STATUS
1,PD,12/2013,PD,Enrolled
2,HC,06/2010,HC,Withdrew
3,GENPD,01/2014,GENPD,Enrolled
4,GENPD,06/2013,GENPD,Enrolled
5,PD,06/2011,SWEDD,Enrolled
6,PD,,,Excluded
"""


@pytest.mark.parametrize(
    ("file", "column", "codes", "expected"),
    [
        ("Demographics", "SEX", [0, 1, ""], ["female", "male", None]),
        ("Screening___Demographics", "GENDER", [0, 1, 2], ["female", "female", "male"]),
        ("PPMI_Original_Cohort_BL_to_Year_5_Dataset", "gen", [1, 2, 1], ["male", "female", "male"]),
    ],
)
def test_read_participants_decodes_sex_by_table(load, file, column, codes, expected):
    participants = load({file: {"PATNO": [3001, 3002, 3003], column: codes}})["participants"]
    assert list_cells(participants, "sex") == expected


@pytest.mark.parametrize("status", [CURRENT_STATUS, LEGACY_STATUS])
def test_select_participants_applies_each_selection(load, tmp_path, status):
    tables = load({}, status=status)
    assert list_cells(tables["participants"], "participant group") == [
        ("1", "pd"),
        ("2", "control"),
    ]
    assert list_cells(tables["left_out"], "participant") == ["3", "4", "5", "6"]
    enrolled = load({}, "all", status)["participants"]
    assert list_cells(enrolled, "group") == ["pd", "control", "pd", "pd", "swedd"]
    (tmp_path / "mine.csv").write_text("participant\n5\n05\n")
    selected = load({}, str(tmp_path / "mine.csv"), status)
    assert list_cells(selected["participants"], "participant") == ["5"]
    assert list_cells(selected["unmatched"], "participant") == ["05"]


def test_read_participants_merges_attributes_across_tables(load):
    tables = load(
        {
            "Demographics": "PATNO,BIRTHDT,HANDED,RAWHITE,RAASIAN\n"
            "3001,Feb-51,2,1,0\n3002,Feb-26,1,1,1\n3003,,,0,0\n",
            "Socio-Economics": "PATNO,EVENT_ID,EDUCYRS\n3001,TRANS,18\n3001,SC,16\n3002,TRANS,9\n",
            "Family_History": "PATNO,BIOMOMPD,MATAUPD\n3001,0,0\n3001,0,2\n3002,0,\n3003,,\n",
            "PD_Features": "PATNO,SXMO,SXYEAR,PDDXDT,DOMSIDE\n3001,2,2009,08/2010,1\n",
            "Center-Subject_List": "CNO,PATNO\n023,3001\n",
            "PPMI_Curated_Data_Cut_Public_20250321": "SITE,PATNO\n23,3002\n",
        }
    )
    participants = tables["participants"].round({"age": 1, "onset_age": 1, "duration": 1})
    assert list_cells(participants, "age handedness race education family_history site") == [
        (60, "left", "white", 16, True, "23"),
        (85, "right", "other", 9, False, "23"),
        (None, None, None, None, None, None),
    ]
    assert list_cells(participants, "onset_age duration side")[0] == (58, 0.5, "left")
    assert list_cells(tables["set_aside"], "row column") == [(2, "EDUCYRS")]
