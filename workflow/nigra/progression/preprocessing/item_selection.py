"""The setting progression.items, which restricts training to some items or totals."""

import difflib
from collections.abc import Sequence
from dataclasses import replace

from nigra.exceptions import InputError
from nigra.progression.inputs.loader import ProgressionCohort
from nigra.tables.visits.item_names import match_item_names


def select_requested_items(
    cohort: ProgressionCohort, requested_items: Sequence[str] | None
) -> ProgressionCohort:
    """Return `cohort` with exactly `requested_items`, under those names; all of it for None.

    Raises InputError if the cohort has no value for one of them.
    """
    if not requested_items:
        return cohort
    available = list(cohort.visits.values.dropna(axis="columns", how="all"))
    matches = match_item_names(requested_items, available)
    if absent := [name for name in requested_items if name not in matches]:
        if duplicate := match_item_names(absent, matches):
            first, second = next(iter(duplicate.items()))
            raise InputError(
                f"Setting progression.items: {second} and {first} are the same item. Remove one."
            )
        close_matches = difflib.get_close_matches(absent[0], available, 3, 0)
        raise InputError(
            f"Setting progression.items: the cohort has no values for {', '.join(absent)}. Name "
            f"items, or totals such as updrs2, updrs3 and moca. The closest names to {absent[0]} "
            f"are {', '.join(close_matches)}."
        )
    note = f"Only the {len(matches)} items in progression.items are used, of {len(available)}."
    return replace(
        cohort,
        visits=cohort.visits.select_items(list(requested_items)),
        notes=[*cohort.notes, note],
        excluded_items={},
    )
