from pathlib import Path

import pytest

from nigra.planning.archiving import archive_earlier_results, list_result_names
from tests.unit.planning.fakes import RULE_OUTPUTS, build_recorder, write_file

FUSION_SETTINGS = {"fusion": {"views": {"a": "a.csv"}}}
LIPID_SETTINGS = {"lipids": {"table": "b.csv"}}
LIPID_OUTPUTS = [*RULE_OUTPUTS["import_lipids"], *RULE_OUTPUTS["lipids_scores"]]
FUSION_RESULTS = {
    "fusion/biotypes.parquet",
    "fusion/comparisons/0a/biotypes.parquet",
    "qc/fusion/left_out.tsv",
    "report/fusion.html",
    "private/explorer_fusion.html",
    "models/fusion.json",
    "across/summary.json",
    "report/index.html",
}


@pytest.fixture(autouse=True)
def fusion_results(working_directory):
    for name in [*FUSION_RESULTS, "fusion/notes.txt", "fusion/work/stable.npy"]:
        write_file(f"results/{name}")
    write_file("results/fusion/run.json", build_recorder(**FUSION_SETTINGS).build_record("fusion"))


def run_archiving(planned_outputs, has_succeeded=True, **overrides):
    """Return the files that were archived, relative to their archive directory."""
    directories = archive_earlier_results(
        build_recorder(**overrides), RULE_OUTPUTS, planned_outputs, has_succeeded=has_succeeded
    )
    return {
        path.relative_to(directory).as_posix()
        for directory in directories.values()
        for path in directory.rglob("*.*")
    }


def test_archive_earlier_results_moves_results_but_no_work_or_user_file():
    assert run_archiving(LIPID_OUTPUTS, **LIPID_SETTINGS) == FUSION_RESULTS | {"fusion/run.json"}
    remaining_names = {path.name for path in Path("results/fusion").rglob("*.*")}
    assert remaining_names == {"notes.txt", "stable.npy"}


def test_archive_earlier_results_keeps_the_outputs_of_this_run():
    assert "report/index.html" not in run_archiving(["results/report/index.html"], **LIPID_SETTINGS)


def test_archive_earlier_results_moves_nothing_for_features_with_a_lipid_table():
    assert not run_archiving(RULE_OUTPUTS["import_lipids"], **LIPID_SETTINGS)


def test_archive_earlier_results_moves_nothing_after_a_prediction():
    planned_outputs = ["results/predict/fusion.json", "results/morphometry/summary.json"]
    assert not run_archiving(planned_outputs, **LIPID_SETTINGS)


def test_archive_earlier_results_moves_nothing_after_a_validation():
    planned_outputs = ["results/validate/summary.json", "results/report/validate.html"]
    assert not run_archiving(planned_outputs, **LIPID_SETTINGS)


def test_archive_earlier_results_ignores_changed_code_and_settings():
    overrides = FUSION_SETTINGS | LIPID_SETTINGS
    assert not run_archiving(LIPID_OUTPUTS, code_version="2", seed=2, **overrides)


def test_archive_earlier_results_after_a_failure_moves_only_a_model_without_results():
    assert not run_archiving(LIPID_OUTPUTS, False, **LIPID_SETTINGS)
    Path("results/fusion/run.json").unlink()
    assert run_archiving(LIPID_OUTPUTS, False, **LIPID_SETTINGS) == {"models/fusion.json"}


def test_archive_earlier_results_moves_a_private_model():
    Path("results/models/fusion.json").move(write_file("results/private/models/fusion.json"))
    assert "private/models/fusion.json" in run_archiving(LIPID_OUTPUTS, **LIPID_SETTINGS)


def test_archive_earlier_results_keeps_the_model_in_predict_models():
    actual = run_archiving(LIPID_OUTPUTS, predict={"models": "results/models"}, **LIPID_SETTINGS)
    assert "fusion/biotypes.parquet" in actual
    assert Path("results/models/fusion.json").exists()


def test_list_result_names_returns_outputs_directly_in_the_step_directory():
    actual = list_result_names(Path("results"), "fusion", RULE_OUTPUTS)
    assert actual == ["biotypes.parquet", "preparation.json", "run.json"]
