"""The event table, from the milestones and from the user's table prognosis.events.

It has one row for each participant and assessed event. `status` is OCCURRED, CENSORED or
COMPETING, and `month` is when that was first recorded. `last_free_month` is the last month at
which the event was known to be absent. It equals `month` for an exact time, and is NaN for an
event that was present at its first assessment. `first_assessed_month` is that assessment's month.
"""

import numpy as np
import pandas as pd

from nigra.exceptions import InputError
from nigra.stats.survival.incidence import CENSORED, COMPETING, OCCURRED
from nigra.tables.columns.unused import UnusedColumn, list_unused_columns
from nigra.tables.columns.vocabulary import normalize_label
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table

DEATH = "death"
SETTING = "prognosis.events"
EVENT_DTYPES = {
    "participant": "str",
    "event": "str",
    "status": "int64",
    "month": "float64",
    "last_free_month": "float64",
    "first_assessed_month": "float64",
}
# A later death follows a dropout. Counting it would extend the follow-up of only those who died.
_MAX_MONTHS_TO_DEATH = 18
# A century. A larger value is in days, or a code for missing.
_MAX_MONTH = 1200
_STATUS_LABELS = {"censored": "0", "occurred": "1", "competing": "2"}


def get_death_months(events: pd.DataFrame) -> pd.Series:
    """Return the month of each death in the table `events`, by participant."""
    is_death = (events["event"].str.lower() == DEATH) & (events["status"] == OCCURRED)
    return events[is_death].set_index("participant")["month"]


def convert_milestones(
    milestones: pd.DataFrame, custom_events: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return the event table of the feature table `milestones`, with death as competing event.

    The deaths are those of `milestones` and of the event table `custom_events`.
    """
    deaths = milestones[milestones["milestone"] == DEATH].set_index("participant")["first_month"]
    if custom_events is not None:
        deaths = get_death_months(custom_events).combine_first(deaths)
    death_months = deaths.reindex(milestones["participant"]).to_numpy(float)
    last_free, first = (
        milestones[name].to_numpy(float) for name in ("last_free_month", "first_month")
    )
    is_reached = np.isfinite(first)
    is_competing = ~is_reached & (death_months - last_free <= _MAX_MONTHS_TO_DEATH)
    events = pd.DataFrame(
        {
            "participant": milestones["participant"].to_numpy(),
            "event": milestones["milestone"].to_numpy(),
            "status": np.select([is_reached, is_competing], [OCCURRED, COMPETING], CENSORED),
            "month": np.select(
                [is_reached, is_competing], [first, np.fmax(death_months, last_free)], last_free
            ),
            "last_free_month": last_free,
            "first_assessed_month": milestones["first_assessed_month"].to_numpy(float),
        }
    )
    return events.dropna(subset="month").astype(EVENT_DTYPES)


def read_events(table: Table) -> tuple[pd.DataFrame, list[UnusedColumn]]:
    """Return the event table of the user's `table`, and its unused columns.

    The optional column last_free_month makes an event interval-censored. Raises InputError for a
    missing column or cell, an unknown status, a month before baseline or a repeated event.
    """
    headers = {
        name: next(filter(table.has_column, candidates), "")
        for name, candidates in {
            "event": ["event"],
            "month": [table.find_column("month"), "month"],
            "status": ["status"],
        }.items()
    }
    if missing := [name for name, header in headers.items() if not header]:
        raise InputError(
            f"{table.source} has no column {missing[0]}. {SETTING} needs participant, event, month "
            "(from baseline) and status (1 occurred, 0 censored, 2 competing event)."
        )
    events = pd.DataFrame(
        {
            "participant": table.read_identifiers(),
            "event": _unify_spellings(table.read_text(headers["event"])),
            "status": _read_status(table, headers["status"]),
            "month": table.read_numbers(headers["month"]),
            "last_free_month": table.read_numbers("last_free_month"),
            "first_assessed_month": 0.0,
        }
    )

    def reject_rows(is_invalid: pd.Series, header: str, problem: str) -> None:
        if is_invalid.any():
            raise table.build_cell_error(header, is_invalid.idxmax(), problem)

    for name, header in {"participant": table.key, **headers}.items():
        reject_rows(events[name].isna(), header, "is missing. Fill it in, or remove the row")
    reject_rows(
        events["month"] < 0,
        headers["month"],
        "is before baseline. Count months from the participant's first visit, and give the month "
        "0 to an event that was already present then",
    )
    reject_rows(
        events["month"] > _MAX_MONTH,
        headers["month"],
        f"is over {_MAX_MONTH} months. Convert days to months by dividing them by 30.44",
    )
    reject_rows(
        (events["last_free_month"] > events["month"]) | (events["last_free_month"] < 0),
        "last_free_month",
        "is not between 0 and the row's month. Correct it, or leave it empty",
    )
    keys = events[["participant", "event"]]
    if (is_repeated := keys.duplicated()).any():
        first_row = (keys == keys.loc[is_repeated.idxmax()]).all(axis="columns").idxmax()
        reject_rows(
            is_repeated,
            headers["event"],
            f"is a duplicate: row {first_row} has the same participant and event. Keep one row, "
            "with the first occurrence",
        )
    events["last_free_month"] = events["last_free_month"].fillna(events["month"])
    is_censored = events["status"] == CENSORED
    events.loc[is_censored, "last_free_month"] = events["month"]
    used_names = set(map(normalize_name, [*headers.values(), "last_free_month"]))
    used = [column for column in table.columns if normalize_name(column) in used_names]
    return events.astype(EVENT_DTYPES), list_unused_columns(table, SETTING, used)


def combine_events(milestone_events: pd.DataFrame, custom_events: pd.DataFrame) -> pd.DataFrame:
    """Return both event tables, sorted. A custom event replaces the milestone of its name."""
    names = {name.casefold() for name in custom_events["event"].unique()}
    is_replaced = milestone_events["event"].isin(names)
    events = pd.concat([milestone_events[~is_replaced], custom_events])
    return events.sort_values(["event", "participant"], ignore_index=True)


def build_empty_events() -> pd.DataFrame:
    """Return an event table without rows."""
    return pd.DataFrame(columns=list(EVENT_DTYPES)).astype(EVENT_DTYPES)


def _unify_spellings(names: pd.Series) -> pd.Series:
    """Give names that differ only in letter case or a final period their most common spelling."""
    spellings = names.value_counts().sort_index().sort_values(kind="stable").index
    preferred = {normalize_label(name): name for name in spellings}
    return names.map({name: preferred[normalize_label(name)] for name in spellings})


def _read_status(table: Table, header: str) -> pd.Series:
    labels = table.read_text(header).str.lower().replace(_STATUS_LABELS)
    status = pd.to_numeric(labels.str.replace(",", "."), errors="coerce")
    if (is_unknown := labels.notna() & ~status.isin([CENSORED, OCCURRED, COMPETING])).any():
        raise table.build_cell_error(
            header,
            is_unknown.idxmax(),
            "is not a status. Use 1 (occurred), 0 (censored) or 2 (competing event), or translate "
            "the column with data.codes",
        )
    return status
