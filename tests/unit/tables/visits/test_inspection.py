import pandas as pd
import pytest

from nigra.cohorts.inspection import inspect_custom_cohort
from nigra.datasets import load_visits
from nigra.exceptions import InputError
from nigra.tables.settings import TableSettings
from tests.unit.tables.visits.layouts import draw_visits

FAULTY_LINES = [
    "id,date,sex,med_state,updrs3,moca,grip",
    "a,2020-01-20,1,1,about 20,25,30",
    "a,someday,,2,22,99,31",
    ",2020-01-20,2,1,20,25,32",
]


def test_inspection_collects_every_problem(inspect_text):
    inspection = inspect_text(*FAULTY_LINES)
    positions = sorted(problem.split(", ", 1)[1].split(":")[0] for problem in inspection.problems)
    assert positions == [
        "column date, row 3",
        "column id, row 4",
        "column med_state, row 2",
        "column moca, row 3",
        "column sex, row 2",
        "column updrs3, row 2",
    ]
    assert inspection.suggested_settings == {
        "codes": {"sex": {"1": "male"}, "med_state": {"1": "on", "2": "off"}},
        "missing_codes": {"moca": [99]},
    }


def test_import_reports_every_problem_in_one_error(tmp_path):
    (tmp_path / "visits.csv").write_text("\n".join(FAULTY_LINES))
    with pytest.raises(InputError, match=r"(?s)have 6 problems.*someday.*about 20"):
        load_visits(tmp_path / "visits.csv")


def test_load_visits_reads_dataframe_as_file(tmp_path):
    visits = draw_visits()
    visits.to_csv(tmp_path / "visits.csv", index=False)
    expected = load_visits(tmp_path / "visits.csv")
    for name, table in load_visits(visits).tables.items():
        pd.testing.assert_frame_equal(table, expected.tables[name])


def test_suggested_settings_resolve_unknown_headers(inspect_text):
    lines = ["id,seen_on,moca_v8,moca_naming", "a,2020-01-20,25,3", "a,2021-01-20,22,2"]
    inspection = inspect_text(*lines)
    assert inspection.suggested_settings == {"columns": {"date": "seen_on", "moca": "moca_v8"}}
    scores = inspect_text(*lines, **inspection.suggested_settings).features["scores"]
    assert scores[["month", "moca"]].to_numpy().tolist() == [[0, 25], [12, 22]]


def test_arms_are_groups_only_if_named_so_or_declared(inspect_text):
    header = "Record ID,Event Name,MoCA"
    named = inspect_text(header, "1,Baseline (Arm 1: PD),25", "2,Baseline (Arm 2: Controls),29")
    assert named.features["participants"]["group"].tolist() == ["pd", "control"]
    lines = ["record_id,redcap_event_name,moca", "1,baseline_arm_1,25", "2,baseline_arm_2,29"]
    assert "has 2 arms" in " ".join(inspect_text(*lines).notes)
    declared = inspect_text(
        *lines, columns={"group": "redcap_arm"}, codes={"group": {"1": "control", "2": "pd"}}
    )
    assert declared.features["participants"]["group"].tolist() == ["control", "pd"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [("d.json", "{", "not valid JSON"), ("d.csv", "a,b\n1,2", "no column named Variable")],
)
def test_invalid_dictionary_is_a_problem(tmp_path, inspect_text, name, text, message):
    (tmp_path / name).write_text(text)
    (problem,) = inspect_text("id,moca", "a,25", dictionary=str(tmp_path / name)).problems
    assert message in problem


@pytest.mark.slow
def test_paquid_gets_months_from_ages_and_keeps_outcome_apart(open_data):
    cohort = load_visits(open_data / "longitudinal/paquid.csv")
    assert (len(cohort.participants), len(cohort.scores)) == (500, 2250)
    months = cohort.scores.loc[cohort.scores["participant"] == "2", "month"]
    assert months.iloc[-1] == pytest.approx((87.091 - 66.9954) * 12, abs=0.01)
    timed_items = set(cohort.items.dropna(subset="month")["item"])
    assert timed_items == {"MMSE", "BVRT", "IST", "HIER", "CESD"}


@pytest.mark.slow
def test_real_redcap_export_imports_with_its_dictionary(open_data):
    settings = TableSettings(dictionary=str(open_data / "exports/redcap_dictionary.csv"))
    inspection = inspect_custom_cohort(
        None, open_data / "exports/redcap_longitudinal.csv", settings
    )
    assert inspection.problems == []
    assert inspection.features["participants"]["sex"].tolist() == ["male", "female", "female"]


@pytest.mark.parametrize(
    ("dataset", "patient_count", "control_count"),
    [("ds002778", 15, 16), ("ds004584", 100, 49), ("ds005892", 33, 22)],
)
def test_openneuro_table_imports_without_settings(open_data, dataset, patient_count, control_count):
    cohort = load_visits(open_data / f"exports/openneuro_{dataset}_participants.tsv")
    counts = cohort.participants["group"].value_counts().to_dict()
    assert counts == {"pd": patient_count, "control": control_count}
