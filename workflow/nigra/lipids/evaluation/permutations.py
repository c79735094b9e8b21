"""The null distribution of the selection frequencies, with lipids permuted among participants.

Each permutation is seeded by its index, so results do not depend on the batches.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nigra.array_types import FloatArray, IntArray
from nigra.core.progress import track_progress
from nigra.lipids.evaluation.batch_io import RunArrays
from nigra.lipids.evaluation.cross_validation import draw_split, stack_runs
from nigra.lipids.inputs.dataset import LipidDataset
from nigra.lipids.inputs.preprocessing import OutcomeDataset
from nigra.lipids.selection.selector import (
    MIN_VOTES_TO_REPORT,
    ClassVoter,
    SelectionMethod,
    SelectionSettings,
)

PERMUTATION_COUNT = 39
# Selecting species costs far more than selecting classes, so fewer permutations do it.
SPECIES_PERMUTATION_COUNT = 10
# Far below one split's contribution to a frequency, so the stepwise p-value only breaks ties.
_TIE_BREAK_WEIGHT = 1e-7
# In the order of their cost. Those at the start are evaluated in every split.
_EAGER_METHODS, _LAZY_METHODS = ["univariate", "stepwise"], ["lasso", "forest"]


def run_permutations(
    dataset: LipidDataset,
    settings: SelectionSettings,
    permutation_indices: Sequence[int],
    split_count: int,
) -> dict[str, RunArrays]:
    """Return the results of the permutations `permutation_indices`, stacked, by outcome.

    `dataset`, `settings` and `split_count` are those of the unpermuted analysis. The results are
    means over the splits of those of `run_split`. `is_reported` is as in
    `compute_report_frequencies`. `is_selected` is NaN if a permutation does not select species.
    """
    datasets = {name: dataset.select_outcome(name) for name in dataset.outcome_names.tolist()}
    results: dict[str, list[RunArrays]] = {name: [] for name in datasets}
    for index in track_progress(permutation_indices, len(permutation_indices), "permutations"):
        voters = []
        for name, samples in datasets.items():
            outcome_voters, is_selected = _select_permuted(
                samples, settings.get_method(name), settings.seed, index, split_count
            )
            voters.append(outcome_voters)
            results[name].append({"is_selected": is_selected})
        frequencies, scores = compute_report_frequencies(voters)
        for runs, frequency, score in zip(results.values(), frequencies, scores, strict=True):
            runs[-1] |= {"is_reported": frequency, "stepwise_score": score}
    return {name: stack_runs(runs) for name, runs in results.items()}


def count_null_splits(split_count: int) -> tuple[int, int]:
    """Return how many of the `split_count` splits a permutation runs for classes and species."""
    class_split_count = min(split_count, max(10, split_count // 4))
    return class_split_count, min(class_split_count, max(4, split_count // 16))


def compute_class_statistic(frequency: FloatArray, stepwise_score: FloatArray) -> FloatArray:
    """Return the test statistic of classes: `frequency`, with ties broken by `stepwise_score`."""
    return frequency + _TIE_BREAK_WEIGHT * stepwise_score


def compute_report_frequencies(
    voters: Sequence[Sequence[ClassVoter]],
) -> tuple[FloatArray, FloatArray]:
    """Find the class and outcome with the highest `compute_class_statistic`, by branch and bound.

    The permutation test needs only that maximum. So the lasso and the forest are fitted only in
    splits where they can change the frequency of the class with the highest upper bound.

    Parameters
    ----------
    voters : for each outcome, one for each split.

    Returns
    -------
    The fraction of splits that report each class, and its mean stepwise score, both of shape
    (n_outcomes, n_classes). The fraction is exact at the maximum, and elsewhere a lower bound.
    """
    scores = np.array([[voter.stepwise_score for voter in row] for row in voters]).mean(axis=1)
    votes = np.array([[voter.count_votes(_EAGER_METHODS) for voter in row] for row in voters])
    pending_counts = np.full(votes.shape[:2], len(_LAZY_METHODS))
    while True:
        is_reported = votes >= MIN_VOTES_TO_REPORT
        is_possible = votes + pending_counts[..., None] >= MIN_VOTES_TO_REPORT
        upper_bounds = compute_class_statistic(is_possible.mean(axis=1), scores)
        outcome, class_index = divmod(int(upper_bounds.argmax()), upper_bounds.shape[1])
        is_undecided = (is_possible & ~is_reported)[outcome, :, class_index]
        if not is_undecided.any():
            return is_reported.mean(axis=1), scores
        split = int((is_undecided * pending_counts[outcome]).argmax())
        method = _LAZY_METHODS[-pending_counts[outcome, split]]
        votes[outcome, split] += voters[outcome][split].count_votes([method])
        pending_counts[outcome, split] -= 1


def permute_participants(groups: IntArray, rng: np.random.Generator) -> IntArray:
    """Return row indices that exchange the samples of participants with equal sample counts.

    `groups` is the index of each sample's participant, and `rng` draws the permutation.
    """
    sample_counts, sort_keys = np.bincount(groups)[groups], rng.random(groups.max() + 1)[groups]
    rows = np.empty(len(groups), np.int64)
    rows[np.lexsort((groups, sample_counts))] = np.lexsort((sort_keys, sample_counts))
    return rows


def _select_permuted(
    dataset: OutcomeDataset,
    method: SelectionMethod,
    seed: int,
    permutation_index: int,
    split_count: int,
) -> tuple[list[ClassVoter], FloatArray]:
    """Return each split's voter, and the selection frequency of each variable."""
    rng = np.random.default_rng([seed, permutation_index, 1])
    permuted = replace(dataset, species=dataset.species[permute_participants(dataset.groups, rng)])
    class_split_count, species_split_count = count_null_splits(split_count)
    voters, selection_masks = [], []
    for split_index in range(class_split_count):
        selector, _ = draw_split(permuted, method, seed, split_index)
        voters.append(selector.voter)
        if permutation_index < SPECIES_PERMUTATION_COUNT and split_index < species_split_count:
            selection_masks.append(selector.selection_mask)
    if not selection_masks:
        return voters, np.full(selector.variables.shape[1], np.nan)
    return voters, np.mean(selection_masks, axis=0)
