"""Which participants changed cluster between two runs, once the clusters' labels are matched."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score


@dataclass(frozen=True)
class GroupComparison:
    """The result of `compare_groups`.

    Attributes
    ----------
    counts : the shared participants, by their label in the first run (rows) and in the second.
    matches : by label of the second run, that of the first. A surplus cluster has no entry.
    participants : by participant of either run, the labels `first` and `second`, and the `status`:
        same, changed, first_only or second_only.
    ari : the adjusted Rand index of the shared participants; NaN if there are none.
    """

    counts: pd.DataFrame
    matches: dict[str, str]
    participants: pd.DataFrame
    ari: float


def compare_groups(first: pd.Series, second: pd.Series) -> GroupComparison:
    """Compare the text labels `first` and `second`, which are indexed by participant.

    Labels are matched one to one so that the fewest participants change; ties keep equal labels.
    """
    participants = pd.concat({"first": first, "second": second}, axis=1).sort_index()
    shared = participants.dropna()
    counts = pd.crosstab(shared["first"], shared["second"])
    is_same_label = np.equal.outer(counts.index.to_numpy(), counts.columns.to_numpy())
    weights = counts.to_numpy() * (len(counts) + 1) + is_same_label
    rows, columns = linear_sum_assignment(weights.astype(float), maximize=True)
    matches = dict(zip(counts.columns[columns], counts.index[rows], strict=True))
    participants["status"] = np.select(
        [
            participants["second"].isna(),
            participants["first"].isna(),
            participants["second"].map(matches).astype("str") == participants["first"],
        ],
        ["first_only", "second_only", "same"],
        "changed",
    )
    ari = adjusted_rand_score(shared["first"], shared["second"]) if len(shared) else np.nan
    return GroupComparison(counts, matches, participants, ari)
