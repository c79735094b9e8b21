"""DaT ratios, assays and FreeSurfer regions, from literal rows to fusion's views."""

import pandas as pd
import pytest

from nigra.exceptions import InputError
from nigra.fusion.inputs.cohort_views import build_cohort_views, select_cohort_views
from tests.unit.cohorts.helpers import ASSAY_HEADER, list_cells

# Each test imports a whole download, and some also build fusion's views.
pytestmark = pytest.mark.slow

CURATED_CUT = "PPMI_Curated_Data_Cut_Public_20260511"
OCCIPITAL_TABLE, XING_TABLE = "DaTScan_SBR_Analysis", "Xing_Core_Lab_Quant_SBR"
PATIENTS = pd.Index(["3001", "3002"])
GRAY_STRUCTURES = "Thalamus Caudate Putamen Pallidum Hippocampus Amygdala Accumbens_area VentralDC"
OTHER_PAIRS = """Lateral_Ventricle Inf_Lat_Vent Cerebellum_White_Matter Cerebellum_Cortex
choroid_plexus"""
MIDLINE = """3rd_Ventricle 4th_Ventricle Brain_Stem CSF Optic_Chiasm CC_Posterior CC_Mid_Posterior
CC_Central CC_Mid_Anterior CC_Anterior"""


def make_ratios(pattern, first_value, participants=(3001, 3002, 3003)):
    regions = ["CAUDATE_L", "CAUDATE_R", "PUTAMEN_L", "PUTAMEN_R"]
    ratios = {pattern.format(name): first_value + index for index, name in enumerate(regions)}
    return {"PATNO": list(participants), "EVENT_ID": "BL"} | ratios


def test_read_assays_keeps_censoring_and_separate_runs(load):
    rows = """3001,BL,Cerebrospinal Fluid,ABeta 1-42,<200,pg/ml,2017-01-05,125
3001,Baseline Collection,Cerebrospinal fluid,Abeta 42,350.5,pg/ml,2013-01-05,101
3001,Visit 05,Cerebrospinal Fluid,CSF Hemoglobin,>12500 ng/ml,ng/ml,2013-01-05,102
3002,V04,Cerebrospinal Fluid,CSF Hemoglobin,below detection limit,ng/ml,2013-01-05,102
3002,BL,Cerebrospinal Fluid,CSF Alpha-synuclein,N/A,pg/ml,2017-01-05,124
3002,BL,Cerebrospinal Fluid,NFL,90,pg/ml,2017-01-05,152
3002,BL,Serum,NfL,0.4,SD,2017-01-05,144
3002,SC,DNA,ApoE Genotype,e4/e3,NA,2012-01-05,104
"""
    tables = load({"Current_Biospecimen_Analysis_Results": ASSAY_HEADER + rows})
    assert list_cells(tables["assays"], "month analyte project value censored") == [
        (0, "abeta42", "125", 200, "below"),
        (0, "abeta42", "101", 350.5, None),
        (18, "haemoglobin", "102", 12500, "above"),
        (12, "haemoglobin", "102", None, "below"),
        (0, "alpha_synuclein", "124", None, None),
        (0, None, "152", 90, None),
        (0, None, "144", 0.4, None),
        (-2, None, "104", None, None),
    ]
    assert list_cells(tables["assays"], "units text")[-1] == ("NA", "e4/e3")
    assert list_cells(tables["genetics"], "marker value text") == [("apoe", 1, "e3/e4")]


def test_read_dat_separates_references_and_excludes_other_ligands(load):
    regions = ["CAUDATE_L", "CAUDATE_R", "PUTAMEN_L", "PUTAMEN_R"]
    keys = "PATNO,EVENT_ID,DATSCAN_LIGAND,DATSCAN_ANALYZED,"
    tables = load(
        {
            "DaTScan_SBR_Analysis": keys + ",".join(f"DATSCAN_{r}" for r in regions)
            + "\n3001,SC,,Yes,1,2,3,4\n3002,SC,99mTc-TRODAT-1,Yes,1,1,1,1\n3003,SC,,No,0,0,0,0\n",
            "Xing_Core_Lab_-_Quant_SBR": keys + ",".join(f"{r}_REF_CWM" for r in regions)
            + "\n3001,SC,,Yes,5,6,7,8\n",
        }
    )  # fmt: skip
    assert list_cells(tables["dat"], "reference caudate_left putamen_right") == [
        ("occipital", 1, 4), ("white_matter", 5, 8),
    ]  # fmt: skip
    assert len(tables["set_aside"]) == 2


def test_read_freesurfer_drops_summaries_except_intracranial_volume(load):
    volumes = "PATNO,EVENT_ID,Left-Caudate,BrainSegVol,EstimatedTotalIntraCranialVol,RUNDATE\n"
    rows = load({"FS7_ASEG_VOL": volumes + "3001,BL,3500,1e6,1.5e6,2020\n"})["freesurfer"]
    assert list_cells(rows, "measure value") == [("volume", 3500), ("intracranial_volume", 1.5e6)]


