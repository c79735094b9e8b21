import numpy as np
import pandas as pd
import pytest

from nigra.fusion.evaluation.axis_profiles import compute_axis_loadings


def test_compute_axis_loadings_uses_pairwise_complete_rows():
    rng = np.random.default_rng(0)
    axes = pd.DataFrame(rng.normal(size=(40, 2)), columns=["axis1", "axis2"])
    values = pd.DataFrame(
        {"a": axes["axis2"] + rng.normal(size=40), "b": axes["axis1"].where(axes["axis1"] > 0)}
    )
    actual = compute_axis_loadings(
        axes, pd.concat({"v": values}, axis=1, names=["view", "feature"]), True
    )
    for row in actual.itertuples():
        assert row.r == pytest.approx(values[row.feature].corr(axes[row.axis]))
