"""Reading the clinical forms."""

from tests.unit.cohorts.helpers import list_cells


def test_read_forms_fills_missing_upsit_visits_from_archive(load):
    stem = "University_of_Pennsylvania_Smell_"
    old = "PATNO,EVENT_ID,UPSITBK1,UPSITBK2,UPSITBK3,UPSITBK4\n3001,BL,1,1,1,1\n3002,BL,2,2,2,2\n"
    new = "PATNO,EVENT_ID,TOTAL_CORRECT\n3001,BL,30\n3002,BL,\n"
    tables = load({f"{stem}ID_Test-Archived": old, f"{stem}Identification_Test_UPSIT": new})
    assert list_cells(tables["scores"], "upsit") == [30, 8]


def test_read_forms_keeps_one_duplicate_exam_without_averaging(load):
    header = "PATNO,EVENT_ID,INFODT,PDSTATE,NP3GAIT,NHY\n"
    rows = "3001,V04,03/2012,OFF,1,1\n3001,V04,02/2012,OFF,3,3\n3001,V04,04/2012,OFF,,4\n"
    tables = load({"MDS-UPDRS_Part_III": header + rows})
    assert list_cells(tables["items"], "value") == [1, 1]
    assert list_cells(tables["set_aside"], "row") == [3, 4]


def test_read_forms_masks_untested_cranial_nerves(load):
    nerves = "PATNO,EVENT_ID,CN2RSP,CN346RSP,CN8RSP\n3001,SC,1,2,3\n"
    items = load({"Neurological_Exam_-_Cranial_Nerves": nerves})["items"]
    assert list_cells(items, "item value") == [("CN2RSP", 1)]
