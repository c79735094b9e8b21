from dataclasses import replace

import numpy as np
import pytest

from nigra.exceptions import InputError
from nigra.progression.model import fit_model
from nigra.progression.unit_checks import check_units
from tests.unit.progression.cohorts import ANCHORS, draw_cohort


@pytest.fixture(scope="module", params=["30% zeros", "gaussian"])
def fitted(request):
    """A model of ratings or of continuous items, and other patients' baseline values."""
    dataset = draw_cohort(0, request.param, patient_count=250)[0]
    model = fit_model(dataset.select_participants(np.arange(300) >= 100), ANCHORS, False)
    return model, dataset.values[:100, 0]


@pytest.mark.parametrize("factor", [0.001, 0.1, 10, 1000])
@pytest.mark.parametrize("columns", [slice(None), slice(3, 4)])
def test_check_units_rejects_rescaled_cohort(fitted, factor, columns):
    model, values = fitted[0], fitted[1].copy()
    check_units(values, len(values), model, "new.csv")
    values[:, columns] *= factor
    with pytest.raises(InputError, match=r"new\.csv: .*Convert the items to the units"):
        check_units(values, len(values), model, "new.csv")


def test_check_units_accepts_single_and_extreme_patients(fitted):
    model, values = fitted
    extreme_row = values[0].copy()
    extreme_row[:3] = 8
    for row in [*values, np.full(30, 4.0), np.zeros(30), extreme_row]:
        check_units(row[None], 1, model, "new.csv")


def test_check_units_accepts_any_valid_value_of_recognized_score():
    dataset = draw_cohort(0, "80% zeros")[0]
    model = fit_model(
        replace(dataset, items=np.array([*dataset.items[:29], "updrs4"])), ANCHORS, False
    )
    for score in (9, 24):
        check_units(np.array([[*[0.0] * 29, score]]), 1, model, "new.csv")
    with pytest.raises(InputError, match="updrs4 has the value 99"):
        check_units(np.array([[*[0.0] * 29, 99]]), 1, model, "new.csv")


def test_check_units_rejects_missing_codes_and_one_rescaled_patient():
    dataset = draw_cohort(0, "30% zeros")[0]
    model = fit_model(dataset, ANCHORS, False)
    for code in (-1, 9, 999):
        with pytest.raises(InputError, match=f"NHY has the value {code}"):
            check_units(np.array([[code, *[1.0] * 29]]), 1, model, "new.csv")
    with pytest.raises(InputError, match="other units"):
        check_units(dataset.values[0] / 10, 1, model, "new.csv")


@pytest.mark.parametrize("maximum", [1, 1 + 2e-16])
def test_check_units_rejects_raw_items_for_prescaled_model(maximum):
    dataset = draw_cohort(0, "55% zeros")[0]
    scaled = dataset.values / dataset.values.max(axis=(0, 1)) * maximum
    model = fit_model(replace(dataset, values=scaled), ANCHORS, False)
    for values in (scaled[:, 0], scaled[:1, 0], np.ones((1, 30))):
        check_units(values, len(values), model, "new.csv")
    for raw in ([2, 0, 1], [1, 0, 0]):
        with pytest.raises(InputError, match="Convert the items to the units"):
            check_units(np.tile(np.array(raw, float), (1, 10)), 1, model, "new.csv")
