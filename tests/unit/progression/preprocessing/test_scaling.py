from dataclasses import replace

import numpy as np
import pytest

from nigra.progression.preprocessing.scaling import fit_scaler
from tests.unit.progression.cohorts import draw_cohort


@pytest.mark.parametrize("control_count", [50, 0])
def test_fit_scaler_reverses_items_where_higher_is_better(control_count):
    dataset = draw_cohort(2, control_count=control_count)[0]
    is_reversed = np.arange(30) % 4 == 2
    reversed_dataset = replace(
        dataset, values=np.where(is_reversed, 40 - 3 * dataset.values, dataset.values)
    )
    scaler = fit_scaler(reversed_dataset)
    assert scaler.is_reversed.tolist() == is_reversed.tolist()
    np.testing.assert_allclose(
        scaler.transform(reversed_dataset.values),
        fit_scaler(dataset).transform(dataset.values),
        atol=1e-9,
    )


def test_fit_scaler_clips_at_percentiles_and_is_idempotent():
    dataset = draw_cohort(3)[0]
    dataset.values[..., 1] = np.arange(200)[:, None] == 0
    scaler = fit_scaler(dataset)
    scaled = scaler.transform(dataset.values)
    assert 1 not in scaler.item_indices
    assert (scaled == 1).mean(axis=(0, 1)) == pytest.approx(0.02, abs=0.001)
    items = np.array(["naming", "JLO_TOTRAW", *dataset.items[scaler.item_indices][2:]])
    prescaled = replace(dataset, values=scaled, items=items).select_participants(
        np.arange(200) % 10 > 0
    )
    np.testing.assert_allclose(fit_scaler(prescaled).transform(scaled), scaled)


def test_fit_scaler_reverses_nothing_without_controls_or_drift():
    for seed in range(8):
        dataset = draw_cohort(seed, control_count=0)[0]
        constant_values = dataset.values[:, :1] + np.random.default_rng(seed).normal(
            0, 0.3, (150, 6, 30)
        )
        assert not fit_scaler(replace(dataset, values=constant_values)).is_reversed.any()
