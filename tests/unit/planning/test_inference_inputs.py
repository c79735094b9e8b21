"""The models and imports of predict and validate, and their separation from a training run."""

import pytest

from nigra.exceptions import InputError
from tests.unit.planning.fakes import build_step_inputs, write_file, write_model, write_scan_index

PREDICT = {"models": "saved"}


def test_model_without_data_gets_a_reason_and_its_results_become_obsolete():
    write_model("lipids", "saved")
    write_model("fusion", "saved")
    step_inputs = build_step_inputs(lipids={"table": "a.csv"}, predict=PREDICT)
    assert step_inputs.get_validations() == {"lipids": "validate_lipids/summary"}
    assert "fusion.views" in step_inputs.inference.describe_models_without_data()["fusion"]
    assert "results/validate/fusion.json" in step_inputs.list_obsolete_results("validate")


def test_redirect_inputs_moves_only_imported_tables():
    paths = {"table": "results/features/participants.parquet", "scans": "results/bids/scans.json"}
    assert build_step_inputs(lipids={"table": "a.csv"}).inference.redirect_inputs(
        paths
    ) == paths | {"table": "results/inference/features/participants.parquet"}


def test_other_scans_must_not_replace_those_of_a_training_run():
    write_model("datscan", "saved")
    write_scan_index(("a", "dat"))
    step_inputs = build_step_inputs(data={"images": "images"}, predict=PREDICT)
    write_file("results/datscan/run.json", {"settings": {"data": {"images": "./images"}}})
    assert list(step_inputs.get_validations()) == ["datscan"]
    write_file("results/datscan/run.json", {"settings": {"data": {"images": "training_images"}}})
    with pytest.raises(InputError, match="--directory"):
        step_inputs.list_predictions()
