"""A cohort's item values at each visit, independent of their source format."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.core.timepoints import BASELINE_MONTHS
from nigra.tables.visits.item_names import STATES, match_item_names

# The released name of the cohort of a custom table.
CUSTOM_COHORT = "own"
_METADATA_COLUMNS = ["participant", "group", "month", "years", "state"]
_ITEM_PREFIX = "item:"
_MAX_VISIT_SPAN_MONTHS = 1


@dataclass(frozen=True)
class Visits:
    """Item values by visit, sorted by participant and time.

    Attributes
    ----------
    cohort : ppmi, pdbp, or own for a custom table.
    metadata : one row per visit, with participant, group, month (scheduled), years (actual time
        since baseline) and state (medication state of the motor exam).
    values : the same rows, with one column per item and NaN where missing.
    """

    cohort: str
    metadata: pd.DataFrame
    values: pd.DataFrame

    @property
    def groups(self) -> pd.Series:
        """Each participant's diagnostic group, in row order."""
        return self.metadata.drop_duplicates("participant").set_index("participant")["group"]

    def select_rows(self, row_mask: pd.Series) -> Visits:
        """Return the visits for which `row_mask` is true."""
        metadata, values = (
            part[row_mask].reset_index(drop=True) for part in (self.metadata, self.values)
        )
        return replace(self, metadata=metadata, values=values)

    def select_items(self, items: list[str]) -> Visits:
        """Return the columns `items`, in any spelling, and the visits that have any."""
        matches = match_item_names(items, self.values.columns)
        values = self.values[list(matches.values())].set_axis(list(matches), axis="columns")
        values = values.reindex(columns=items)
        return replace(self, values=values).select_rows(values.notna().any(axis="columns"))

    def save(self, path: Path | str) -> None:
        """Write the visits to the parquet file `path`."""
        table = pd.concat([self.metadata, self.values.add_prefix(_ITEM_PREFIX)], axis="columns")
        table.attrs = {"cohort": self.cohort}
        table.to_parquet(path, index=False)

    @staticmethod
    def load(path: Path | str) -> Visits:
        """Read the file that `save` wrote to `path`."""
        table = pd.read_parquet(path)
        cohort, table.attrs = table.attrs["cohort"], {}
        values = table.drop(columns=_METADATA_COLUMNS).rename(
            columns=lambda name: name.removeprefix(_ITEM_PREFIX)
        )
        return Visits(cohort, table[_METADATA_COLUMNS], values)


def merge_visits(cohort: str, metadata: pd.DataFrame, values: pd.DataFrame) -> Visits:
    """Sort rows by participant and time, and merge the rows of each visit.

    Screening is merged into baseline. Identifiers sort by length first, so 9 precedes 10. `cohort`,
    `metadata` and `values` are as in `Visits`, in any row order.
    """
    metadata = metadata.assign(
        length=metadata["participant"].str.len(), gap=metadata["month"].abs()
    )
    metadata = metadata[values.notna().any(axis="columns")].copy()
    metadata.loc[metadata["month"].between(*BASELINE_MONTHS), ["month", "years"]] = 0.0
    metadata = metadata.sort_values(["length", "participant", "month", "gap", "years"])
    values = values.loc[metadata.index]
    visit_numbers = _number_visits(metadata, values.notna().to_numpy())
    merged = metadata[_METADATA_COLUMNS].groupby(visit_numbers).first().astype({"state": "str"})
    values = values.groupby(visit_numbers).first()
    return Visits(cohort, merged, values.astype(float).rename_axis(columns=None))


def _number_visits(metadata: pd.DataFrame, is_answered: BoolArray) -> IntArray:
    """Return the visit number of each sorted row. `is_answered` is rows x items.

    Rows within a month are one visit, until an item is measured again on a later day.
    """
    participant_ids, months = metadata["participant"].tolist(), metadata["month"].tolist()
    starts_visit, start = np.zeros(len(metadata), bool), 0
    for row in range(len(metadata)):
        if (
            row == 0
            or participant_ids[row] != participant_ids[start]
            or months[row] - months[start] >= _MAX_VISIT_SPAN_MONTHS
            or (months[row] > months[row - 1] and (is_answered[start:row] & is_answered[row]).any())
        ):
            starts_visit[row], start = True, row
    return starts_visit.cumsum() - 1


def rank_exam_states(counts: np.ndarray) -> np.ndarray:
    """Rank each visit's motor exams by preference, where 0 is the most preferred.

    `counts` has the number of answered items, of shape (n_visits, len(STATES)), as does the result.
    An exam with at most half as many answers as the most complete one ranks after the others.
    """
    is_partial = 2 * counts <= counts.max(axis=1, keepdims=True, initial=0)
    return np.arange(len(STATES)) + np.where(is_partial, len(STATES), 0)


def interpolate_visits(
    values: FloatArray, times: FloatArray, participant_codes: np.ndarray
) -> FloatArray:
    """Impute missing values by linear interpolation within each participant.

    Parameters
    ----------
    values : array of shape (n_visits, n_items), sorted by participant and time.
    times : array of shape (n_visits,), in any unit.
    participant_codes : array of shape (n_visits,) that identifies each row's participant.

    Returns
    -------
    A copy of `values`. Leading and trailing NaNs take the nearest value, and an item that a
    participant never answered stays NaN.
    """
    last_row = len(values) - 1
    rows, is_answered = np.arange(len(values), dtype=np.int32)[:, None], np.isfinite(values)
    previous_rows = np.maximum.accumulate(np.where(is_answered, rows, 0))
    next_rows = np.minimum.accumulate(np.where(is_answered, rows, last_row)[::-1])[::-1]
    row, column = np.nonzero(~is_answered)
    neighbors = np.array([previous_rows[row, column], next_rows[row, column]])
    previous_value, next_value = np.where(
        participant_codes[neighbors] == participant_codes[row], values[neighbors, column], np.nan
    )
    time_span = times[neighbors[1]] - times[neighbors[0]]
    linear_value = previous_value + (next_value - previous_value) * (
        times[row] - times[neighbors[0]]
    ) / np.where(time_span, time_span, 1)
    interpolated = values.copy()
    interpolated[row, column] = np.where(
        np.isnan(linear_value), np.fmax(previous_value, next_value), linear_value
    )
    return interpolated
