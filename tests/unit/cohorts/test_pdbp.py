"""Literal rows in both of PDBP's formats, and the simulated exports."""

import pandas as pd
import pytest

from nigra.cohorts.feature_tables import import_cohorts
from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.pdbp.loader import import_pdbp
from nigra.exceptions import InputError
from nigra.simulate.pdbp import write_pdbp

EXAM = "Part III: Motor Examination"
TIMESTAMP = "2019-03-01T10-00-00"


def build_dmr_form(form, rows, timestamp=TIMESTAMP):
    """Rows are (GUID, visit, {group.element: value})."""
    records = [
        {"Required Fields.VisitTypPDBP": visit, "Required Fields.GUID": guid, **values}
        for guid, visit, values in rows
    ]
    table = pd.DataFrame(records).add_prefix(f"{form}.")
    return {f"query_result_{form}_{timestamp}": table.to_csv(index=False)}


def build_moca_form(total, timestamp=TIMESTAMP, form="MoCA"):
    return build_dmr_form(form, [("PDAA1", "Baseline", {"MoCA.MOCA_Total": total})], timestamp)


@pytest.fixture
def load(tmp_path):
    def import_files(files, exclude_ppmi_overlap=True):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text)
        import_log = ImportLog()
        return import_pdbp(tmp_path, exclude_ppmi_overlap, import_log) | import_log.build_tables()

    return import_files


def list_responses(actual):
    return sorted(actual["items"][["month", "item", "value"]].astype(object).values.tolist())


def test_import_pdbp_converts_dmr_visits_codes_and_scales(load):
    def build_exam(gait, state, treated):
        names = ["MDSUPDRSGaitScore", "MDSUPDRSPtClinStatePrknsnMdInd", "MDSUPDRSPtntPrknsnMedInd"]
        return {f"{EXAM}.{n}": v for n, v in zip(names, [gait, state, treated], strict=True)}

    others = {
        "Part I: nM-EDL.MDSUPDRSApathyScore": None,
        "Part II: M-EDL.MDSUPDRSSpeechScore": None,
        "Required Fields.AgeVal": 732,
    }
    visits = [
        (
            "PDAA1",
            "Baseline",
            build_exam(1, "OFF", "No") | others | {"Required Fields.AgeVal": 720},
        ),
        ("PDAA1", "Month 12", build_exam(0, "ON", "Yes") | others),
        ("PDAA1", "12 months", build_exam(2, "ON", "Yes") | others),
        ("PDAA1", "24 months", build_exam(555, "", "Yes") | others),
        ("PDAA1", "36 months", build_exam(3, "", "") | others),
    ]
    daily = [("PDAA1", "Baseline", {"Scale Score.UPDRStScaleSchEngDalLivScl": 0.7})]
    actual = load(
        build_dmr_form("MDS_UPDRS", visits)
        | build_dmr_form("ModSchwabAndEnglandScale", daily)
        | build_moca_form(31)
        | build_moca_form(20, "2018-01-01T10-00-00")
        | build_moca_form(10, form="MoCA_VirtualVisit")
    )
    assert list_responses(actual) == [
        [0, "MCATOT", 30], [0, "MSEADLG", 70], [0, "NP3GAIT", 1],
        [12, "NP3GAIT", 2], [36, "NP3GAIT", 3],
    ]  # fmt: skip
    states = actual["items"].query("item == 'NP3GAIT'").sort_values("month")["state"]
    assert states.tolist() == ["untreated", "on", "unknown"]
    assert actual["set_aside"]["reason"].tolist() == ["duplicate of another row for the same visit"]
    assert actual["participants"]["age"].tolist() == [60]
    assert actual["scores"]["moca"][0] == 30


def test_import_pdbp_assigns_group_by_diagnosis(load):
    def build_exam_row(guid, status, diagnosis):
        values = {"InclusnXclusnCntrlInd": status, "NeuroExamPrimaryDiagnos": diagnosis}
        return guid, "Baseline", {f"Neurological Examination.{k}": v for k, v in values.items()}

    rows = [
        build_exam_row("PDAA1", "Case", "Parkinson's disease"),
        build_exam_row("PDAA2", "Case", "Multisystem Atrophy"),
        build_exam_row("PDAA3", "Control", ""),
        build_exam_row("PDAA4", "Case", ""),
    ]
    actual = load(build_moca_form(25) | build_dmr_form("NeurologicalExam", rows))
    assert actual["participants"]["group"].tolist() == ["pd", "other", "control", "pd"]


