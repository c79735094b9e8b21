import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nigra.exceptions import InputError
from nigra.progression.model import ProgressionModel
from nigra.progression.trajectory_prediction import predict_participants
from tests.helpers.project import ROOT
from tests.unit.progression.cohorts import build_visits, draw_cohort


def test_write_json_stores_no_identifier_and_preserves_predictions(model, new_patients, tmp_path):
    model.write_json(tmp_path / "model.json")
    assert "p000" not in (tmp_path / "model.json").read_text()
    visits = build_visits(new_patients)
    visits = visits.select_rows(visits.metadata["month"] < 24)
    for expected, actual in zip(
        *(
            predict_participants(visits, variant)
            for variant in (model, ProgressionModel.read_json(tmp_path / "model.json"))
        ),
        strict=True,
    ):
        pd.testing.assert_frame_equal(expected, actual)


def test_read_json_loads_format_1():
    """The file was saved by the first release. Never write it again."""
    stored = ProgressionModel.read_json(ROOT / "tests/unit/progression/model_format_1.json")
    patient = replace(
        draw_cohort(0, items_per_domain=1)[0].select_participants([0]),
        values=np.full((1, 6, 3), np.nan),
    )
    patient.values[0, 0] = [2, 2.5, np.nan]
    subtypes, forecast = predict_participants(build_visits(patient), stored)
    assert subtypes["p_moderate"][0] == pytest.approx(0.545, abs=2e-3)
    assert forecast["high"].iloc[-1] == pytest.approx(0.575, abs=2e-3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "cannot be read"),
        (json.dumps({"format": 1}), "cannot be read"),
        (json.dumps({"format": 9}), "version 9"),
    ],
)
def test_read_json_rejects_invalid_files(tmp_path, content, message):
    (tmp_path / "model.json").write_text(content)
    with pytest.raises(InputError, match=message):
        ProgressionModel.read_json(tmp_path / "model.json")


def test_write_json_reproduces_keys_and_values_of_format_1(tmp_path):
    path = ROOT / "tests/unit/progression/model_format_1.json"
    ProgressionModel.read_json(path).save(tmp_path)
    assert json.loads((tmp_path / "progression.json").read_text()) == json.loads(path.read_text())
