"""The visits of a custom cohort: from its table, or from its rows of the feature tables."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from nigra.progression.inputs.visits import CUSTOM_COHORT, Visits, merge_visits, rank_exam_states
from nigra.tables.columns.diagnostic_group import describe_groups, find_group_columns, merge_groups
from nigra.tables.columns.vocabulary import PATIENT, get_score_names
from nigra.tables.parsing.identifiers import match_identifier_case
from nigra.tables.table import Table
from nigra.tables.visits.item_names import ON_SUFFIX, STATES

# The total of Part III stands for this many items.
_MOTOR_ITEM_COUNT = 33
_VISIT_KEY = ["participant", "visit"]


def build_custom_visits(
    visits: pd.DataFrame, values: pd.DataFrame, score_names: Collection[str], groups: pd.Series
) -> Visits:
    """Take each item from its preferred medication state, and merge the visits.

    `visits`, `values` and `score_names` are as in `VisitData`, and `groups` has each participant's
    diagnostic group. Visits without a month are skipped.
    """
    is_timed = visits["month"].notna().to_numpy()
    visits, values = (frame[is_timed].reset_index(drop=True) for frame in (visits, values))
    matrix, row_count = values.to_numpy(float), len(values)
    names = values.columns.get_level_values("item")
    state_indices = pd.Index(STATES).get_indexer(values.columns.get_level_values("state"))
    is_score = names.isin(score_names)
    counts = np.stack(
        [
            np.isfinite(matrix[:, (state_indices == index) & ~is_score]).sum(axis=1)
            for index in range(len(STATES))
        ],
        axis=1,
    )
    # The last column is the rank of a value without a state.
    stateless_ranks = np.full((row_count, 1), 2 * len(STATES))
    item_ranks = np.hstack([rank_exam_states(counts), stateless_ranks])
    score_ranks = np.broadcast_to(np.arange(len(STATES) + 1), item_ranks.shape)
    columns, rows = {}, np.arange(row_count)
    selected_counts = np.zeros((row_count, len(STATES) + 1))
    for name in sorted(names.unique(), key=str.casefold):
        positions = np.flatnonzero(names == name)
        ranks = (score_ranks if is_score[positions[0]] else item_ranks)[:, state_indices[positions]]
        best = positions[np.where(np.isnan(matrix[:, positions]), np.inf, ranks).argmin(axis=1)]
        columns[name] = matrix[rows, best]
        weight = _MOTOR_ITEM_COUNT if name == "updrs3" else 1
        selected_counts[rows, state_indices[best]] += weight * np.isfinite(columns[name])
    # A visit's state is that of most of its values, and unknown only if none has another.
    selected_counts[:, STATES.index("unknown")] = selected_counts[:, STATES.index("unknown")].clip(
        max=0.5
    )
    selected_counts = selected_counts[:, :-1]
    states = pd.Series(np.array(STATES)[selected_counts.argmax(axis=1)], dtype="str")
    metadata = visits[["participant", "month"]].assign(
        group=visits["participant"].map(groups).astype("str"),
        years=visits["month"] / 12,
        state=states.where(selected_counts.any(axis=1)),
    )
    return merge_visits(CUSTOM_COHORT, metadata, pd.DataFrame(columns, metadata.index))


def pivot_feature_tables(items: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """Return the `values` of `VisitData` for the rows of `scores`, from a custom cohort's tables.

    The participant-level rows of `items`, which have no month, are skipped.
    """
    items = items[items["month"].notna()]
    visit_keys, item_keys = (
        pd.MultiIndex.from_frame(table[_VISIT_KEY].fillna("")) for table in (scores, items)
    )
    by_column = items.groupby([items["item"], items["state"].fillna("")])
    matrix = np.full((len(scores), by_column.ngroups), np.nan)
    matrix[visit_keys.get_indexer(item_keys), by_column.ngroup()] = items["value"]
    columns = dict(zip(by_column.size().index, matrix.T, strict=True))
    names = [name for name in get_score_names() if name in scores and scores[name].notna().any()]
    for name in names:
        # The scores table does not tell an OFF exam from one of unknown state.
        state = "on" if name.endswith(ON_SUFFIX) else "off" if name + ON_SUFFIX in names else ""
        columns[name.removesuffix(ON_SUFFIX), state] = scores[name].to_numpy()
    index = pd.MultiIndex.from_tuples(list(columns), names=["item", "state"])
    matrix = np.array(list(columns.values())).reshape(len(columns), len(scores)).T
    return pd.DataFrame(matrix, scores.index, index)


def read_groups(
    table: Table, declared_groups: pd.Series | None
) -> tuple[pd.Series, list[str], str]:
    """Read each participant's diagnostic group from `table`.

    `declared_groups` has the groups of data.participants, or is None. Returns the groups by
    participant, notes for the user, and the header of the group column ("" if there is none).
    """
    identifiers = table.read_identifiers()
    participant_ids = pd.Index(identifiers.dropna().unique(), name="participant").sort_values()
    groups, all_declared_groups = pd.Series(None, participant_ids, "str"), None
    if declared_groups is not None:
        groups = (
            match_identifier_case(participant_ids.to_series(), declared_groups.index)
            .map(declared_groups)
            .astype("str")
        )
        all_declared_groups = pd.concat([declared_groups.dropna(), groups])
    for column in find_group_columns([table], all_declared_groups):
        notes = [] if column.name == table.find_column("group") else [describe_groups(column)]
        if declared_groups is not None:
            # Its other participants show whether data.participants has groups at all.
            groups = groups.combine_first(declared_groups)
        return merge_groups(column, identifiers, groups)[participant_ids], notes, column.name
    if declared_groups is not None:
        return groups, [], ""
    return groups.fillna(PATIENT), [describe_groups(None)], ""
