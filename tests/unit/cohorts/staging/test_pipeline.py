"""Stages and milestones from literal PPMI files and a clinic's sheet."""

import numpy as np
import pytest

from nigra.cohorts.feature_tables import import_cohorts
from nigra.cohorts.instruments import list_items_with_role
from nigra.cohorts.staging.pipeline import derive_stages
from nigra.simulate.download import write_ppmi_download
from tests.unit.cohorts.helpers import import_ppmi_files, list_cells

pytestmark = pytest.mark.slow

CONTROL_IDS = range(4000, 4020)
STATUS = (
    "PATNO,COHORT,ENROLL_DATE,ENROLL_AGE,ENROLL_STATUS,STATUS_DATE,ENRLRBD,ENRLSNCA\n"
    "3001,1,02/2011,60,Withdraw Deceased,02/2015,0,0\n3002,1,02/2011,60,Withdrew,08/2012,0,0\n"
    "3003,4,02/2011,60,Enrolled,02/2011,1,0\n3004,4,02/2011,60,Enrolled,02/2011,0,1\n"
) + "".join(f"{n},2,02/2011,{n - 3950},Enrolled,02/2011,0,0\n" for n in CONTROL_IDS)
SHEET = """\
id,month,updrs1,updrs2,updrs3,NP1COG,moca,hoehn_yahr,ledd,saa,dat_deficit,gba,dementia_month
a,0,5,6,25,0,27,2,0,positive,yes,7.5,30
a,12,5,15,30,0,,2.5,300,positive,yes,6.5,30
a,24,5,,30,0,20,3,400,positive,yes,6,30
b,0,5,6,12,0,29,1,0,positive,yes,8,
b,12,5,6,4,0,28,,0,positive,yes,9,
"""


def build_form(roles, visits):
    """`visits` has the participant, visit and non-zero items of each row."""
    zeros = dict.fromkeys(list_items_with_role(*roles.split()), 0)
    return [{"PATNO": n, "EVENT_ID": visit} | zeros | items for n, visit, items in visits]


def get_intervals(milestones, name):
    rows = milestones[(milestones["milestone"] == name) & (milestones["participant"].str[0] != "4")]
    return list_cells(rows, "participant last_free_month first_month")


@pytest.fixture(scope="module")
def ppmi(tmp_path_factory):
    baseline = [(number, "BL", {}) for number in range(3001, 3005)]
    exams = [
        (3001, "BL", {"NP3GAIT": 2, "NP3BRADY": 3}),
        (3001, "V04", {"NP3GAIT": 3, "PDSTATE": "OFF"}),
        (3001, "V04", {"NP3GAIT": 1, "PDSTATE": "ON"}),
        (3002, "BL", {"NP3PTRMR": 4, "NP3BRADY": 4}),
        (3002, "V04", {"NP3GAIT": 101, "NP3BRADY": 4, "NP3POSTR": 1}),
        (3003, "BL", {}),
    ]
    files = {
        "Demographics": [{"PATNO": n, "SEX": 1} for n in [*range(3001, 3005), *CONTROL_IDS]],
        "MDS-UPDRS_Part_I": build_form("updrs1_rater", baseline),
        "MDS-UPDRS_Part_I_Patient_Questionnaire": build_form("updrs1_patient", baseline),
        "MDS_UPDRS_Part_II__Patient_Questionnaire": build_form(
            "updrs2", [(3001, "BL", {"NP2HWRT": 3}), *baseline[1:]]
        ),
        "MDS-UPDRS_Part_III": build_form("updrs3_other updrs3_gait updrs3_tremor", exams),
        "MDS-UPDRS_Part_IV__Motor_Complications": build_form(
            "updrs4", [(3001, "V04", {"NP4FLCTI": 3})]
        ),
        "Montreal_Cognitive_Assessment__MoCA_": build_form("moca", [(3002, "SC", {"MCATOT": 20})]),
        "DaTScan_SBR_Analysis": "PATNO,EVENT_ID,CAUDATE_L,CAUDATE_R,PUTAMEN_L,PUTAMEN_R\n"
        "3001,SC,2,2,1.8,1\n3002,SC,2,2,1,1\n3003,SC,2,2,1.6,2\n"
        + "".join(f"{n},SC,3,3,2,2\n" for n in CONTROL_IDS),
        "SAA_Biospecimen_Analysis_Results": "PATNO,CLINICAL_EVENT,TYPE,SAA_Status,"
        "SAA_Type,PROJECTID\n"
        "3001,BL,Cerebrospinal Fluid,Positive,Type1,237\n3001,BL,CSF,Negative,,155\n"
        "3002,BL,Cerebrospinal Fluid,Positive,Type2,237\n3003,BL,CSF,Inconclusive,,237\n"
        "3003,V04,CSF,Positive,,155\n3004,BL,CSF,Negative,,237\n3004,BL,Skin,Positive,,237\n",
        "iu_genetic_consensus_20250515": "PATNO,LRRK2,GBA,APOE\n3001,0,N409S,\n3002,0,0,\n",
        "Cognitive_Categorization": "PATNO,EVENT_ID,COGDECLN,FNCDTCOG,COGSTATE\n"
        "3001,BL,0,0,1\n3001,V04,1,0,1\n3001,V06,1,1,3\n3002,BL,0,0,7\n",
        "Symbol_Digit_Modalities_Test": "PATNO,EVENT_ID,SDMTOTAL,DVT_SDM\n3001,V04,20,30\n",
        "Letter_-_Number_Sequencing": "PATNO,EVENT_ID,LNS_TOTRAW,DVS_LNS\n3001,V04,4,5\n",
        "Primary_Clinical_Diagnosis": "PATNO,EVENT_ID,PRIMDIAG\n"
        "3001,BL,1\n3003,BL,23\n3003,V06,1\n",
        "Conclusion_of_Study_Participation": "PATNO,WDDT,WDDEATH\n3001,08/2014,1\n",
        "PPMI_Curated_Data_Cut_Public": "PATNO,EVENT_ID,NSD_STAGE,pm_mc_any\n"
        "3001,BL,3,0\n3001,V04,4,1\n3002,BL,Not NSD,0\n3003,BL,2a,\n4000,BL,Not NSD,\n",
    }
    features = import_ppmi_files(tmp_path_factory.mktemp("ppmi"), files, "all", STATUS)
    return features, derive_stages(features)


