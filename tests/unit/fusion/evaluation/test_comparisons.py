import numpy as np
import pandas as pd

from nigra.fusion.evaluation.comparisons import predict_held_out


def test_predict_held_out_recovers_planted_r2_and_none_in_noise():
    rng = np.random.default_rng(1)
    axes = pd.DataFrame(rng.normal(size=(400, 10)))
    scores = pd.DataFrame({"half": axes[0] + rng.normal(size=400), "none": rng.normal(size=400)})
    half, none = predict_held_out(axes, scores, 0)
    assert half["r2"]["low"] < 0.5 < half["r2"]["high"]
    assert none["r2"]["value"] < 0.01
    # 4 * 2.4² / 400, without any error in fitting.
    assert 0.055 < none["detectable_r2"] < 0.09
