import logging

import pandas as pd
import pytest

from nigra.cohorts.feature_tables import import_cohorts
from nigra.cohorts.registry import COHORTS, CohortSpec, ImportOptions, list_feature_tables
from nigra.exceptions import InputError
from nigra.simulate.files import write_simulation_marker
from tests.unit.cohorts.helpers import STATUS


@pytest.fixture
def ppmi_directory(tmp_path):
    (tmp_path / "ppmi").mkdir()
    (tmp_path / "ppmi/Participant_Status.csv").write_text(STATUS)
    return tmp_path / "ppmi"


def test_import_cohorts_concatenates_cohorts_and_logs_summary(ppmi_directory, tmp_path, caplog):
    (tmp_path / "scores.csv").write_text("participant,moca\na,27\n")
    with caplog.at_level(logging.INFO, "nigra"):
        features, _ = import_cohorts({"ppmi": ppmi_directory}, scores_path=tmp_path / "scores.csv")
    assert list(features) == list_feature_tables(["ppmi"], has_custom_scores=True)
    assert features["participants"]["cohort"].tolist() == ["ppmi", "ppmi", "ppmi", "own"]
    assert caplog.messages[0].startswith("4 participants. Files used: 2")


def test_import_cohorts_calls_registered_loader(ppmi_directory, tmp_path, monkeypatch):
    calls = []

    def load_example(path, options, import_log):
        calls.append((path, options))
        return {"participants": pd.DataFrame({"cohort": ["example"], "participant": ["E1"]})}

    spec = CohortSpec("example", "Example", ("participants",), list, load_example)
    monkeypatch.setitem(COHORTS, "example", spec)
    features, _ = import_cohorts({"example": str(tmp_path), "ppmi": ppmi_directory})
    assert features["participants"]["participant"].tolist() == ["3001", "3002", "3003", "E1"]
    assert calls == [(tmp_path, ImportOptions("de_novo", ["example", "ppmi"], 1))]


def test_import_cohorts_rejects_identifier_in_two_cohorts(ppmi_directory, tmp_path):
    (tmp_path / "participants.csv").write_text("participant\n3002\n")
    with pytest.raises(InputError, match=r"data\.participants .*'3002'.* data\.ppmi"):
        import_cohorts({"ppmi": ppmi_directory}, tmp_path / "participants.csv")


def test_import_cohorts_rejects_simulated_with_real_data(ppmi_directory):
    write_simulation_marker(ppmi_directory)
    with pytest.raises(InputError, match=r"data\.ppmi is simulated"):
        import_cohorts({"ppmi": ppmi_directory}, "participants.csv")


@pytest.mark.parametrize(
    ("download_paths", "message"), [({}, "is required"), ({"adni": "x"}, r"has \['adni'\]")]
)
def test_import_cohorts_rejects_invalid_download_paths(download_paths, message):
    with pytest.raises(ValueError, match=message):
        import_cohorts(download_paths)
