"""Validate a cohort's item responses, and build the items and scores tables from them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.instruments import InstrumentItem
from nigra.cohorts.scores import ItemGetter, compute_visit_scores
from nigra.tables.source import Source

VISIT_KEY = ["participant", "visit"]
MOTOR_EXAM_FORM = "updrs3"
_MEDICATION_STATES = ["off", "untreated", "on", "unknown"]


def mask_invalid_responses(
    values: NDArray[np.float64],
    item: InstrumentItem,
    participant_ids: pd.Series,
    source: Source,
    column: str,
    import_log: ImportLog,
) -> NDArray[np.float64]:
    """Replace missing-value codes and out-of-range values with NaN.

    Parameters
    ----------
    values : array of shape (n_rows,), the responses to `item`.
    item : defines the valid range and codes.
    participant_ids : the participant of each row, indexed by row number.
    source, column : the file and column of `values`.
    import_log : records the out-of-range values.

    Returns
    -------
    A copy of `values`.
    """
    out_of_range = np.flatnonzero((values < item.minimum) | (values > item.maximum))
    out_of_range = out_of_range[~np.isin(values[out_of_range], item.extra_codes)]
    if len(invalid_indices := out_of_range[~np.isin(values[out_of_range], item.missing_codes)]):
        import_log.record_excluded_rows(
            source, participant_ids.iloc[invalid_indices], "value outside the item's range", column
        )
    values = values.copy()
    values[out_of_range] = np.nan
    return values


def drop_duplicate_visits(
    rows: pd.DataFrame,
    key: Sequence[str],
    source: Source,
    import_log: ImportLog,
    read_edit_times: Callable[[], pd.Series | None] = lambda: None,
) -> pd.DataFrame:
    """Keep one row per `key`: the most complete, then latest, last edited and last listed.

    Parameters
    ----------
    rows : has the columns of `key` and `date`, indexed by row number.
    key : the columns that identify a visit.
    source : the file of `rows`.
    import_log : records the dropped rows.
    read_edit_times : returns each row's time of last editing; called only if there are duplicates.

    Returns
    -------
    `rows` without the duplicates.
    """
    duplicates = rows[rows.duplicated(list(key), keep=False)]
    if duplicates.empty:
        return rows
    order = duplicates[[*key, "date"]].assign(
        filled=duplicates.notna().sum(axis="columns"), edited=read_edit_times()
    )
    order = order.sort_values(["filled", "date", "edited", "row"], na_position="first")
    dropped_ids = order.loc[order.duplicated(list(key), keep="last"), "participant"].sort_index()
    import_log.record_excluded_rows(
        source, dropped_ids, "duplicate of another row for the same visit"
    )
    return rows.drop(index=dropped_ids.index)


class _ResponseBlock(NamedTuple):
    """One form's responses (for Part III, in one state), of shape (n_rows, n_items)."""

    state: str | None
    item_names: list[str]
    visit_indices: NDArray[np.intp]
    values: NDArray[np.float64]


