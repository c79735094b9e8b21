import numpy as np
import pandas as pd
import pytest

from nigra.fusion.evaluation.longitudinal import compare_trajectories, fit_longitudinal_models


@pytest.mark.parametrize("slope_difference", [0, 0.6])
def test_fit_longitudinal_models_is_robust_to_regression_to_the_mean(slope_difference):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(200, 1)) + rng.normal(0, 1.5, (200, 6))
    is_high = values[:, 0] > 0
    values += np.outer(rng.normal(1, 0.3, 200) + np.where(is_high, slope_difference, 0), range(6))
    rows = pd.DataFrame(values, columns=range(0, 61, 12)).rename_axis("participant").reset_index()
    rows = rows.melt("participant", var_name="month").astype({"month": float}).assign(score="s")
    participants = pd.DataFrame({"age": rng.normal(60, 9, 200), "education": np.nan, "sex": "male"})
    (test,) = fit_longitudinal_models(
        rows, participants, {"g": pd.Series(np.where(is_high, "high", "low"))}
    )[1]
    assert test["p_paper_protocol"] < 0.01
    assert (test["p"] < 0.05) == bool(slope_difference)
    assert test["slopes"]["high"]["low"] < 1 + slope_difference < test["slopes"]["high"]["high"]


def test_compare_trajectories_is_empty_without_scores():
    labels = pd.DataFrame({"comparison": "Fusion", "biotype": ["1", "2"]}, ["a", "b"])
    means, summary = compare_trajectories(labels, {})
    assert means.empty
    assert {"grouping", "score", "mean"} <= set(means)
    assert summary == {"tests": []}
