"""The targets validate and predict on a second table of totals, in a training run's directory."""

import shutil

from tests.helpers.project import ROOT, Project
from tests.unit.progression.cohorts import TOTALS, draw_totals

MODEL_PATH = "results/progression/work/model/progression.json"


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_validate_shows_faster_progression_and_leaves_the_training_run(tmp_path):
    first, second = draw_totals(0), draw_totals(1)
    first.assign(gds=first.index % 7).to_csv(tmp_path / "first.csv", index=False)
    second["updrs3"] += second["month"] // 6
    second.rename(columns={"moca": "moca_total"}).to_csv(tmp_path / "second.csv", index=False)
    project = Project(tmp_path, data={"scores": "first.csv"}, progression={"items": TOTALS})
    project.run(MODEL_PATH)
    training_files = read_files(project.results)

    (tmp_path / "saved").mkdir()
    shutil.copy(tmp_path / MODEL_PATH, tmp_path / "saved")
    shutil.copy(ROOT / "tests/unit/lipids/model_format_1.json", tmp_path / "saved/lipids.json")
    project.settings = {"data": {"scores": "second.csv"}, "predict": {"models": "saved"}}
    project.run("validate", "predict")

    assert training_files.items() <= read_files(project.results).items()
    assert len(project.read_table("predict/progression_subtypes")) == 100
    models = project.read_summary("validate/summary")["models"]
    assert models["lipids"]["obstacle"] == "It needs the setting lipids.table."
    outcomes = {outcome["name"]: outcome for outcome in models["progression"]["outcomes"]}
    assert "calibration_in_the_large" in outcomes["motor_60"]["miscalibrated"]
    assert not outcomes["cognitive_12"]["miscalibrated"]
    page = project.read_page("validate")
    assert "Motor axis at month 60" in page and "It needs the setting lipids.table." in page
    assert "p000" not in page and str(tmp_path) not in page
    assert (project.results / "figures/validate/progression_calibration.pdf").is_file()
    assert (project.results / "tables/validate/progression_calibration.csv").is_file()
