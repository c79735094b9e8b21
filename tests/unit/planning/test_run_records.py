import pytest

from nigra.exceptions import InputError
from nigra.planning.registry import STEPS
from tests.unit.planning.fakes import build_recorder, write_file, write_model

ALL_INPUTS = {
    "data": {"ppmi": "ppmi", "images": "images"},
    "fusion": {"views": {"a": "a.csv"}},
    "lipids": {"table": "b.csv"},
}
PROTECTED_LIPIDS = {"lipids": {"table": "a.csv"}, "predict": {"models": "results/models"}}


def test_build_record_holds_only_the_inputs_of_its_step():
    recorder = build_recorder(**ALL_INPUTS)
    assert {step: list(recorder.build_record(step)["inputs"]) for step in STEPS} == {
        "features": ["data.ppmi"],
        "morphometry": ["data.images"],
        "fusion": ["data.ppmi", "data.images", "fusion.views.a"],
        "progression": ["data.ppmi"],
        "datscan": ["data.ppmi", "data.images"],
        "lipids": ["data.ppmi", "lipids.table"],
        "prognosis": ["data.ppmi"],
        "across": [],
        "predict": ["data.ppmi", "data.images", "fusion.views.a", "lipids.table"],
        "validate": ["data.ppmi", "data.images", "fusion.views.a", "lipids.table"],
    }


def test_build_record_omits_ppmi_from_lipids_with_a_samples_table():
    recorder = build_recorder(data={"ppmi": "ppmi"}, lipids={"table": "a.csv", "samples": "b.csv"})
    actual = recorder.build_record("lipids")
    assert list(actual["inputs"]) == ["lipids.table", "lipids.samples"]
    assert list(actual["code"]) == ["cohorts/import_lipids.py", "lipids/script.py"]
    assert list(actual["settings"]) == ["seed", "lipids", "data"]


def test_build_record_covers_the_simulator_in_the_demo():
    actual = build_recorder().build_record("features")
    assert list(actual["code"]) == ["cohorts/import_cohorts.py", "simulate/downloads.py"]
    assert {"seed", "simulation"} <= actual["settings"].keys()


@pytest.mark.parametrize("directory", ["results/models", "results/private/models"])
@pytest.mark.parametrize("change", ["input", "setting", "code", "record"])
def test_protect_model_raises_only_if_the_run_would_refit_it(directory, change):
    write_model("lipids", directory)
    recorder = build_recorder(**PROTECTED_LIPIDS)
    if change != "record":
        write_file("results/lipids/run.json", recorder.build_record("lipids"))
        recorder.protect_model("lipids")
    if change == "input":
        write_file("a.csv", "edited")
    overrides = {"setting": {"seed": 2}, "code": {"code_version": "2"}}.get(change, {})
    with pytest.raises(InputError, match="would fit a new lipids model"):
        build_recorder(**PROTECTED_LIPIDS, **overrides).protect_model("lipids")


def test_protect_model_allows_a_copy_another_analysis_and_a_cluster_job():
    write_model("lipids")
    write_model("lipids", "copy")
    build_recorder(**PROTECTED_LIPIDS | {"predict": {"models": "copy"}}).protect_model("lipids")
    build_recorder(**PROTECTED_LIPIDS).protect_model("fusion")
    build_recorder(is_cluster_job=True, **PROTECTED_LIPIDS).protect_model("lipids")
