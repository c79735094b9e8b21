"""The import of whole downloads, on literal rows."""

import zipfile

import pandas as pd
import pytest

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.ppmi.loader import import_ppmi
from nigra.exceptions import InputError
from tests.unit.cohorts.helpers import ASSAY_HEADER, SDMT, format_sdmt_csv, list_cells

LOG = "LEDD_Concomitant_Medication_Log"


def test_import_ppmi_takes_month_from_code_then_date(load):
    visits = "SC,01/2011 BL,03/2011 ST,10/2011 V05,12/2012 R08,01/2015 P78, T17,08/2012 LOG,01/2016"
    rows = "".join(f"3001,{visit},40\n" for visit in visits.split())
    scores = load({SDMT: f"PATNO,EVENT_ID,INFODT,SDMTOTAL\n{rows}"})["scores"]
    assert list_cells(scores, "visit month") == [
        ("SC", -2), ("BL", 0), ("ST", 7), ("T17", 17), ("V05", 18), ("R08", 42), ("P78", 78),
        ("LOG", None),
    ]  # fmt: skip


def test_import_ppmi_logs_excluded_rows(load):
    rows = "3001,BL,400\n3002,,40\n,BL,40\n9999,BL,40\n3003,BL,0\n"
    tables = load({SDMT: f"PATNO,EVENT_ID,SDMTOTAL\n{rows}"})
    assert list_cells(tables["items"], "participant value") == [("3003", 0)]
    assert sorted(list_cells(tables["set_aside"], "row reason")) == [
        (2, "value outside the item's range"), (3, "no visit code"), (4, "no participant"),
    ]  # fmt: skip
    assert list_cells(tables["unmatched"], "participant rows") == [("9999", 1)]
    assert "9999" not in str(tables["summary"])


def test_import_ppmi_accepts_curated_table_alone(load):
    curated = (
        "SITE,PATNO,APPRDX,EVENT_ID,visit_date,age,gen,updrs1_score,updrs2_score,updrs3_score,"
        "CAUDATE_R,CAUDATE_L,PUTAMEN_R,PUTAMEN_L,abeta,abeta_txt\n"
        "1,3001,1,BL,Feb2011,65.1,1,4,5,20,2,2,1,1,850,850\n"
        "1,3001,1,V04,Mar2012,65.1,1,4,5,.,,,,,.,<200\n"
    )
    tables = load({"PPMI_Original_Cohort_BL_to_Year_5_Dataset_Apr2020": curated}, status=None)
    assert list_cells(tables["participants"], "group age sex site") == [("pd", 65.1, "male", "1")]
    assert list_cells(tables["scores"], "updrs_total") == [29, None]
    assert len(tables["dat"]) == 1
    assert list_cells(tables["assays"], "value censored") == [(850, None), (200, "below")]


def test_import_ppmi_reports_absent_tables(load):
    tables = load({SDMT: "PATNO,EVENT_ID,SDMTOTAL\n", "Biospecimen_Analysis_Results": ASSAY_HEADER})
    assert len(tables["participants"]) == 3
    assert tables["scores"].empty
    assert "MDS-UPDRS_Part_III" in tables["summary"]["absent_tables"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"Participant_Status": None, "notes": "a"}, "holds no PPMI table"),
        ({"Participant_Status": None, SDMT: format_sdmt_csv(1)}, "Add Participant_Status"),
        ({"Participant_Status": None, "Demographics": "PATNO\n1\n"}, "Participant_Status.*to all"),
        ({SDMT: format_sdmt_csv("forty")}, rf"{SDMT}\.csv, column SDMTOTAL, row 2: 'forty'"),
        ({SDMT: "PATNO,SDMTOTAL\n3001,1\n"}, "has no column EVENT_ID"),
        ({SDMT: "PATNO,EVENT_ID\n3001,BL\n"}, "has no column SDMTOTAL"),
        ({SDMT: "EVENT_ID,SDMTOTAL\nBL,1\n"}, "no column named PATNO"),
        ({"Demographics": "PATNO,SEX\n3001,2\n"}, "column SEX, row 2: '2' is not a known code"),
    ],
)
def test_import_ppmi_rejects_invalid_download(load, files, message):
    with pytest.raises(InputError, match=message):
        load(files)


def test_import_ppmi_reads_zip_and_rejects_truncated_zip(load, tmp_path):
    scores = load({f"deep/{SDMT}": format_sdmt_csv(7)})["scores"]
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for path in (tmp_path / "download").rglob("*.csv"):
            archive.write(path, path.relative_to(tmp_path))
    zipped = import_ppmi(tmp_path / "all.zip", "de_novo", ImportLog())["scores"]
    pd.testing.assert_series_equal(zipped["sdmt"], scores["sdmt"])
    (tmp_path / "cut.zip").write_bytes((tmp_path / "all.zip").read_bytes()[:200])
    with pytest.raises(InputError, match=r"cut\.zip cannot be read as a zip"):
        import_ppmi(tmp_path / "cut.zip", "de_novo", ImportLog())
