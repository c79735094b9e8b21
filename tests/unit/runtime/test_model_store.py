import json

import pytest

from nigra.core.modeling.model_files import find_model_directory
from nigra.exceptions import InputError
from nigra.runtime.model_store import ModelStore

RECORD = {"settings": {"seed": 1}, "code": {}, "inputs": {"fusion.views.a": {"a.csv": "1"}}}


def build_store(results_directory, predict_directory=None):
    return ModelStore(results_directory, "fusion", ["fusion.json"], predict_directory)


def write_fitted_model(results_directory, content, problem=None):
    (work_directory := results_directory / "fusion/work/model").mkdir(parents=True, exist_ok=True)
    (work_directory / "fusion.json").write_text(content)
    (work_directory / "audit.json").write_text(json.dumps({"problem": problem}))


def publish_model(results_directory, content, problem=None, predict_directory=None):
    write_fitted_model(results_directory, content, problem)
    build_store(results_directory, predict_directory).publish_model(RECORD)


def read_archived_models(results_directory):
    return sorted(path.read_text() for path in results_directory.glob("archive/**/fusion.json"))


def test_publish_archives_each_different_earlier_model(tmp_path):
    for content in ["first", "first", "second", "third"]:
        publish_model(tmp_path, content)
    assert (tmp_path / "models/fusion.json").read_text() == "third"
    assert read_archived_models(tmp_path) == ["first", "second"]


def test_publish_keeps_a_model_with_a_problem_out_of_the_shared_directory(tmp_path, caplog):
    publish_model(tmp_path, "large")
    publish_model(tmp_path, "small", "too small")
    assert "Do not share it: too small" in caplog.text
    assert list((tmp_path / "models").iterdir()) == []
    directory = find_model_directory(str(tmp_path / "models"), "fusion")
    assert (directory / "fusion.json").read_text() == "small"
    assert read_archived_models(tmp_path) == ["large"]


@pytest.mark.parametrize("problem", [None, "too small"])
@pytest.mark.parametrize("name", ["models", "linked_directory", "linked_files"])
def test_publish_never_replaces_the_model_in_predict_models(tmp_path, name, problem):
    publish_model(tmp_path, "first", problem)
    path = find_model_directory(str(tmp_path / "models"), "fusion") / "fusion.json"
    (tmp_path / "linked_directory").symlink_to(tmp_path / "models")
    (tmp_path / "linked_files").mkdir()
    (tmp_path / "linked_files/fusion.json").symlink_to(path)
    publish_model(tmp_path, "first", problem, str(tmp_path / name))
    with pytest.raises(InputError, match=r"over the one in predict\.models"):
        publish_model(tmp_path, "second", None, str(tmp_path / name))
    assert path.read_text() == "first"


def test_find_outdated_files_follows_the_cohort(tmp_path):
    publish_model(tmp_path, "first")
    store, path = build_store(tmp_path), tmp_path / "models/fusion.json"
    other_seed, other_inputs = RECORD | {"settings": {"seed": 2}}, RECORD | {"inputs": {}}
    assert store.needs_refit(other_seed)
    assert not store.needs_refit(RECORD)
    assert store.find_outdated_files(other_seed, True) == []
    assert path in store.find_outdated_files(RECORD | {"settings": {"cohort": "all"}}, True)
    assert path in store.find_outdated_files(other_inputs, False)
    (tmp_path / "fusion/run.json").write_text(json.dumps(RECORD))
    assert store.find_outdated_files(other_inputs, False) == []
    protected = build_store(tmp_path, str(tmp_path / "models"))
    assert protected.find_outdated_files(other_inputs, True) == []


def test_publish_shared_rejects_a_private_model_and_keeps_the_earlier_one(tmp_path):
    write_fitted_model(tmp_path, "large")
    build_store(tmp_path).publish_shared(RECORD)
    (tmp_path / "report").mkdir()
    outdated_paths = [tmp_path / "fusion/run.json", tmp_path / "report/fusion.html"]
    for path in outdated_paths:
        path.touch()
    write_fitted_model(tmp_path, "small", "too small")
    with pytest.raises(InputError, match=r"models/fusion\.json .*too small.* target fusion"):
        build_store(tmp_path).publish_shared(RECORD)
    assert (tmp_path / "models/fusion.json").read_text() == "large"
    assert not any(path.exists() for path in outdated_paths)
