import numpy as np
import pandas as pd
import pytest

from nigra.fusion.inputs.views import to_long
from nigra.fusion.snf.grid_inputs import build_grid_inputs


@pytest.mark.parametrize(("has_controls", "expected_count"), [(False, 12), (True, 20)])
def test_build_grid_inputs_applies_comparison_spec(has_controls, expected_count):
    index = pd.Index([f"p{number:02}" for number in range(20)])
    values = np.random.default_rng(0).normal(size=(20, 2))
    views = dict.fromkeys(["clinical", "dat"], pd.DataFrame(values, index, ["moca", "tremor"]))
    patients, controls = (
        to_long({name: view[rows] for name, view in views.items()})
        for rows in (slice(12), slice(12, None))
    )
    spec = {"views": ["clinical"], "without": ["tremor"], "distance": "cityblock"}
    preparation = {"obstacle": None, "partial_views": False}
    features, (distances,) = build_grid_inputs(
        patients, controls, preparation, spec | {"controls": has_controls}
    )
    assert features.columns.tolist() == [("clinical", "moca")]
    assert len(features) == expected_count
    np.testing.assert_allclose(distances, abs(features.to_numpy() - features.to_numpy().T))