def test_derive_stages_combines_ppmi_tables_at_baseline(ppmi):
    baseline = ppmi[1].stages.query("visit == 'BL' and participant < '4'")
    columns = (
        "nsd_stage nsd_stage_prospective uses_later_data parkinsonism genotype genetic_variant"
    )
    assert list_cells(baseline, columns) == [
        ("3", "3", False, True, "gba", True),
        ("not_nsd", "not_nsd", False, False, "none", False),
        ("2A", None, True, False, None, None),
        ("0", "0", False, None, "snca", True),
    ]
    np.testing.assert_allclose(baseline["putamen_ratio"], [0.5, 0.5, 0.8, np.nan])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gait", [("3001", 0, 12), ("3002", 0, None), ("3003", 0, None)]),
        ("moca_below_21", [("3002", None, 0)]),
        ("fluctuation_impact", [("3001", 0, 12), ("3002", 12, None), ("3003", 0, None)]),
        ("treatment_start", [("3001", 0, 12), ("3002", 12, None), ("3003", 0, None)]),
        ("mci", [("3001", 0, 12), ("3002", 0, None)]),
        ("dementia", [("3001", 12, 24), ("3002", 0, None)]),
        ("conversion", [("3003", 0, 24)]),
        ("death", [("3001", 41, 42), ("3002", 18, None), ("3003", 24, None), ("3004", 0, None)]),
        ("syncope", []),
    ],
)
def test_derive_stages_dates_ppmi_events(ppmi, name, expected):
    assert get_intervals(ppmi[1].milestones, name) == expected


def test_derive_stages_compares_with_curated_cut(ppmi):
    stage, complications = ppmi[1].summary["cohorts"][0]["agreement"]
    # Observed agreement is 3/4, and chance agreement (2 + 1 + 1) / 16.
    assert list(stage.values()) == ["NSD-ISS stage", 5, 4, 3, pytest.approx(2 / 3)]
    assert list(complications.values()) == ["Motor complications", 3, 3, 3, 1]


def test_import_ppmi_keeps_staging_inputs_out_of_items_and_logs_invalid_codes(ppmi):
    features = ppmi[0]
    assert set(features["items"]["item"]).isdisjoint(features["staging_inputs"]["name"])
    assert list_cells(features["set_aside"], "participant column") == [("3002", "COGSTATE")]


