import numpy as np
import pytest

from nigra.lipids.inputs.preprocessing import OutcomeDataset, fit_preprocessor


@pytest.mark.parametrize(
    ("value_transform", "expected"),
    [
        ("raw", [3, 4, 1, 2, 4]),
        ("log", np.log([3, 4, 1, 2, 4])),
        ("percent", np.array([3, 4, 1, 2, 4]) / 0.07),
    ],
)
def test_transform_imputes_from_training_rows_before_summing_classes(value_transform, expected):
    species, covariates = np.array([[2.0, 5, 5], [8, 5, 5]]), np.array([[60.0], [70]])
    training = OutcomeDataset(species, covariates, np.zeros(2), np.arange(2), np.array([0, 0, 1]))
    preprocessor = fit_preprocessor(training, value_transform)
    actual = preprocessor.transform(np.array([[np.nan, 2, 4]]), np.array([[np.nan]]))[0]
    assert actual == pytest.approx([*expected, 65])
