from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nigra.datscan.inference import predict_scores
from nigra.datscan.model import DatScanModel
from nigra.exceptions import InputError


def test_read_json_accepts_a_model_of_format_1():
    model = DatScanModel.read_json(Path(__file__).with_name("model_format_1.json"))
    identifiers = pd.DataFrame({"participant": ["a", "b"]})
    actual = predict_scores(model, identifiers, {"latents2": np.array([[-1.0, 0], [1, 0]])})
    # Each of the three predictors was fitted to 20 + 5 times the first variable.
    np.testing.assert_allclose(actual["value"], [15, 25] * 3, atol=1.5)


def test_save_stores_the_encoder_but_not_the_decoder(tmp_path):
    weights = {"latents2": {"encoder.mean.bias": np.ones(2), "decoder.expand.0.bias": np.ones(2)}}
    expected = DatScanModel.from_weights(False, {"latents2": "striatum"}, weights, [])
    expected.save(tmp_path)
    actual = DatScanModel.load(tmp_path)
    assert actual == expected
    assert list(actual.unpack_weights("latents2")) == ["encoder.mean.bias"]
    assert sorted(path.name for path in tmp_path.iterdir()) == DatScanModel.get_file_names()


def test_load_rejects_weights_from_another_run(tmp_path):
    DatScanModel(False, {}, "0" * 64, []).write_json(tmp_path / "datscan.json")
    np.savez(tmp_path / "datscan_encoders.npz")
    with pytest.raises(InputError, match="Copy both"):
        DatScanModel.load(tmp_path)
