"""The base estimator, the saved model format and the model directories, on a minimal analysis."""

import json
from dataclasses import dataclass
from typing import Annotated

import cattrs
import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from nigra.array_types import FloatArray
from nigra.core.modeling.estimator import AnalysisEstimator, DisclosureWarning
from nigra.core.modeling.saved_model import SavedModel
from nigra.exceptions import InputError


@dataclass(frozen=True)
class MeanModel(SavedModel):
    ANALYSIS = "mean"

    center: Annotated[FloatArray, cattrs.override(rename="centre")]


class MeanEstimator(AnalysisEstimator[MeanModel]):
    MODEL_CLASS = MeanModel

    def __init__(self, *, groups=("pd",), seed=0):
        self.groups, self.seed = groups, seed

    def fit(self, values):
        self.model_ = MeanModel(False, np.mean(values, axis=0))
        self.disclosure_problem_ = "it has one participant" if len(values) == 1 else None
        return self

    def predict_report(self, data):
        return self.get_model().center


def test_save_writes_format_version_and_pinned_keys(tmp_path):
    directory = MeanEstimator().fit([[1.0], [2.0]]).save(tmp_path / "new")
    stored = json.loads((directory / "mean.json").read_text())
    assert stored == {"format": 1, "simulated": False, "centre": [1.5]}
    assert MeanEstimator.load(directory).predict_report(None).tolist() == [1.5]


@pytest.mark.parametrize(
    ("name", "private_name"),
    [
        ("models", "private/models"),
        ("models/v2", "private/models/v2"),
        ("saved", "saved_private"),
        ("private/models", "private/models"),
    ],
)
def test_save_keeps_disclosive_model_in_private_directory(tmp_path, name, private_name):
    MeanEstimator().fit([[1.0], [2.0]]).save(tmp_path / name)
    with pytest.warns(DisclosureWarning, match="one participant"):
        MeanEstimator().fit([[7.0]]).save(tmp_path / name)
    assert list(tmp_path.rglob("*.json")) == [tmp_path / private_name / "mean.json"]
    loaded = MeanEstimator.load(tmp_path / name)
    assert loaded.predict_report(None).tolist() == [7]
    with pytest.warns(DisclosureWarning):
        assert loaded.save(tmp_path / "copy") == tmp_path / "copy_private"


def test_load_restores_inference_parameters_of_the_same_model_only(tmp_path):
    MeanEstimator(groups=["rbd"], seed=5).fit([[1.0], [2.0]]).save(tmp_path)
    assert MeanEstimator.load(tmp_path).get_params() == {"groups": ["rbd"], "seed": 0}
    assert MeanEstimator.load(tmp_path, groups=["control"]).groups == ["control"]
    MeanModel(False, np.zeros(1)).save(tmp_path)
    assert MeanEstimator.load(tmp_path).groups == ("pd",)


def test_save_requires_fit(tmp_path):
    with pytest.raises(NotFittedError):
        MeanEstimator().save(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "has no mean.json"), ("{", "cannot be read"), ('{"format": 2}', "format version 2")],
)
def test_load_rejects_missing_damaged_or_newer_model(tmp_path, content, message):
    if content:
        (tmp_path / "mean.json").write_text(content)
    with pytest.raises(InputError, match=message):
        MeanEstimator.load(tmp_path)


@pytest.mark.parametrize("is_simulated", [False, True])
def test_check_origin_rejects_only_the_other_origin(is_simulated):
    model = MeanModel(is_simulated, np.zeros(1))
    model.check_origin(is_simulated)
    model.check_origin(None)
    with pytest.raises(InputError, match="must not be mixed"):
        model.check_origin(not is_simulated)
