"""The medication state of Part III exams."""

import pytest

from tests.unit.cohorts.helpers import list_cells


@pytest.mark.parametrize(
    ("columns", "exams", "states"),
    [
        (
            "PAG_NAME,PDSTATE,PDTRTMNT",
            "NUPDRDOSE3,ON,0 NUPDR3ON,OFF,1 NUPDR3OF,,1 NUPDR3ON,, NUPDRS3,,0 "
            "NUPDRS3,, NUPDRDOSE3,,1",
            "on off off on untreated untreated unknown",
        ),
        (
            "PAG_NAME,ON_OFF_DOSE,PD_MED_USE",
            "NUPDRS3,2,1 NUPDRS3,1,4 NUPDRS3A,,1 NUPDRS3,,0 NUPDRS3,,2",
            "on off on untreated unknown",
        ),
    ],
)
def test_classify_exam_states_uses_state_then_page_then_treatment(load, columns, exams, states):
    rows = "".join(f"3001,V{i + 1:02},1,{exam}\n" for i, exam in enumerate(exams.split()))
    items = load({"MDS_UPDRS_Part_III": f"PATNO,EVENT_ID,NHY,{columns}\n{rows}"})["items"]
    assert list_cells(items.sort_values("visit"), "state") == states.split()


def test_classify_exam_states_infers_state_without_state_column(load):
    files = {
        "MDS_UPDRS_Part_III__Post_Dose_": "PATNO,EVENT_ID,PAG_NAME,NHY\n3001,BL,NUPDRS3,1\n"
        "3001,V04,NUPDRS3,3\n3001,V04,NUPDRS3A,2\n3001,V05,NUPDRS3,4\n",
        "Use_of_PD_Medication": "PATNO,EVENT_ID,PDMEDYN\n3001,V04,1\n3001,V05,1\n",
    }
    tables = load(files)
    assert (
        list_cells(tables["items"].sort_values("value"), "state")
        == "untreated on off unknown".split()
    )
    assert list_cells(tables["scores"], "hoehn_yahr") == [1, 3, None]


def test_classify_exam_states_infers_treatment_from_dose_time(load):
    exams = "3001,V04,08:00:00,09:00:00,1\n3001,V05,9:00 PM,9:30 AM,2\n3001,V06,,,3\n"
    tables = load({"MDS_UPDRS_Part_III": f"PATNO,EVENT_ID,CMEDTM,EXAMTM,NHY\n{exams}"})
    assert list_cells(tables["items"].sort_values("value"), "state") == [
        "unknown",
        "off",
        "untreated",
    ]
    assert "Use_of_PD_Medication" in tables["summary"]["absent_tables"]
    assert "taken as untreated: 1." in tables["summary"]["notes"][-1]
