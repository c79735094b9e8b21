"""Each lipid's selection frequency, with a max-statistic permutation test."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.lipids.evaluation.batch_io import RunArrays
from nigra.lipids.evaluation.permutations import compute_class_statistic, count_null_splits
from nigra.lipids.inputs.dataset import LipidDataset
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL

_MIN_CLASS_FREQUENCY = 0.5
_SPECIES_NULL_QUANTILE = 0.99


def compute_selection_frequencies(
    dataset: LipidDataset, splits: Mapping[str, RunArrays], permutations: Mapping[str, RunArrays]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Test the lipids of `dataset` for selection in `splits` more often than in `permutations`.

    Both are keyed by outcome. A class is compared with each permutation's maximum over all classes
    and outcomes, which holds the family-wise error rate at 5%. A species is tested only within a
    significant class.

    Returns a row for each outcome and lipid; and each outcome's thresholds and panel.
    """
    null_maxima = np.max([*map(_compute_class_statistic, permutations.values())], axis=(0, 2))
    class_count = len(dataset.class_names)
    lipid_count = class_count + len(dataset.class_indices)
    species = slice(class_count, lipid_count)
    critical_rank = int(SIGNIFICANCE_LEVEL * (1 + len(null_maxima)))
    tables, summary = [], {}
    for outcome, runs in splits.items():
        # The observed statistic uses the same splits as each permutation.
        null_split_count = count_null_splits(len(runs["is_reported"]))[0]
        statistic = _compute_class_statistic(runs)[:null_split_count].mean(axis=0)
        p_values = (1 + (null_maxima[:, None] >= statistic).sum(axis=0)) / (1 + len(null_maxima))
        class_frequencies = runs["is_reported"].mean(axis=0)
        species_frequencies = runs["is_selected"].mean(axis=0)[species]
        species_threshold = np.nanquantile(
            permutations[outcome]["is_selected"][:, species], _SPECIES_NULL_QUANTILE
        )
        is_panel_class = p_values <= SIGNIFICANCE_LEVEL
        is_panel_class &= class_frequencies >= _MIN_CLASS_FREQUENCY
        is_panel_species = is_panel_class[dataset.class_indices]
        is_panel_species &= species_frequencies > species_threshold
        table = dataset.describe_variables().iloc[:lipid_count]
        table = table.assign(
            outcome=outcome,
            frequency=np.r_[class_frequencies, species_frequencies],
            p=np.r_[p_values, np.full(len(species_frequencies), np.nan)],
            above_chance=np.r_[is_panel_class, is_panel_species],
        )
        tables.append(table)
        panel = table[table["above_chance"]].sort_values(
            "frequency", ascending=False, kind="stable"
        )
        summary[outcome] = {
            "class_threshold": min(1, np.sort(null_maxima)[-critical_rank]),
            "species_threshold": species_threshold,
            "classes": panel.loc[panel["kind"] == "class", "name"].tolist(),
            "species": panel.loc[panel["kind"] == "species", "name"].tolist(),
            "empty_selections": (~runs["is_selected"][:, :lipid_count].any(axis=1)).mean(),
        }
    return pd.concat(tables, ignore_index=True), summary


def _compute_class_statistic(runs: RunArrays) -> FloatArray:
    return compute_class_statistic(runs["is_reported"], runs["stepwise_score"])
