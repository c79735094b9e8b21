from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nigra.lipids.evaluation import permutations
from nigra.lipids.evaluation.batch_io import load_batches, save_batch
from nigra.lipids.evaluation.cross_validation import (
    draw_split,
    run_split,
    run_splits,
)
from nigra.lipids.selection import selector
from nigra.lipids.selection.selector import SelectionMethod, SelectionSettings
from nigra.simulate.lipids import PLANTED_CLASSES
from tests.unit.lipids.datasets import NO_COLUMNS, draw_dataset, run_analysis


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    monkeypatch.setattr(selector, "TREE_COUNT", 60)


def test_run_split_uses_no_test_participant_for_selection_or_fitting():
    samples = draw_dataset(0, 0.5, species_step=6).select_outcome("updrs3")
    samples = replace(samples, groups=np.arange(149) // 2)
    is_test = draw_split(samples, SelectionMethod(), 0, 0)[1]
    assert not set(samples.groups[is_test]) & set(samples.groups[~is_test])
    test_index = is_test.argmax()
    is_rescaled = is_test & (np.arange(149) != test_index)
    perturbed = replace(
        samples,
        outcome=samples.outcome + np.where(is_test, 50, 0),
        species=samples.species / np.where(is_rescaled[:, None], 100, 1),
    )
    expected, actual = (
        run_split(dataset, SelectionMethod(), NO_COLUMNS, NO_COLUMNS, 0, 0)
        for dataset in (samples, perturbed)
    )
    assert (actual["is_selected"] == expected["is_selected"]).all()
    assert (actual["predictions"][:, test_index] == expected["predictions"][:, test_index]).all()


def test_run_splits_is_independent_of_the_batches(tmp_path):
    dataset = draw_dataset(0, 0.5, species_step=40)
    arguments = dataset, pd.DataFrame({"outcome": ["updrs3"], "variable": 0}), SelectionSettings(0)
    paths = [tmp_path / "0.npz", tmp_path / "1.npz"]
    for path, indices in zip(paths, [[0, 2], [1]], strict=True):
        save_batch(run_splits(*arguments, indices), indices, path)
    np.testing.assert_equal(load_batches(paths, ["updrs3"]), run_splits(*arguments, range(3)))


@pytest.mark.slow
def test_analysis_recovers_the_planted_classes_and_reports_a_gain(monkeypatch):
    # Species do not affect the verdict or the classes of a panel.
    monkeypatch.setattr(permutations, "SPECIES_PERMUTATION_COUNT", 1)
    scores, panel = run_analysis(draw_dataset(1, 0.6, species_step=3), 20)
    assert scores["verdict"] == "gain"
    assert set(panel["classes"]) == set(PLANTED_CLASSES)


@pytest.mark.slow
def test_analysis_reports_no_gain_on_noise_where_the_paper_protocol_is_optimistic(monkeypatch):
    monkeypatch.setattr(permutations, "SPECIES_PERMUTATION_COUNT", 1)
    results = [run_analysis(draw_dataset(seed, 0, species_step=3), 10) for seed in range(4)]
    assert {scores["verdict"] for scores, _ in results} == {"no_gain"}
    assert sum(bool(panel["classes"]) for _, panel in results) <= 1
    assert np.mean([scores["rmse_paper_protocol"] / scores["rmse"] for scores, _ in results]) < 0.96
