"""The participants, visits and events of a prognosis, built from the feature tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from nigra.core.exclusions import ExclusionLog
from nigra.tables.columns.vocabulary import get_score_names, identify_group, normalize_label

SCORE_NAMES = get_score_names()
PARTICIPANT_COLUMNS = ["group", "sex", "age", "site", "education", "duration"]
_VISIT_KEYS = ["participant", "month"]


@dataclass(frozen=True)
class PrognosisCohort:
    """The longitudinal data of the analyzed groups.

    Attributes
    ----------
    participants : `PARTICIPANT_COLUMNS` at baseline, indexed by participant in sorted order.
    visits : one column for each score and item, NaN where it was not measured. The index is
        (participant, month), unique and sorted.
    events : one row for each participant and assessed event, as described in `events.py`.
    """

    participants: pd.DataFrame
    visits: pd.DataFrame
    events: pd.DataFrame

    def select_participants(self, participants: pd.Index) -> PrognosisCohort:
        """Return the rows of `participants`, in the cohort's order."""
        return PrognosisCohort(
            self.participants[self.participants.index.isin(participants)],
            self.visits[self.visits.index.isin(participants, level="participant")],
            self.events[self.events["participant"].isin(participants)],
        )

    def get_visit_months(self) -> pd.DataFrame:
        """Return the `first` and `last` visit month of each participant, NaN without a visit."""
        months = self.visits.index.to_frame(index=False).groupby("participant")["month"]
        return months.agg(["first", "last"]).reindex(self.participants.index)

    def write_files(
        self, participants_path: Path | str, visits_path: Path | str, events_path: Path | str
    ) -> None:
        """Write the three tables as parquet files."""
        self.participants.to_parquet(participants_path)
        self.visits.to_parquet(visits_path)
        self.events.to_parquet(events_path, index=False)

    @classmethod
    def read_files(
        cls, participants_path: Path | str, visits_path: Path | str, events_path: Path | str
    ) -> Self:
        """Return the cohort that `write_files` wrote to these paths."""
        paths = participants_path, visits_path, events_path
        # Copying joins the columns into one block, on which pandas is several times faster.
        return cls(*(pd.read_parquet(path).copy() for path in paths))


def select_groups(
    participants: pd.DataFrame, groups: Sequence[str], log: ExclusionLog
) -> pd.DataFrame:
    """Return the rows of the feature table `participants` in `groups`, indexed by participant.

    A cohort without any group is kept whole, as is every cohort if `groups` is empty. The excluded
    participants are recorded in `log`.
    """
    table = participants.set_index("participant").sort_index()
    is_ungrouped = table.groupby("cohort")["group"].transform("count") == 0
    log.add_step(table.index[:0], "in the cohort", len(table))
    names = [identify_group(group) or normalize_label(group) for group in groups]
    is_selected = table["group"].isin([*names, *groups]) | is_ungrouped | (not groups)
    log.add_step(table.index[~is_selected], "not in prognosis.groups", int(is_selected.sum()))
    return table.loc[is_selected, PARTICIPANT_COLUMNS]


def pivot_visits(scores: pd.DataFrame, items: pd.DataFrame, participants: pd.Index) -> pd.DataFrame:
    """Return `PrognosisCohort.visits` of `participants`, from the feature tables of one cohort.

    Values of one participant, month and column are averaged. An item in the ON state has the
    suffix _on, as the scores do. Rows without a month, and empty rows and columns, are omitted.
    """
    scores = scores[scores["participant"].isin(participants)]
    names = [name for name in SCORE_NAMES if name in scores]
    visits = scores.groupby(_VISIT_KEYS)[names].mean().astype(float)
    items = items[items["participant"].isin(participants)].dropna(subset=["month", "value"])
    if len(items):
        visits = visits.combine_first(_pivot_items(items))
    visits = visits.dropna(how="all").dropna(how="all", axis="columns")
    return visits.sort_index().sort_index(axis="columns").rename_axis(columns=None).copy()


def _pivot_items(items: pd.DataFrame) -> pd.DataFrame:
    """Pivot with integer codes, since `pivot_table` is several times slower on text keys."""
    by_visit = items.groupby(_VISIT_KEYS)
    index = by_visit.size().index
    item_codes, item_names = pd.factorize(items["item"])
    column_codes = 2 * item_codes + (items["state"] == "on").to_numpy(bool)
    columns = [f"{name}{suffix}" for name in item_names for suffix in ("", "_on")]
    cells = by_visit.ngroup().to_numpy() * len(columns) + column_codes
    cell_count = len(index) * len(columns)
    counts = np.bincount(cells, minlength=cell_count)
    means = np.bincount(cells, items["value"], cell_count) / np.where(counts, counts, np.nan)
    table = pd.DataFrame(means.reshape(len(index), -1), index, columns)
    table = table.dropna(how="all", axis="columns")
    # A table may have both an item X in the ON state and an item named X_on.
    return table.T.groupby(level=0).mean().T if table.columns.has_duplicates else table