class ItemResponses:
    """The item responses of all forms, aligned to one list of visits.

    A full PPMI download has ten million responses, so they are held as one array per form.

    Parameters
    ----------
    forms : by form name, rows with participant, visit, date, the items and, for Part III, state.
    visits : one row per visit, with participant, visit and month.
    """

    def __init__(self, forms: Mapping[str, pd.DataFrame], visits: pd.DataFrame) -> None:
        self._visits = visits
        visit_keys = _build_visit_keys(visits)
        self._blocks = []
        for name, form in forms.items():
            for state, rows in form.groupby("state") if name == MOTOR_EXAM_FORM else [(None, form)]:
                items = rows.drop(columns=[*VISIT_KEY, "date", "state"], errors="ignore")
                visit_indices = np.asarray(pc.index_in(_build_visit_keys(rows), visit_keys))
                order = visit_indices.argsort()
                self._blocks.append(
                    _ResponseBlock(
                        state, list(items), visit_indices[order], items.to_numpy(float)[order]
                    )
                )

    def get_treatment_status(self) -> pd.Series:
        """Return whether each visit's exam was on treatment; NA where there was no exam."""
        is_treated = sum(self._count_responses(state) for state in ("off", "on", "unknown")) > 0
        has_exam = is_treated | (self._count_responses("untreated") > 0)
        return pd.Series(is_treated, self._visits.index, "boolean").where(has_exam)

    def compute_scores(self, education: pd.Series) -> pd.DataFrame:
        """Return the visits with their scores; `education` is in years, by participant.

        The items of an OFF and an untreated exam are never mixed: the more complete exam is used.
        """
        off, untreated = self._build_item_getter("off"), self._build_item_getter("untreated")
        prefers_untreated = self._count_responses("untreated") > self._count_responses("off")
        scores = compute_visit_scores(
            self._build_item_getter(None),
            lambda name: np.where(prefers_untreated, untreated(name), off(name)),
            self._build_item_getter("on"),
            education.reindex(self._visits["participant"]).to_numpy(float),
        )
        return pd.concat([self._visits, scores], axis="columns")

    def get_item_values(self, name: str) -> NDArray[np.float64]:
        """Return the value at each visit of the item `name`, which is not in Part III."""
        return self._build_item_getter(None)(name)

    def build_items_table(self) -> pd.DataFrame:
        """Return the items table: one row per response, ordered by form."""
        items = pd.Index(
            [item_name for block in self._blocks for item_name in block.item_names], dtype="str"
        ).unique()
        participant_ids, visits = (pd.Categorical(self._visits[name]) for name in VISIT_KEY)
        by_visit = {
            "participant": participant_ids.codes,
            "visit": visits.codes,
            "month": self._visits["month"].to_numpy(),
        }
        masks = [~np.isnan(block.values) for block in self._blocks]
        ends = np.cumsum([0, *map(np.count_nonzero, masks)])
        dtypes = {name: column.dtype for name, column in by_visit.items()}
        dtypes |= {"item": np.int16, "value": float, "state": np.int8}
        columns = {name: np.empty(ends[-1], dtype) for name, dtype in dtypes.items()}
        for block, has_response, start, end in zip(
            self._blocks, masks, ends, ends[1:], strict=False
        ):
            counts = has_response.sum(axis=1)
            for name, column in by_visit.items():
                columns[name][start:end] = column[block.visit_indices].repeat(counts)
            codes = items.get_indexer(block.item_names).astype(np.int16)
            columns["item"][start:end] = np.broadcast_to(codes, has_response.shape)[has_response]
            columns["value"][start:end] = block.values[has_response]
            columns["state"][start:end] = (
                _MEDICATION_STATES.index(block.state) if block.state else -1
            )
        labels = {"participant": participant_ids.categories, "visit": visits.categories}
        for name, categories in (labels | {"item": items, "state": _MEDICATION_STATES}).items():
            columns[name] = pd.Categorical.from_codes(columns[name], categories, validate=False)
        return pd.DataFrame(columns, copy=False)

    def _build_item_getter(self, state: str | None) -> ItemGetter:
        blocks = {
            item_name: block
            for block in self._blocks
            if block.state == state
            for item_name in block.item_names
        }

        def get_values(name: str) -> NDArray[np.float64]:
            values = np.full(len(self._visits), np.nan)
            if block := blocks.get(name):
                values[block.visit_indices] = block.values[:, block.item_names.index(name)]
            return values

        return get_values

    def _count_responses(self, state: str) -> NDArray[np.int64]:
        counts = np.zeros(len(self._visits), int)
        for block in self._blocks:
            if block.state == state:
                counts[block.visit_indices] = np.isfinite(block.values).sum(axis=1)
        return counts


def _build_visit_keys(rows: pd.DataFrame) -> pa.Array:
    return pa.array(rows["participant"] + "\t" + rows["visit"])
