"""PPMI's visit codes, and the month, date and age of each visit."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from nigra.cohorts.ppmi.download import PpmiDownload, require_columns
from nigra.cohorts.responses import VISIT_KEY, drop_duplicate_visits
from nigra.resources import load_yaml
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table

YEAR = pd.Timedelta(days=365.25)
VISIT_COLUMNS = ["EVENT_ID", "CLINICAL_EVENT"]


def normalize_visit_code(text: str) -> str:
    """Return the visit code for `text`, which early files spell out, as in "Visit 05"."""
    name = normalize_name(text)
    if match := re.fullmatch(r"(unscheduled)?visit(\d+)", name):
        return f"{'U' if match[1] else 'V'}{int(match[2]):02}"
    codes_by_name = load_yaml("ppmi/visits.yaml")["codes_by_name"]
    return next(
        (
            str(code)
            for full_name, code in codes_by_name.items()
            if normalize_name(full_name) == name
        ),
        name.upper(),
    )


def get_planned_month(code: str) -> float:
    """Return the protocol's months from baseline for the visit `code`, or NaN."""
    schedule = load_yaml("ppmi/visits.yaml")
    if re.fullmatch(schedule["phone_visit_pattern"], code):
        return float(code[1:])
    return float(schedule["months"].get(code, np.nan))


def read_visit_rows(
    download: PpmiDownload, table: Table, date_columns: Sequence[str] = ("INFODT",)
) -> pd.DataFrame:
    """Return participant, visit and date, by row number, for the rows of `table`.

    The date is from the first of `date_columns` that exists. Rows without a visit code are excluded
    and recorded in the import log of `download`.
    """
    require_columns(table, VISIT_COLUMNS)
    rows = pd.DataFrame(
        {
            "participant": table.read_identifiers(),
            "visit": table.read_text(table.choose_column(*VISIT_COLUMNS), normalize_visit_code),
            "date": table.read_dates(table.choose_column(*date_columns)),
        },
        copy=False,
    )
    if (lacks_visit := rows["visit"].isna()).any():
        download.import_log.record_excluded_rows(
            table.source, rows.loc[lacks_visit, "participant"], "no visit code"
        )
        return rows[~lacks_visit]
    return rows


def keep_one_row_per_visit(
    download: PpmiDownload, table: Table, rows: pd.DataFrame, key: Sequence[str] = VISIT_KEY
) -> pd.DataFrame:
    """Apply `drop_duplicate_visits` to `rows` by `key`, with the edit times of `table`.

    The import log of `download` records the dropped rows.
    """
    read_edit_times = partial(table.read_dates, "LAST_UPDATE", strict=False)
    return drop_duplicate_visits(rows, key, table.source, download.import_log, read_edit_times)


class VisitCalendar:
    """The date of each visit: the earliest one, if its forms differ.

    Parameters
    ----------
    dated_rows : tables with participant, visit and date.
    participants : the result of `read_participants`.
    recorded_ages : PPMI's age in years by participant and visit, used without a birth date.
    """

    def __init__(
        self,
        dated_rows: Sequence[pd.DataFrame],
        participants: pd.DataFrame,
        recorded_ages: pd.Series,
    ) -> None:
        visits = pd.concat(
            [part[[*VISIT_KEY, "date"]] for part in dated_rows] or [build_empty_visit_rows()]
        )
        self.dates = visits.groupby(VISIT_KEY)["date"].min()
        baseline_dates = self.dates[self.dates.index.get_level_values("visit").isin(["BL", "SCBL"])]
        baseline = baseline_dates.groupby("participant").min().reindex(participants.index)
        self._participants = participants[["born", "age"]].assign(
            baseline=baseline.fillna(participants["enrolled"])
        )
        self._recorded_ages = recorded_ages

    def count_months_from_baseline(self, participant_ids: pd.Series, dates: pd.Series) -> pd.Series:
        """Return the whole months from the baseline of `participant_ids` to `dates`, by row."""
        baseline = self._participants["baseline"].reindex(participant_ids).set_axis(dates.index)
        return (12 * (dates - baseline) / YEAR).round() + 0.0

    def add_visit_times(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return `rows` with month, date and age (years). A date in `rows` takes precedence."""
        visits = pd.MultiIndex.from_frame(rows[VISIT_KEY])
        date = self.dates.reindex(visits).set_axis(rows.index)
        if "date" in rows:
            date = rows["date"].fillna(date)
        participant_rows = self._participants.reindex(rows["participant"]).set_axis(rows.index)
        elapsed_years = (date - participant_rows["baseline"]) / YEAR
        codes = rows["visit"].dropna().unique()
        month = rows["visit"].map({code: get_planned_month(code) for code in codes}).astype(float)
        pattern = load_yaml("ppmi/visits.yaml")["unscheduled_visit_pattern"]
        is_unscheduled = rows["visit"].isin([code for code in codes if re.fullmatch(pattern, code)])
        month = month.fillna((12 * elapsed_years).round().where(is_unscheduled) + 0.0)
        age = ((date - participant_rows["born"]) / YEAR).fillna(
            self._recorded_ages.reindex(visits).set_axis(rows.index)
        )
        return rows.assign(
            month=month,
            date=date,
            age=age.fillna(participant_rows["age"] + elapsed_years.fillna(month / 12)),
        )


def build_empty_visit_rows() -> pd.DataFrame:
    """Return a table without rows that has the columns of `read_visit_rows`."""
    return pd.DataFrame(columns=[*VISIT_KEY, "date"], dtype="str").astype(
        {"date": "datetime64[ms]"}
    )


def read_recorded_ages(download: PpmiDownload) -> pd.Series:
    """Return the age in years that `download` records, by participant and visit."""
    rows = build_empty_visit_rows().assign(age=np.nan)
    if (table := download.open_table("age_at_visit")) is not None:
        rows = read_visit_rows(download, table)
        rows["age"] = table.read_numbers("AGE_AT_VISIT").loc[rows.index]
    return rows.groupby(VISIT_KEY)["age"].min()
