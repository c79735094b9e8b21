"""Progression and prediction on a custom visits table."""

import html

import pandas as pd
import pytest

from nigra.simulate.pdbp import write_pdbp
from tests.helpers.project import NO_STACK, Project
from tests.unit.progression.cohorts import build_long_table, draw_cohort
from tests.unit.tables.visits import layouts
from tests.workflow.inputs import MARKUP

pytestmark = pytest.mark.xdist_group("progression")


@pytest.fixture
def project(progression_run, tmp_path):
    return progression_run.copy(tmp_path / "project")


def create_prediction_project(project, directory, text):
    (directory / "new.csv").write_text(text)
    models = {"models": str(project.results / "models")}
    return Project(directory, predict=models, progression={"visits": "new.csv"})


def test_progression_reports_continuum_without_controls(project):
    assert project.read_summary("progression/summary")["verdict"] == "no_evidence"
    page = project.read_page()
    assert "no evidence that these are clusters" in page
    assert "With no controls" in page
    for note in project.read_summary("progression/preparation")["notes"]:
        assert note in html.unescape(page)
    assert "&lt;b&gt;$x_{1}$" in page
    assert MARKUP not in page
    assert "p000" not in page
    assert "Simulated" not in page


def test_predict_scores_one_incomplete_visit_without_refitting(project, tmp_path):
    new_project = create_prediction_project(
        project, tmp_path, "participant,month,item,value\n007,0,nhy,3.5\n007,0,other,1\n"
    )
    assert new_project.list_jobs("predict") == {"predict_progression"}
    (participant,) = new_project.read_table("predict/progression_subtypes").itertuples()
    assert (participant.participant, participant.answers) == ("007", 1)
    assert participant.p_slow + participant.p_moderate + participant.p_fast == pytest.approx(1)
    assert participant.p_fast > project.read_summary("progression/summary")["sizes"]["fast"] / 80
    forecast = new_project.read_table("predict/progression_forecast")
    assert len(forecast) == 18
    assert (forecast["low"] < forecast["value"]).all()


def test_predict_errors_name_missing_items_and_setting(project, tmp_path):
    new_project = create_prediction_project(
        project, tmp_path, "participant,month,item,value\n007,0,other,1\n"
    )
    assert "no shared items" in new_project.run("predict", should_fail=True)
    del new_project.settings["predict"]
    assert "needs the setting predict.models" in new_project.run("predict", should_fail=True)


def test_stack_and_seed_settings_rerun_only_dependent_rules(project):
    assert project.list_jobs("-n") == set()
    project.settings["progression"]["stack"] = True
    stack = {"progression_stack", "progression_stack_scores", "write_report"}
    assert project.list_jobs("-n") == stack
    project.settings["progression"]["stack"] = False
    project.settings["seed"] = 7
    planned_rules = project.list_jobs("-n")
    assert "progression_validate" in planned_rules
    assert not planned_rules & {"progression_prepare", "progression_fit"}


def test_pdbp_without_shared_items_skips_only_replication(project):
    write_pdbp(project.directory / "pdbp", 30, "dmr", seed=0)
    (project.directory / "pdbp/SIMULATED.txt").unlink()
    project.settings["data"] = {"pdbp": "pdbp"}
    assert "progression_fit" not in project.list_jobs()
    assert "too few shared items" in project.read_page()
    del project.settings["data"]
    project.run("results/progression/run.json")
    assert not (project.results / "progression/replication.json").exists()


def test_run_refuses_to_overwrite_model_in_predict_models(project):
    same_project = Project(
        project.directory, **project.settings, predict={"models": "results/models"}
    )
    assert same_project.list_jobs("-n") == set()
    (project.directory / "new.csv").write_text("participant,month,item,value\n007,0,NHY,2\n")
    same_project.settings["progression"] = {"visits": "new.csv"}
    assert "would fit a new progression model over" in same_project.run(should_fail=True)
    assert same_project.list_jobs("predict") == {"predict_progression"}


def test_duplicate_rows_stop_run_with_row_number(tmp_path):
    table = build_long_table(
        draw_cohort(0, patient_count=5, control_count=0, items_per_domain=1)[0]
    )
    pd.concat([table, table.iloc[:1].assign(value=9)]).to_csv(tmp_path / "v.csv", index=False)
    output = Project(tmp_path, progression={"visits": "v.csv"}).run("progression", should_fail=True)
    assert "v.csv, column value, row 92" in output
    assert "Traceback" not in output


def test_progression_on_pdbp_alone_uses_three_years(tmp_path):
    write_pdbp(tmp_path / "pdbp", 150, "amp_pd", seed=0)
    project = Project(tmp_path, data={"pdbp": "pdbp"}, progression=NO_STACK)
    project.run("results/progression/subtypes.parquet")
    preparation = project.read_summary("progression/preparation")
    assert preparation["months"] == [0, 12, 24, 36]
    assert "Follow-up ends at month 36" in " ".join(preparation["notes"])


def test_small_redcap_export_gives_features_and_skips_analyses_with_reasons(tmp_path):
    layouts.write_redcap(visits := layouts.draw_visits(), tmp_path)
    project = Project(tmp_path, data={"scores": "raw.csv", "dictionary": "dictionary.csv"})
    targets = [f"results/{name}/preparation.json" for name in ("fusion", "progression")]
    project.run(*targets)
    assert project.read_table("features/scores")["moca"].tolist() == visits["moca"].tolist()
    assert "4 at month 0" in project.read_summary("progression/preparation")["obstacle"]
    assert "patients" in project.read_summary("fusion/preparation")["obstacle"]
    layouts.DICTIONARY.iloc[:-1].to_csv(tmp_path / "dictionary.csv", index=False)
    assert "import_cohorts" in project.list_jobs(*targets, "-n")
