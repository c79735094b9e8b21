"""The lipid analysis on custom tables, including a real one."""

import pytest

from tests.helpers.project import Project
from tests.unit.cohorts.lipid_exports import draw_study, write_metidq
from tests.workflow.inputs import MARKUP, draw_lipid_table


def test_lipids_shows_no_gain_on_real_copd_table(tmp_path, open_data):
    lipids = {
        "table": str(open_data / "lipids/corr_abundance.csv"),
        "samples": str(open_data / "lipids/corr_group_info.csv"),
        "outcomes": ["Emphysema"],
        "covariates": ["Age", "Sex", "Smoking", "BMI"],
        "splits": 30,
        "batches": 1,
    }
    project = Project(tmp_path, lipids=lipids)
    project.run()
    summary = project.read_summary("lipids/summary")["Emphysema"]
    assert summary["verdict"] == "no_gain"
    assert summary["rmse_paper_protocol"] < summary["rmse"] > summary["rmse_covariates_only"]
    assert project.read_table("features/lipids")[
        ["sample", "species", "lipid_class"]
    ].nunique().tolist() == [129, 69, 18]
    assert "lipids show no gain" in project.read_page()
    assert "<td>lipids.samples</td><td>Exacerbations</td>" in project.read_page()
    assert "sample1" not in project.read_page()


@pytest.mark.xdist_group("lipids")
def test_lipids_without_covariates_equals_mean_baseline_and_escapes_outcome(lipids_run):
    summary = lipids_run.read_summary("lipids/summary")[MARKUP]
    assert summary["rmse_covariates_only"] == summary["rmse_mean_only"]
    assert "<b>" not in lipids_run.read_page("lipids")


@pytest.mark.xdist_group("lipids")
def test_batch_count_reruns_no_preparation(lipids_run, tmp_path):
    project = lipids_run.copy(tmp_path)
    project.settings["lipids"]["batches"] = 1
    planned_rules = project.list_jobs("lipids", "-n")
    assert "lipids_splits" in planned_rules
    assert not planned_rules & {"import_lipids", "lipids_prepare", "lipids_panel"}


@pytest.mark.xdist_group("lipids")
def test_predict_scores_new_samples_in_transposed_table(lipids_run, tmp_path):
    project = lipids_run.copy(tmp_path)
    draw_lipid_table()[60:].iloc[:, :-1].T.to_csv(tmp_path / "lipids.csv")
    project.settings["predict"] = {"models": "results/models"}
    assert "would fit a new lipids model" in project.run(should_fail=True)
    assert project.list_jobs("predict") == {"predict_import_lipids", "predict_lipids"}
    scores = project.read_table("predict/lipid_scores")
    assert len(scores) == 10
    assert (scores["low"] < scores["high"]).all()


def test_features_reads_requested_quantity_of_export(tmp_path):
    study = draw_study(0)
    write_metidq(tmp_path / "export.txt", study)
    project = Project(tmp_path, lipids={"table": "export.txt", "quantity": "Analyte Intensity"})
    project.run("features")
    values = project.read_table("features/lipids").set_index(["sample", "species"])["value"]
    assert values.dropna().to_dict() == (2 * study.values).stack().dropna().to_dict()