@pytest.mark.parametrize(
    ("pattern", "reference"),
    [
        ("{}", "occipital"),
        ("DATSCAN_{}", "occipital"),
        ("MIA_{}", "white_matter"),
        ("{}_REF_CWM", "white_matter"),
    ],
)
def test_read_dat_accepts_every_curated_column_naming(load, pattern, reference):
    tables = load({CURATED_CUT: make_ratios(pattern, 1)})
    columns = "reference caudate_left caudate_right putamen_left putamen_right"
    assert list_cells(tables["dat"], columns) == [(reference, 1, 2, 3, 4)] * 3
    assert reference.replace("_", " ") in tables["summary"]["notes"][0]


def test_read_dat_takes_each_reference_from_one_table(load):
    cut = make_ratios("DATSCAN_{}", 1) | make_ratios("MIA_{}", 11)
    tables = load({CURATED_CUT: cut, XING_TABLE: make_ratios("{}_REF_CWM", 21, [3001])})
    assert list_cells(tables["dat"], "participant reference caudate_left") == [
        ("3001", "occipital", 1),
        ("3001", "white_matter", 21),
        ("3002", "occipital", 1),
        ("3003", "occipital", 1),
    ]
    (view,), _ = select_cohort_views(tables, PATIENTS, None)
    assert view.methods == {"dat": "occipital"}
    assert set(view.values["caudate_left"]) == {1}


def test_read_dat_labels_reference_so_that_other_pipeline_is_unused(load):
    tables = load({CURATED_CUT: make_ratios("MIA_{}", 1)})
    views = {
        view.name: view for view in build_cohort_views(tables, PATIENTS, [], {"dat": "occipital"})
    }
    assert views["dat"].participant_ids.empty


def test_read_dat_reports_incomplete_curated_columns(load):
    tables = load({CURATED_CUT: "PATNO,EVENT_ID,MIA_PUTAMEN_L,MIA_PUTAMEN_R\n3001,BL,1,1\n"})
    assert tables["dat"].empty
    assert "no column for caudate_left, caudate_right" in tables["summary"]["notes"][0]
    assert {OCCIPITAL_TABLE, XING_TABLE} <= set(tables["summary"]["absent_tables"])


def test_read_dat_requests_archived_table_at_low_coverage(load):
    summary = load({XING_TABLE: make_ratios("{}_REF_CWM", 1, [3001])})["summary"]
    assert OCCIPITAL_TABLE in summary["absent_tables"]
    assert "Only 1 of 3" in summary["notes"][0]
    summary = load({XING_TABLE: make_ratios("{}_REF_CWM", 1)})["summary"]
    assert OCCIPITAL_TABLE not in str(summary)


def test_read_assays_converts_limit_flags_to_censored_results(load):
    cut = """PATNO,EVENT_ID,abeta,abeta_LLOD,abeta_ULOD,tau,tau_LLOD,ptau,ptau_LLOD
3001,BL,,0,1,,1,,1
3002,BL,,1,0,150,0,14,0
3003,BL,900,0,0,,,8,1
3003,V04,.,,,,0,,0
"""
    tables = load({CURATED_CUT: cut})
    assert list_cells(tables["assays"], "participant analyte value censored") == [
        ("3001", "abeta42", 1475.4, "above"),
        ("3002", "abeta42", 200, "below"),
        ("3003", "abeta42", 900, None),
        ("3001", "ttau", 80, "below"),
        ("3002", "ttau", 150, None),
        ("3001", "ptau", 8, "below"),
        ("3002", "ptau", 14, None),
        ("3003", "ptau", 8, "below"),
    ]
    (view,), _ = select_cohort_views(tables, PATIENTS, None)
    assert view.values.loc["3001", ["abeta42", "ttau", "ptau"]].tolist() == [1475.4, 80, 8]


def test_read_assays_keeps_censored_result_outside_measured_range(load):
    assays = load({CURATED_CUT: "PATNO,EVENT_ID,abeta,abeta_ULOD\n3001,BL,,1\n3002,BL,1690,0\n"})[
        "assays"
    ]
    assert list_cells(assays, "value censored") == [(1690, "above"), (1690, None)]


def test_read_assays_rejects_non_numeric_limit_flag(load):
    with pytest.raises(InputError, match="column tau_LLOD, row 2: 'low'"):
        load({CURATED_CUT: "PATNO,EVENT_ID,tau,tau_LLOD\n3001,BL,,low\n"})


def test_read_freesurfer_keeps_all_regions_and_view_selects_gray_matter(load):
    gray, other = (
        [f"{side}_{name}" for side in ("Left", "Right") for name in names.split()]
        for names in (GRAY_STRUCTURES, OTHER_PAIRS)
    )
    regions = gray + other + MIDLINE.split()
    volumes = {"PATNO": [3001, 3002], "EVENT_ID": "BL"} | dict.fromkeys(regions, 1000.5)
    tables = load({"FS7_ASEG_VOL": volumes})
    assert tables["freesurfer"]["region"].nunique() == 36
    (view,), notes = select_cohort_views(tables, PATIENTS, None)
    assert sorted(view.values) == sorted(gray)
    assert all(name in " ".join(notes) for name in set(regions) - set(gray))
    assert sorted(build_cohort_views(tables, PATIENTS, [], {})[-1].values) == sorted(regions)
