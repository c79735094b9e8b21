"""Monte Carlo cross-validation by participant with nested selection.

Each split is seeded by its index, so results do not depend on the batches.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, IntArray
from nigra.core.progress import track_progress
from nigra.lipids.evaluation.batch_io import RunArrays
from nigra.lipids.inputs.dataset import LipidDataset
from nigra.lipids.inputs.preprocessing import OutcomeDataset
from nigra.lipids.selection.selector import (
    MIN_VOTES_TO_REPORT,
    LipidSelector,
    SelectionMethod,
    SelectionSettings,
)
from nigra.stats.model_selection import split_group_holdout

TEST_FRACTION = 0.2
MODEL_NAMES = [
    "nested",
    "mean_only",
    "covariates_only",
    "paper_protocol",
    "nested_without_age",
    "paper_without_age",
]


def run_splits(
    dataset: LipidDataset,
    paper_importances: pd.DataFrame,
    settings: SelectionSettings,
    split_indices: Sequence[int],
) -> dict[str, RunArrays]:
    """Return the stacked results of `run_split` for `split_indices`, by outcome of `dataset`.

    `paper_importances` is from `select_on_all_samples`, with the same `settings`.
    """
    age_columns, results = dataset.find_age_variables(), {}
    for name in dataset.outcome_names.tolist():
        samples, method = dataset.select_outcome(name), settings.get_method(name)
        is_outcome = paper_importances["outcome"] == name
        paper_columns = paper_importances.loc[is_outcome, "variable"].to_numpy(int)
        results[name] = stack_runs(
            run_split(samples, method, paper_columns, age_columns, settings.seed, index)
            for index in track_progress(split_indices, len(split_indices), f"splits for {name}")
        )
    return results


def draw_split(
    dataset: OutcomeDataset, method: SelectionMethod, seed: int, split_index: int
) -> tuple[LipidSelector, BoolArray]:
    """Split `dataset` by participant, at random from `seed` and `split_index`.

    Returns a selector with `method` on the training samples, and the mask of the test samples.
    """
    rng = np.random.default_rng([seed, split_index])
    is_test = split_group_holdout(dataset.groups, TEST_FRACTION, rng)
    training = dataset.select_samples(~is_test)
    return LipidSelector(training, method, int(rng.integers(2**62))), is_test


def run_split(
    dataset: OutcomeDataset,
    method: SelectionMethod,
    paper_columns: IntArray,
    age_columns: IntArray,
    seed: int,
    split_index: int,
) -> RunArrays:
    """Fit each of `MODEL_NAMES` on one split's training samples, and predict its test samples.

    Parameters
    ----------
    dataset, method, seed, split_index : as in `draw_split`.
    paper_columns : the variables that were selected on all samples.
    age_columns : the variables that the models "without_age" omit.

    Returns
    -------
    `predictions` (n_models, n_samples) and the shareable forest's `shareable_predictions`
    (n_samples,), both NaN for training samples; `is_reported` and `stepwise_score` for each class;
    and `is_selected` for each variable.
    """
    selector, is_test = draw_split(dataset, method, seed, split_index)
    test_samples = dataset.select_samples(is_test)
    nested_columns, fit = selector.selected_columns, selector.selected_fit
    by_model = {
        "nested": selector.predict(nested_columns, test_samples, fit.forest if fit else None),
        "mean_only": selector.predict(nested_columns[:0], test_samples),
        "covariates_only": selector.predict(selector.covariate_columns, test_samples),
        "paper_protocol": selector.predict(paper_columns, test_samples),
    }
    for name, full_name, columns in [
        ("nested_without_age", "nested", nested_columns),
        ("paper_without_age", "paper_protocol", paper_columns),
    ]:
        is_age = np.isin(columns, age_columns)
        by_model[name] = by_model[full_name]
        if is_age.any():
            by_model[name] = selector.predict(columns[~is_age], test_samples)
    predictions = np.full((len(MODEL_NAMES), len(is_test)), np.nan)
    predictions[:, is_test] = [by_model[name] for name in MODEL_NAMES]
    shareable = np.full(len(is_test), np.nan)
    shareable[is_test] = selector.predict(nested_columns, test_samples, selector.shareable_forest)
    return {
        "predictions": predictions,
        "shareable_predictions": shareable,
        "is_reported": selector.voter.count_votes() >= MIN_VOTES_TO_REPORT,
        "stepwise_score": selector.voter.stepwise_score,
        "is_selected": selector.selection_mask,
    }


def stack_runs(results: Iterable[RunArrays]) -> RunArrays:
    """Stack the arrays of several runs' `results`, with the run as the first axis."""
    runs = list(results)
    return {name: np.array([run[name] for run in runs]) for name in runs[0]}