def test_derive_stages_reads_clinic_sheet(tmp_path):
    (path := tmp_path / "visits.csv").write_text(SHEET)
    stages, milestones, summary = derive_stages(import_cohorts({}, None, path).features)
    # A Part III total of 12 may be all tremor, so it does not decide parkinsonism.
    assert list_cells(stages, "nsd_stage") == ["3", "4", "4", None, None]
    assert list_cells(stages, "parkinsonism") == [True, True, True, None, False]
    assert get_intervals(milestones, "hoehn_yahr_3") == [("a", 12, 24), ("b", 0, None)]
    assert get_intervals(milestones, "moca_below_21") == [("a", 0, 24), ("b", 12, None)]
    assert get_intervals(milestones, "treatment_start") == [("a", 0, 12), ("b", 12, None)]
    assert get_intervals(milestones, "dementia") == [("a", 24, 30), ("b", 12, None)]
    assert {"any", "death"}.isdisjoint(milestones["milestone"])
    assert summary["cohorts"][0]["ignored_columns"] == ["gba"]


def test_derive_stages_gives_no_event_without_its_variables(tmp_path):
    (path := tmp_path / "visits.csv").write_text("id,month,MMSE\na,0,28\na,12,25\n")
    stages, milestones, _ = derive_stages(import_cohorts({}, None, path).features)
    assert list_cells(stages, "month nsd_stage") == [(0, None), (12, None)]
    assert milestones.empty


def test_derive_stages_brackets_simulated_events(tmp_path):
    truth = write_ppmi_download(tmp_path, 200, "current", seed=3).set_index("participant")
    milestones = derive_stages(import_cohorts({"ppmi": tmp_path}, selection="all").features)[1]
    for name, column in [
        ("treatment_start", "treated_from"),
        ("conversion", "conversion_month"),
        ("death", "death_month"),
    ]:
        rows = milestones[milestones["milestone"] == name].join(truth[column], on="participant")
        assert rows["first_month"].count() > 0
        # A visit is up to one month earlier or two months later than its planned month.
        assert not (rows["last_free_month"] - 1 >= rows[column]).any()
        assert not (rows["first_month"] + 2 < rows[column]).any()


def test_derive_stages_does_not_date_death_flagged_from_first_visit(tmp_path):
    (path := tmp_path / "visits.csv").write_text(
        "id,month,moca,deceased\na,0,27,yes\na,12,25,yes\nb,0,28,no\nb,12,27,yes\n"
    )
    _, milestones, summary = derive_stages(import_cohorts({}, None, path).features)
    assert get_intervals(milestones, "death") == [("b", 11, 12)]
    assert summary["cohorts"][0]["undated_deaths"] == 1


def test_derive_stages_gives_no_mci_from_dementia_alone(tmp_path):
    (path := tmp_path / "visits.csv").write_text(
        "id,month,moca,dementia\na,0,27,no\na,12,18,yes\nb,0,28,no\nb,12,27,no\n"
    )
    milestones = derive_stages(import_cohorts({}, None, path).features).milestones
    assert get_intervals(milestones, "dementia") == [("a", 0, 12), ("b", 12, None)]
    assert get_intervals(milestones, "mci") == []


def test_derive_stages_uses_curated_deficit_and_moca_total_without_their_sources(tmp_path):
    baseline = [(3001, "BL", {})]
    moca = dict.fromkeys(list_items_with_role("moca"), "") | {"MCATOT": 20}
    files = {
        "MDS-UPDRS_Part_I": build_form("updrs1_rater", [(3001, "BL", {"NP1COG": 2})]),
        "MDS-UPDRS_Part_I_Patient_Questionnaire": build_form("updrs1_patient", baseline),
        "MDS_UPDRS_Part_II__Patient_Questionnaire": build_form("updrs2", baseline),
        "Montreal_Cognitive_Assessment__MoCA_": build_form("moca", [(3001, "BL", moca)]),
        "PPMI_Curated_Data_Cut_Public": "PATNO,EVENT_ID,CSFSAA,Stage_D\n3001,BL,1,1\n",
    }
    stages, _, summary = derive_stages(import_ppmi_files(tmp_path, files, "all", STATUS))
    assert list_cells(stages, "moca dat_deficit nsd_stage") == [(20, True, "4")]
    assert summary["cohorts"][0]["agreement"] == []
