import json

import pytest

from nigra.runtime.model_store import ModelStore
from nigra.runtime.provenance import complete_step
from nigra.version import __version__


@pytest.mark.parametrize("file_names", [[], ["step.json", "weights.npz"]])
def test_complete_step_writes_the_record_and_publishes_any_model(tmp_path, file_names):
    (work_directory := tmp_path / "step/work/model").mkdir(parents=True)
    for name in [*file_names, "audit.json", "obsolete.json"]:
        (work_directory / name).write_text('{"problem": null}')
    obsolete_path, record_path = work_directory / "obsolete.json", tmp_path / "step/run.json"
    store = ModelStore(tmp_path, "step", file_names, None)
    complete_step({"inputs": {}}, store, [str(obsolete_path)], record_path)
    actual = json.loads(record_path.read_text())
    assert actual["versions"]["nigra"] == __version__
    assert ("model" in actual) == bool(file_names)
    assert sorted(path.name for path in tmp_path.glob("models/*")) == file_names
    assert not obsolete_path.exists()