def test_import_pdbp_identifies_renamed_form_by_columns(load):
    assert list_responses(load({"my export": next(iter(build_moca_form(25).values()))})) == [
        [0, "MCATOT", 25]
    ]


RELEASE = {
    "releases_2020_v2release_1218_clinical_MOCA": "participant_id,GUID,visit_name,visit_month,"
    "moca_total_score\nPD-1,G1,M0_5,0.5,20\nPD-1,G1,M12,12.0,21\nPD-1,G1,M12#2,12.0,22\n"
    "PD-1,G1,LOG,,23\nPD-2,G2,SC,,24\nPP-3001,G2,M0,0,25\nHB-1,,M0,0,26\n",
    "MOCA_dictionary": "name\nx\n",
    "amp-pd-participants": "participant_id,study\nPD-1,PDBP\nPD-2,PDBP\nPP-3001,PPMI\nHB-1,HBS\n",
}


def test_import_pdbp_excludes_other_studies_and_ppmi_overlap(load):
    actual = load(RELEASE)
    assert list_responses(actual) == [[0.5, "MCATOT", 20], [12, "MCATOT", 22]]
    assert actual["left_out"]["participant"].tolist() == ["HB-1", "PD-2", "PP-3001"]
    assert load(RELEASE, exclude_ppmi_overlap=False)["participants"]["participant"].tolist() == [
        "PD-1",
        "PD-2",
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            build_dmr_form("MoCA", [("PDAA1", 12, {"MoCA.MOCA_Total": 25})]),
            "row 2: '12' is an output code",
        ),
        (
            build_dmr_form("MoCA", [("PDAA1", "Baseline", {"MoCA.Other": 25})]),
            "has no column MOCA_Visuo",
        ),
        (
            {f"query_result_MoCA_{TIMESTAMP}": "a,b\n1,2\n"},
            "no column named MoCA.Required Fields.GUID",
        ),
        (
            build_dmr_form("MoCA", [("PDAA1", "", {"MoCA.MOCA_Total": 25})]),
            "no row .* names a visit",
        ),
        (
            build_moca_form(25) | {"newer": next(iter(build_moca_form(26).values()))},
            "do not say which is newer",
        ),
        (
            build_moca_form(25)
            | build_dmr_form(
                "NeurologicalExam", [("PDAA1", "Baseline", {"x.InclusnXclusnCntrlInd": 1})]
            ),
            "row 2: '1' is an output code",
        ),
        ({"notes": "a,b\n1,2\n"}, "holds no PDBP table"),
        (RELEASE | build_moca_form(25), "both a DMR export and an AMP-PD release"),
    ],
)
def test_import_pdbp_rejects_invalid_download(load, files, message):
    with pytest.raises(InputError, match=message):
        load(files)


@pytest.mark.slow
def test_import_pdbp_gives_equal_scores_for_both_simulated_layouts(tmp_path):
    actual = {}
    for layout in ("dmr", "amp_pd"):
        truth = write_pdbp(tmp_path / layout, 80, layout, seed=3)
        actual[layout] = import_pdbp(tmp_path / layout, True, ImportLog())
        for column in ("participant", "group", "sex"):
            assert actual[layout]["participants"][column].tolist() == truth[column].tolist()
    names = ["month", "updrs1", "updrs2", "updrs3", "updrs3_on", "updrs4", "moca", "ess", "upsit"]
    pd.testing.assert_frame_equal(*(tables["scores"][names] for tables in actual.values()))
    assert actual["dmr"]["scores"][names].notna().any().all()


@pytest.mark.slow
def test_import_cohorts_rejects_simulated_pdbp_with_real_participants(tmp_path):
    write_pdbp(tmp_path / "pdbp", 20, "dmr", seed=3)
    with pytest.raises(InputError, match=r"data\.pdbp is simulated"):
        import_cohorts({"pdbp": tmp_path / "pdbp"}, "participants.csv")


def test_import_pdbp_uses_years_if_age_in_months_has_thousands_separator(load):
    ages = {"Required Fields.AgeVal": "1.004", "Required Fields.AgeYrs": 83}
    files = build_dmr_form("MoCA", [("PDAA1", "Baseline", {"MoCA.MOCA_Total": 25, **ages})])
    assert load(files)["scores"]["age"].tolist() == [83.5]
