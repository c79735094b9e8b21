"""Acquisition dates, which de-identification may have masked or shifted."""

import re
from datetime import date

import pandas as pd

from nigra.core.timepoints import MAX_SHIFTED_YEAR, is_baseline_name
from nigra.tables.parsing.text import normalize_name

_MIN_YEAR, _MAX_YEAR = 1900, 2100
# De-identification tools write 1 January of this year or an earlier one, such as 1900 or 1970.
_MAX_PLACEHOLDER_YEAR = 2000
DAYS_PER_MONTH = 365.25 / 12


def parse_scan_date(text: str, min_year: int = _MIN_YEAR) -> str:
    """Return the ISO date with which `text` starts; "" if invalid, masked or before `min_year`.

    A masked date, such as the IDA's year 9999, is shared by all visits and so identifies none.
    """
    try:
        parsed = date.fromisoformat(re.sub(r"[-.]", "", text)[:8])
    except ValueError:
        return ""
    is_placeholder = (parsed.month, parsed.day) == (1, 1) and parsed.year <= _MAX_PLACEHOLDER_YEAR
    return parsed.isoformat() if min_year <= parsed.year <= _MAX_YEAR and not is_placeholder else ""


def compute_elapsed_days(start_dates: pd.Series, end_dates: pd.Series) -> pd.Series:
    """Return `end_dates` minus `start_dates` in days; NaN where only one is a calendar date.

    BIDS shifts all dates of a participant by one offset, so two shifted dates are comparable.
    """
    is_calendar_start, is_calendar_end = (
        dates.dt.year.between(MAX_SHIFTED_YEAR + 1, _MAX_YEAR) for dates in (start_dates, end_dates)
    )
    return (end_dates - start_dates).dt.days.where(is_calendar_start == is_calendar_end)


def infer_visit_months(
    labels: pd.Series, participants: pd.Series, visits: pd.DataFrame
) -> pd.Series:
    """Return the months from baseline that the visit `labels` imply, or NaN.

    `participants` has each label's participant, and `visits` the columns participant, visit and
    month. The participant's visit with the same label takes precedence over a label that states
    its month, such as "Baseline" or "Month 12".
    """
    normalized_labels = labels.map(normalize_name).astype("str")
    visits = visits.dropna(subset=["visit", "month"])
    recorded_months = visits.groupby([visits["participant"], visits["visit"].map(normalize_name)])[
        "month"
    ]
    months = recorded_months.min().reindex(zip(participants, normalized_labels, strict=True))
    stated_months = normalized_labels.str.extract(r"^m(?:onth)?([0-9]+)$")[0].astype(float)
    stated_months = stated_months.mask(normalized_labels.map(is_baseline_name).astype(bool), 0)
    return months.set_axis(labels.index).astype(float).fillna(stated_months)
