"""Scores from literal rows. Item names are repeated here to be independent of the resources."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nigra.cohorts.ppmi.file_catalog import match_table_name
from nigra.tables.source import Source
from tests.unit.cohorts.helpers import import_ppmi_files

PART_I = "NP1COG NP1HALL NP1DPRS NP1ANXS NP1APAT NP1DDS"
PART_I_PATIENT = "NP1SLPN NP1SLPD NP1PAIN NP1URIN NP1CNST NP1LTHD NP1FATG"
PART_II = """NP2SPCH NP2SALV NP2SWAL NP2EAT NP2DRES NP2HYGN NP2HWRT NP2HOBB NP2TURN NP2TRMR NP2RISE
NP2WALK NP2FREZ"""
PART_III = """NP3SPCH NP3FACXP NP3RIGN NP3RIGRU NP3RIGLU NP3RIGRL NP3RIGLL NP3FTAPR NP3FTAPL
NP3HMOVR NP3HMOVL NP3PRSPR NP3PRSPL NP3TTAPR NP3TTAPL NP3LGAGR NP3LGAGL NP3RISNG NP3GAIT NP3FRZGT
NP3PSTBL NP3POSTR NP3BRADY NP3PTRMR NP3PTRML NP3KTRMR NP3KTRML NP3RTARU NP3RTALU NP3RTARL NP3RTALL
NP3RTALJ NP3RTCON"""
PART_IV = "NP4WDYSK NP4DYSKI NP4OFF NP4FLCTI NP4FLCTX NP4DYSTN"
MOCA = """MCAALTTM MCACUBE MCACLCKC MCACLCKN MCACLCKH MCALION MCARHINO MCACAMEL MCAFDS MCABDS
MCAVIGIL MCASER7 MCASNTNC MCAVF MCAABSTR MCAREC1 MCAREC2 MCAREC3 MCAREC4 MCAREC5 MCADATE MCAMONTH
MCAYR MCADAY MCAPLACE MCACITY"""
GDS = """GDSSATIS GDSDROPD GDSEMPTY GDSBORED GDSGSPIR GDSAFRAD GDSHAPPY GDSHLPLS GDSHOME GDSMEMRY
GDSALIVE GDSWRTLS GDSENRGY GDSHOPLS GDSBETER"""
QUIP = "TMGAMBLE CNTRLGMB TMSEX CNTRLSEX TMBUY CNTRLBUY TMEAT CNTRLEAT TMTORACT TMTMTACT TMTRWD"
RBDSQ = """DRMVIVID DRMAGRAC DRMNOCTB SLPLMBMV SLPINJUR DRMVERBL DRMFIGHT DRMUMV DRMOBJFL MVAWAKEN
DRMREMEM SLPDSTRB STROKE HETRA PARKISM RLS NARCLPSY DEPRS EPILEPSY BRNINFM CNSOTH"""


def join_numbered_names(stem, numbers):
    return " ".join(f"{stem}{number}" for number in numbers)


def build_row(items="", value=None, **cells):
    return {"PATNO": 3001, "EVENT_ID": "BL", **dict.fromkeys(items.split(), value), **cells}


STAI, SCOPA = join_numbered_names("STAIAD", range(1, 41)), join_numbered_names("SCAU", range(1, 22))
REVERSED = join_numbered_names(
    "STAIAD", [1, 2, 5, 8, 10, 11, 15, 16, 19, 20, 21, 23, 26, 27, 30, 33, 34, 36, 39]
)
HVLT = {"HVLTRT1": 5, "HVLTRDLY": 6, "HVLTREC": 11, "HVLTFPRL": 2, "HVLTFPUN": 1}
UPSIT = "University_of_Pennsylvania_Smell_ID_Test"
MIN_STAI_SCORES = {"stai_state": 20, "stai_trait": 20}
NAN = np.nan

CASES = [
    ("MDS_UPDRS_Part_IV", build_row(PART_IV, 1, NP4OFF=3), {"updrs4": 8}),
    ("MDS_UPDRS_Part_IV", build_row(PART_IV, 1, NP4OFF=101), {"updrs4": NAN}),
    ("MDS_UPDRS_Part_IV", build_row(PART_IV, 1, NP4OFF="UR"), {"updrs4": NAN}),
    ("MDS_UPDRS_Part_IV", build_row(PART_IV), {"updrs4": NAN}),
    ("MDS_UPDRS_Part_I", build_row(PART_I, 1), {"updrs1": NAN}),
    ("MDS_UPDRS_Part_III", build_row(PART_III.replace("NP3RIGRL", "PN3RIGRL"), 1), {"updrs3": 33}),
    ("Geriatric_Depression_Scale__Short_", build_row(GDS, 0), {"gds": 5}),
    ("Geriatric_Depression_Scale__Short_", build_row(GDS, 1, GDSENRGY=0), {"gds": 11}),
    ("State-Trait_Anxiety_Inventory", build_row(STAI, 1), {"stai_state": 50, "stai_trait": 47}),
    ("State-Trait_Anxiety_Inventory", build_row(STAI, 1) | build_row(REVERSED, 4), MIN_STAI_SCORES),
    ("QUIP_Current_Short", build_row(QUIP, 1, TMDISMED=1), {"quip": 7}),
    ("QUIP_Current_Short", build_row(QUIP, 0, CNTRLSEX=1, TMSEX=None, TMTRWD=1), {"quip": 2}),
    ("QUIP_Current_Short", build_row(QUIP, 0, TMSEX=None), {"quip": NAN}),
    ("REM_Sleep_Disorder_Questionnaire", build_row(RBDSQ, 1), {"rbdsq": 13}),
    ("REM_Sleep_Disorder_Questionnaire", build_row(RBDSQ, 0, DRMUMV=1), {"rbdsq": 1}),
    ("REM_Sleep_Disorder_Questionnaire", build_row(RBDSQ, 0, DRMUMV=None), {"rbdsq": NAN}),
    (
        "Epworth_Sleepiness_Scale",
        build_row(join_numbered_names("ESS", range(1, 9)), 2),
        {"ess": 16},
    ),
    ("SCOPA-AUT", build_row(SCOPA, 1, SCAU8=9, SCAU22=9, SCAU23=2, SCAU23A=1), {"scopa_aut": 25}),
    ("SCOPA-AUT", build_row(SCOPA, 1, SCAU3=None), {"scopa_aut": NAN}),
    (
        "Hopkins_Verbal_Learning_Test",
        build_row(**HVLT, HVLTRT2=8, HVLTRT3=7),
        {"hvlt_recall": 20, "hvlt_recognition": 8, "hvlt_retention": 0.75},
    ),
    (
        "Hopkins_Verbal_Learning_Test",
        build_row(**HVLT, HVLTRT2=0, HVLTRT3=0),
        {"hvlt_retention": NAN},
    ),
    (
        "Benton_Judgment_of_Line_Orientation",
        build_row(join_numbered_names("BJLOT", range(2, 31, 2)), 1, BJLOT4=0, BJLOT1=None),
        {"benton": 14},
    ),
    ("Benton_Judgment_of_Line_Orientation", build_row(BJLOT1=1), {"benton": NAN}),
    ("Letter_-_Number_Sequencing", build_row(LNS1A=1, LNS_TOTRAW=9), {"lns": 9}),
    ("Letter_-_Number_Sequencing", build_row("LNS1A LNS1B", 1, LNS1C=0, LNS2A=None), {"lns": 2}),
    ("Letter_-_Number_Sequencing", build_row("LNS1A LNS_TOTRAW"), {"lns": NAN}),
    ("Semantic_Fluency", build_row(VLTANIM=20, VLTVEG=11, VLTFRUIT=12), {"fluency": 43}),
    ("Modified_Semantic_Fluency", build_row(VLTANIM=20), {"fluency": NAN, "fluency_animals": 20}),
    ("Symbol_Digit_Modalities_Test", build_row(SDMTOTAL=41), {"sdmt": 41}),
    ("Modified_Schwab_+_England_ADL", build_row(MSEADLG=85), {"schwab_england": 85}),
    (UPSIT, build_row(join_numbered_names("UPSITBK", range(1, 5)), 6), {"upsit": 24}),
    (UPSIT, build_row(TOTAL_CORRECT=31), {"upsit": 31}),
    (
        "Vital_Signs",
        build_row(SYSSUP=140, SYSSTND=118, WGTKG=81, HTCM=180),
        {"bp_drop": 22, "bmi": 25},
    ),
]


def import_cases(directory, rows_by_case):
    """Import each case as one participant; `rows_by_case` has its row for each file name.

    Returns the scores, indexed by case.
    """
    files = defaultdict(list)
    for case, rows in rows_by_case.items():
        for file, row in rows.items():
            files[file].append(row | {"PATNO": case + 1})
    files = {file: pd.DataFrame(rows, dtype=object) for file, rows in files.items()}
    status = {"PATNO": [case + 1 for case in rows_by_case], "COHORT": 1, "ENROLL_DATE": "02/2011"}
    scores = import_ppmi_files(directory, files, status=status)["scores"]
    return scores.set_index(scores["participant"].astype(int) - 1)


@pytest.fixture(scope="module")
def formula_scores(tmp_path_factory):
    """The scores of `CASES`. Only cases with different headers need separate downloads."""
    headers_by_table, downloads = defaultdict(list), defaultdict(dict)
    for case, (file, row, _) in enumerate(CASES):
        headers = headers_by_table[match_table_name(Source(Path(f"{file}.csv"))).table]
        if (header := (file, set(row))) not in headers:
            headers.append(header)
        downloads[headers.index(header)][case] = {file: row}
    return pd.concat(
        import_cases(tmp_path_factory.mktemp("scores"), cases) for cases in downloads.values()
    )


@pytest.mark.parametrize("case", range(len(CASES)), ids=[file for file, _, _ in CASES])
def test_compute_visit_scores_applies_formula(formula_scores, case):
    *_, expected = CASES[case]
    actual = formula_scores.loc[case, list(expected)].to_dict()
    assert actual == pytest.approx(expected, nan_ok=True)


def test_compute_visit_scores_separates_on_and_off_exams(load):
    tables = load(
        {
            "MDS-UPDRS_Part_I": [build_row(PART_I, 1)],
            "MDS-UPDRS_Part_I_Patient_Questionnaire": [build_row(PART_I_PATIENT, 2)],
            "MDS_UPDRS_Part_II__Patient_Questionnaire": [
                build_row(PART_II, 0, NP2TRMR=2, NP2WALK=3)
            ],
            "MDS-UPDRS_Part_III": [
                build_row(PART_III, 1, PDSTATE="ON", NHY=101),
                build_row(PART_III, 2, PDSTATE="OFF", NHY=2, NP3GAIT=4),
            ],
            "MDS_UPDRS_Part_IV": [build_row(PART_IV, 4)],
        }
    )
    expected = {
        "updrs1": 20, "updrs2": 5, "updrs3": 68, "updrs3_on": 33, "updrs_total": 93,
        "updrs_total_on": 58, "tremor": 22 / 11, "pigd": 11 / 5, "tremor_on": 12 / 11,
        "pigd_on": 6 / 5, "hoehn_yahr": 2, "hoehn_yahr_on": NAN, "motor_subtype": "indeterminate",
    }  # fmt: skip
    assert tables["scores"][list(expected)].iloc[0].to_dict() == pytest.approx(
        expected, nan_ok=True
    )
    gait = tables["items"].query("item == 'NP3GAIT'")
    assert dict(zip(gait["state"], gait["value"], strict=True)) == {"off": 4, "on": 1}
    assert tables["items"]["value"].max() == 4
    assert tables["set_aside"].empty


def test_compute_visit_scores_classifies_motor_subtype(tmp_path):
    # By the tremor and walking items of Part II.
    expected = {
        (1, 0): "tremor_dominant",
        (0, 0): "indeterminate",
        (1, 1): "pigd",
        (3, 1): "tremor_dominant",
    }
    cases = {
        case: {
            "MDS_UPDRS_Part_II__Patient_Questionnaire": build_row(
                PART_II, 0, NP2TRMR=tremor, NP2WALK=walking
            ),
            "MDS_UPDRS_Part_III": build_row(PART_III, 0),
        }
        for case, (tremor, walking) in enumerate(expected)
    }
    assert import_cases(tmp_path, cases)["motor_subtype"].tolist() == list(expected.values())


@pytest.mark.parametrize(
    "cases",
    [
        [
            (12, {}, 27),
            (13, {}, 26),
            (None, {}, NAN),
            (12, {"MCASER7": 3, "MCASNTNC": 2, "MCAABSTR": 2}, 30),
        ],
        [
            (None, {"MCATOT": 27}, 27),
            (12, {"MCATOT": 27}, 27),
            (16, {"MCACUBE": None, "MCATOT": 25}, NAN),
        ],
    ],
    ids=["without total", "with total"],
)
def test_compute_visit_scores_adds_moca_education_point_once(tmp_path, cases):
    rows_by_case = {
        case: {
            "Socio-Economics": build_row(EVENT_ID="SC", EDUCYRS=education_years),
            "Montreal_Cognitive_Assessment__MoCA_": build_row(
                MOCA, 1, EVENT_ID="V06", MCAVFNUM=14, **cells
            ),
        }
        for case, (education_years, cells, _) in enumerate(cases)
    }
    actual = import_cases(tmp_path, rows_by_case)["moca"].tolist()
    assert actual == pytest.approx([expected for *_, expected in cases], nan_ok=True)
