"""The 122 clinical items of Dadu et al., computed from a cohort's feature tables."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from nigra.core.timepoints import aggregate_baseline
from nigra.progression.inputs.visits import Visits, merge_visits, rank_exam_states
from nigra.resources import load_yaml
from nigra.tables.visits.item_names import STATES, match_item_names

_VISIT_KEY = ["participant", "visit"]
_YEAR = pd.Timedelta(days=365.25)
# A date this far from the scheduled month is more likely a typing error than a late visit.
_MAX_SCHEDULE_DEVIATION_YEARS = 1


@cache
def get_item_instruments() -> dict[str, str]:
    """Return the instrument of each of the paper's items, in the paper's order."""
    return {
        item: name
        for name, entry in _load_instruments().items()
        for item in [
            *entry.get("items", "").split(),
            *entry.get("sums", []),
            *entry.get("scores", []),
        ]
    }


@cache
def is_better_when_higher(item: str) -> bool:
    """Return whether `item` names one of the paper's cognitive tests, in any spelling."""
    cognitive_instruments = load_yaml("progression_items.yaml")["higher_is_better"]
    names = [
        name
        for name, instrument in get_item_instruments().items()
        if instrument in cognitive_instruments
    ]
    return bool(match_item_names([item], names))


def build_cohort_visits(
    features: Mapping[str, pd.DataFrame], cohort: str, requested_items: Sequence[str] = ()
) -> Visits:
    """Build the visits of the cohort named `cohort` (ppmi or pdbp).

    `features` has that cohort's feature tables `participants`, `items` and `scores`. Those of
    `requested_items` that are scores, such as updrs3, are added to the paper's items.
    """
    scores = features["scores"].dropna(subset="month").reset_index(drop=True)
    responses, state = _pivot_responses(features["items"], scores)
    values: dict[str, pd.Series] = {}
    for entry in _load_instruments().values():
        values |= {item: responses[item] for item in entry.get("items", "").split()}
        values |= {item: scores[score] for item, score in entry.get("scores", {}).items()}
        for item, formulas in entry.get("sums", {}).items():
            parts = (
                responses[formula.split()].clip(upper=entry.get("highest")) for formula in formulas
            )
            sums = pd.concat([part.sum(axis=1, skipna=False) for part in parts], axis=1)
            values[item] = sums.bfill(axis=1).iloc[:, 0]
    groups = features["participants"].set_index("participant")["group"]
    baseline_dates = aggregate_baseline(scores[[*_VISIT_KEY, "date"]], "BL")["date"].reindex(
        scores["participant"]
    )
    scheduled_years, actual_years = (
        scores["month"] / 12,
        (scores["date"] - baseline_dates.to_numpy()) / _YEAR,
    )
    metadata = scores[["participant", "month"]].assign(
        group=scores["participant"].map(groups),
        years=actual_years.where(
            (actual_years - scheduled_years).abs() < _MAX_SCHEDULE_DEVIATION_YEARS, scheduled_years
        ),
        state=state,
    )
    table = pd.DataFrame(values)[list(get_item_instruments())].dropna(axis="columns", how="all")
    matches = match_item_names(requested_items, table.columns)
    totals = match_item_names(
        [name for name in requested_items if name not in matches],
        scores.select_dtypes("number").columns.difference(["month", *table.columns]),
    )
    return merge_visits(cohort, metadata, table.join(scores[list(totals.values())]))


def _load_instruments() -> dict[str, Any]:
    return load_yaml("progression_items.yaml")["instruments"]


def _pivot_responses(items: pd.DataFrame, visits: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Return the required items (visits x items) from one exam per visit, and that exam's state."""
    item_lists = [
        names
        for entry in _load_instruments().values()
        for names in [entry.get("items", ""), *chain(*entry.get("sums", {}).values())]
    ]
    required_items = pd.Index(" ".join(item_lists).split()).unique()
    row_indices = pd.MultiIndex.from_frame(visits[_VISIT_KEY]).get_indexer(
        pd.MultiIndex.from_frame(items[_VISIT_KEY])
    )
    column_indices, state_indices = (
        required_items.get_indexer(items["item"]),
        pd.Index(STATES).get_indexer(items["state"]),
    )
    is_used = (row_indices >= 0) & (column_indices >= 0)
    counts = np.zeros((len(visits), len(STATES)), int)
    np.add.at(
        counts,
        (
            row_indices[is_used & (state_indices >= 0)],
            state_indices[is_used & (state_indices >= 0)],
        ),
        1,
    )
    preferred_states = rank_exam_states(counts).argmin(axis=1)
    is_used &= (state_indices < 0) | (
        state_indices == preferred_states[row_indices] if len(visits) else False
    )
    values = np.full((len(visits), len(required_items)), np.nan)
    values[row_indices[is_used], column_indices[is_used]] = items["value"].to_numpy()[is_used]
    states = pd.Series(np.array(STATES)[preferred_states], dtype="str").where(counts.any(axis=1))
    return pd.DataFrame(values, columns=required_items), states
