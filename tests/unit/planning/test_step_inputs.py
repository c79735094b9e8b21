from dataclasses import replace

import pytest

from nigra.cohorts.registry import COHORTS
from nigra.exceptions import InputError
from nigra.planning.step_inputs import get_main_grid_path
from tests.unit.planning.fakes import (
    PendingCheckpointError,
    build_step_inputs,
    write_file,
    write_model,
    write_scan_index,
)

PPMI, IMAGES = {"data": {"ppmi": "ppmi"}}, {"data": {"images": "images"}}
VIEWS, VISITS = {"fusion": {"views": {"a": "a.csv"}}}, {"progression": {"visits": "a.csv"}}


def complete_checkpoint(rule, skip_reason=None):
    write_file(f"{rule}/summary", {"obstacle": skip_reason})


@pytest.mark.parametrize(
    ("analysis", "checkpoints"),
    [
        ("fusion", ["convert_images", "morphometry_atlases", "fusion_prepare"]),
        ("morphometry", ["convert_images", "morphometry_atlases"]),
        ("datscan", ["convert_images", "datscan_check"]),
    ],
)
def test_get_section_inputs_waits_for_checkpoints_in_order(analysis, checkpoints):
    step_inputs = build_step_inputs(**IMAGES)
    for checkpoint in checkpoints:
        with pytest.raises(PendingCheckpointError, match=checkpoint):
            step_inputs.get_section_inputs(analysis, "index")
        complete_checkpoint(checkpoint)
        write_scan_index(("1", "t1"))
    assert f"{analysis}_record" in step_inputs.get_section_inputs(analysis, "index")


def test_get_section_inputs_shows_only_the_preparation_of_a_skipped_analysis():
    complete_checkpoint("fusion_prepare", "Too few patients.")
    step_inputs = build_step_inputs(**PPMI)
    expected = {"fusion_preparation": "fusion_prepare/summary"}
    assert step_inputs.get_section_inputs("fusion", "index") == expected
    assert step_inputs.get_section_inputs("fusion", "progression") == {}
    assert "fusion_biotypes" in step_inputs.get_section_inputs("fusion", "fusion")
    assert "fusion_biotypes" in build_step_inputs(**VIEWS).get_section_inputs("fusion", "index")


def test_get_section_inputs_omits_disabled_rules_and_plans_custom_visits_without_waiting():
    actual = build_step_inputs(**VISITS).get_section_inputs("progression", "index")
    assert "progression_stack" in actual
    assert "progression_replication" not in actual


def test_images_without_t1_scans_omit_morphometry_and_fail_its_target():
    write_scan_index(("1", "dat"))
    step_inputs = build_step_inputs(**IMAGES)
    for analysis in ["morphometry", "fusion"]:
        assert step_inputs.get_section_inputs(analysis, "index") == {}
    with pytest.raises(InputError, match="morphometry needs T1 scans"):
        step_inputs.validate_target("morphometry")


def test_validate_target_protects_only_the_models_that_the_target_fits():
    write_model("fusion")
    predict = {"models": "results/models"}
    for target in ["index", "fusion"]:
        with pytest.raises(InputError, match="would fit a new fusion model"):
            build_step_inputs(**VIEWS, predict=predict).validate_target(target)
    build_step_inputs(**VIEWS, **VISITS, predict=predict).validate_target("progression")
    build_step_inputs(**VISITS, predict=predict).validate_target("index")


def test_validate_registry_names_a_missing_rule():
    with pytest.raises(LookupError, match="morphometry needs the rule morphometry_atlases"):
        build_step_inputs().validate_registry()


def test_get_cross_analysis_inputs_omits_a_skipped_analysis():
    complete_checkpoint("fusion_prepare", "Too few patients.")
    complete_checkpoint("progression_prepare")
    complete_checkpoint("prognosis_prepare")
    actual = build_step_inputs(**PPMI).get_cross_analysis_inputs()
    prefixes = {key.partition("_")[0] for key in actual}
    assert prefixes == {"progression", "prognosis", "participants", "scores", "imported"}


def test_get_shared_page_inputs_accepts_a_cohort_without_scores(monkeypatch):
    monkeypatch.setitem(COHORTS, "pdbp", replace(COHORTS["pdbp"], tables=("participants",)))
    actual = build_step_inputs(data={"pdbp": "pdbp"}).get_shared_page_inputs("index")
    assert actual.keys() & {"participants", "scores"} == {"participants"}


def test_list_feature_targets_accepts_a_lipid_table_alone():
    actual = build_step_inputs(lipids={"table": "a.csv"}).list_feature_targets()
    assert actual == ["import_lipids/lipids"]
    with pytest.raises(InputError, match=r"data\.participants, or else lipids\.table"):
        build_step_inputs(**VIEWS).list_feature_targets()


def test_list_predictions_needs_a_model_and_its_data():
    predict = {"models": "saved"}
    with pytest.raises(InputError, match="saved holds no saved model"):
        build_step_inputs(**VIEWS, predict=predict).list_predictions()
    write_model("lipids", "saved")
    with pytest.raises(InputError, match=r"for lipids, lipids\.table"):
        build_step_inputs(**VIEWS, predict=predict).list_predictions()
    write_model("fusion", "saved")
    step_inputs = build_step_inputs(**VIEWS, predict=predict)
    assert step_inputs.list_predictions() == ["results/predict/fusion.json"]
    assert len(step_inputs.list_obsolete_results("predict")) == 4


def test_list_obsolete_results_returns_unused_tables_and_outputs_of_disabled_rules():
    step_inputs = build_step_inputs(data={"pdbp": "pdbp"})
    assert "results/features/dat.parquet" in step_inputs.list_obsolete_results("features")
    assert "results/features/items.parquet" not in step_inputs.list_obsolete_results("features")
    expected = ["results/progression/replication.json"]
    assert step_inputs.list_obsolete_results("progression") == expected


def test_get_main_grid_path_removes_the_comparison_wildcard():
    assert get_main_grid_path("fusion/{comparison_directory}axes.json") == "fusion/axes.json"
