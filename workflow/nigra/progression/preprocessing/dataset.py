"""The longitudinal dataset (participants x months x items), and its alignment in time."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray
from nigra.progression.inputs.items import get_item_instruments
from nigra.progression.inputs.visits import Visits, interpolate_visits

MIN_PATIENTS = 30
MIN_ITEMS = 3


@dataclass(frozen=True)
class LongitudinalDataset:
    """Item values of patients and controls on a common grid of months.

    Attributes
    ----------
    participant_ids : strings of shape (n_participants,).
    is_patient : mask of shape (n_participants,); false for controls.
    months : months from baseline, of shape (n_months,).
    items : item names, of shape (n_items,).
    values : raw values of shape (n_participants, n_months, n_items), with NaN where missing.
    has_custom_items : whether the items come from a custom table, of unknown direction.
    """

    participant_ids: np.ndarray
    is_patient: BoolArray
    months: np.ndarray
    items: np.ndarray
    values: FloatArray
    has_custom_items: bool

    @cached_property
    def interpolated(self) -> FloatArray:
        """`values`, interpolated. This leaks later visits, so it is never a predictor's input."""
        return interpolate_months(self.values, self.months)

    def select_participants(self, indexer: np.ndarray) -> LongitudinalDataset:
        """Return the participants selected by `indexer`, a mask or an array of indices."""
        subset = replace(
            self,
            participant_ids=self.participant_ids[indexer],
            is_patient=self.is_patient[indexer],
            values=self.values[indexer],
        )
        # Interpolation is per participant, so the cached result can be indexed too.
        vars(subset)["interpolated"] = self.interpolated[indexer]
        return subset

    def save(self, path: Path | str) -> None:
        """Write the dataset to the npz file `path`."""
        np.savez(path, **asdict(self))

    @staticmethod
    def load(path: Path | str) -> LongitudinalDataset:
        """Read the file that `save` wrote to `path`."""
        with np.load(path) as stored:
            fields = {**stored, "has_custom_items": bool(stored["has_custom_items"])}
        return LongitudinalDataset(**fields)


def interpolate_months(values: FloatArray, months: Sequence[float] | np.ndarray) -> FloatArray:
    """Interpolate `values`, of shape (n_participants, n_months, n_items), linearly in `months`."""
    participant_count, month_count, item_count = values.shape
    times = np.tile(np.asarray(months, float), participant_count)
    participant_codes = np.arange(participant_count).repeat(month_count)
    rows = interpolate_visits(values.reshape(-1, item_count), times, participant_codes)
    return rows.reshape(values.shape)


def align_to_months(
    visits: Visits, months: Sequence[float] | np.ndarray, lenient: bool = False
) -> FloatArray:
    """Take each item at each month from the nearest visit that has it.

    Parameters
    ----------
    visits : the visits to align.
    months : increasing months from baseline. A visit counts for a month if it is less than halfway
        to the adjacent month. Baseline takes only visits at month 0.
    lenient : also use visits that are exactly halfway, and let baseline take later visits, so that
        every visit between two months counts.

    Returns
    -------
    An array of shape (n_participants, n_months, n_items), with NaN where missing.
    """
    participant_codes = pd.factorize(visits.metadata["participant"])[0]
    values = np.full((len(visits.groups), len(months), visits.values.shape[1]), np.nan)
    intervals = np.diff(months)
    for month_index, month in enumerate(months):
        offsets = (visits.metadata["month"] - month).to_numpy()
        before = intervals[max(month_index - 1, 0)] / 2
        after = intervals[min(month_index, len(intervals) - 1)] / 2
        is_in_window = (-before < offsets) & (offsets < after) if month_index else offsets == 0
        row_indices = np.flatnonzero(
            (-before <= offsets) & (offsets < after) if lenient else is_in_window
        )
        row_indices = row_indices[abs(offsets[row_indices]).argsort(kind="stable")]
        nearest = visits.values.iloc[row_indices].groupby(participant_codes[row_indices]).first()
        values[nearest.index, month_index] = nearest
    return values


def has_any_value(values: FloatArray) -> BoolArray:
    """Return whether `values` has any finite value along its last axis, the items."""
    return np.asarray(np.isfinite(values).any(axis=-1))


def is_visit_complete(
    visit_values: FloatArray, items: Sequence[str] | np.ndarray, has_custom_items: bool
) -> BoolArray:
    """Return which participants completed a visit.

    `visit_values` has shape (n_participants, len(items)). The criterion is half of the `items` if
    `has_custom_items`, and otherwise at least one item of every instrument.
    """
    is_answered = np.isfinite(visit_values)
    if has_custom_items:
        return np.asarray(is_answered.mean(axis=1) >= 0.5)
    instruments = np.array([get_item_instruments()[item] for item in items])
    return np.all(
        [is_answered[:, instruments == instrument].any(axis=1) for instrument in set(instruments)],
        axis=0,
    )
