"""Disclosure risk of the saved lipid forests, and the choice between their two forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.lipids.selection.selector import LipidSelector, SelectionMethod
from nigra.lipids.shareable_model import build_model
from nigra.stats.disclosure import MAX_RECOVERY_ADVANTAGE
from nigra.stats.models.forest import bin_features, fit_forest, fit_shareable_forest
from tests.unit.lipids.datasets import draw_dataset
from tests.unit.lipids.recovery import draw_cohort, list_leaves, measure_advantage


@pytest.mark.slow
def test_measure_advantage_recovers_rows_from_a_forest_with_small_leaves():
    inputs, target = draw_cohort(2040, 0)
    forest = fit_forest(bin_features(inputs[:40]), target[:40, None], 500, 2, 0, 5).forest
    assert measure_advantage(forest, inputs[:40], inputs[40:]) > 0.15


@pytest.mark.slow
@pytest.mark.parametrize("row_count", [40, 60, 100, 300])
def test_fit_shareable_forest_gives_members_no_advantage_and_is_as_accurate(row_count):
    advantages, ratios = [], []
    for seed in range(3):
        inputs, target = draw_cohort(row_count + 2000, seed)
        forest = fit_shareable_forest(
            inputs[:row_count], target[:row_count], np.arange(row_count), 500, seed
        )
        full_forest = fit_forest(
            bin_features(inputs[:row_count]), target[:row_count, None], 500, 2, seed, 5
        ).forest
        advantages.append(measure_advantage(forest, inputs[:row_count], inputs[row_count:]))
        errors = [
            (f.predict(inputs[row_count:])[:, 0] - target[row_count:]).std()
            for f in (forest, full_forest)
        ]
        ratios.append(errors[0] / errors[1])
    assert np.mean(advantages) <= MAX_RECOVERY_ADVANTAGE
    # The half-width of the 95% confidence interval of an RMSE from `row_count` samples.
    assert np.mean(ratios) < 1 + 1.96 / np.sqrt(2 * row_count)


@given(st.integers(0, 2**32), st.integers(12, 40), st.integers(1, 4))
def test_fit_shareable_forest_has_five_participants_in_each_leaf(
    seed, participant_count, max_samples
):
    repeats = np.random.default_rng(seed).integers(1, max_samples + 1, participant_count)
    participants = np.arange(participant_count).repeat(repeats)
    inputs, target = draw_cohort(len(participants), seed)
    inputs = np.round(inputs * 8)
    forest = fit_shareable_forest(inputs, target, participants, 5, seed)
    for _, lower, upper in list_leaves(forest, 6):
        assert len(set(participants[((inputs > lower) & (inputs <= upper)).all(axis=1)])) >= 5


@pytest.mark.parametrize(("shareable_rmse", "is_shareable"), [(2, True), (4, False)])
def test_build_model_uses_the_full_forest_if_the_shareable_one_is_less_accurate(
    shareable_rmse, is_shareable
):
    dataset = draw_dataset(0, 0.5, species_step=40)
    selector = LipidSelector(dataset.select_outcome("updrs3"), SelectionMethod(), 0)
    observed = selector.dataset.outcome[None]
    runs = {"predictions": observed[None] + 1, "shareable_predictions": observed + shareable_rmse}
    scores = {"verdict": "gain", "samples": 149, "intervals": {"rmse": {"high": 3}}}
    model, audit = build_model(
        dataset, {"updrs3": selector}, {"updrs3": runs}, {"updrs3": scores}, [], False
    )
    (panel,) = model.panels
    assert (audit["problem"] is None) == is_shareable
    expected = selector.shareable_forest if is_shareable else selector.selected_fit.forest
    assert panel.forest is expected
    assert panel.margins == pytest.approx(-shareable_rmse if is_shareable else -1)
