"""Find columns that hold what happened later, as PAQUID's `dem` and `agedem` do.

A value that is repeated on every visit of a participant has no date, so a landmark cannot hide it.
Nor can it hide a time that looks ahead, such as the months left until an event.
"""

import re
from collections.abc import Collection

import pandas as pd

from nigra.prognosis.inputs.cohort import SCORE_NAMES, PrognosisCohort
from nigra.resources import load_yaml
from nigra.stats.added_value.encoding import standardize_columns
from nigra.stats.survival.incidence import CENSORED, OCCURRED
from nigra.tables.columns.vocabulary import split_words
from nigra.tables.parsing.text import normalize_name

REPEATED = "it is the same at every visit, so it may have been recorded after the landmark"
# A few participants may have a typing error in a repeated value.
_MAX_CHANGING_FRACTION = 0.02
# No baseline measurement agrees this closely with a censored outcome.
_MAX_STATUS_AUC, _MAX_TIME_CORRELATION = 0.97, 0.85
# A dated column is excluded only if it is the time itself, in any unit.
_MAX_DATED_CORRELATION = 0.99
_MIN_CLASS_SIZE, _MIN_CORRELATION_SIZE = 5, 20


def find_outcome_columns(cohort: PrognosisCohort, trusted: Collection[str] = ()) -> dict[str, str]:
    """Return the columns of `cohort.visits` that must not predict, each with the reason.

    These are the columns that are repeated unchanged or named as an outcome, those with one value
    per participant that agree with an event's status or with the end of follow-up, and those whose
    first or last value is the time of either.
    Known scores and the columns `trusted` (data.feature_columns) are exempt.
    """
    exempt_names = set(map(normalize_name, [*trusted, *SCORE_NAMES]))
    columns = [name for name in cohort.visits if normalize_name(name) not in exempt_names]
    if not columns:
        return {}
    by_participant = cohort.visits[columns].copy().groupby("participant")
    values, counts = by_participant.max(), by_participant.count()
    changing_counts, repeated_counts = (values > by_participant.min()).sum(), (counts > 1).sum()
    is_undated = changing_counts <= _MAX_CHANGING_FRACTION * repeated_counts
    # A column with one value for everyone says nothing, and needs no mention.
    values = values.loc[:, is_undated & (values.max() > values.min())]
    is_repeated = (2 * repeated_counts > (counts > 0).sum())[values.columns]
    reasons = _find_outcomes(values.loc[:, ~is_repeated], cohort)
    reasons |= _find_time_columns(cohort, list(is_undated.index[~is_undated]))
    pattern = load_yaml("prognosis.yaml")["outcome_names"]
    event_names = set(map(normalize_name, cohort.events["event"].unique()))
    for name in columns:
        # In a table of intervals, such a column gives the status at the end of the row's interval.
        if normalize_name(name) in event_names or re.fullmatch(
            pattern, " ".join(split_words(name))
        ):
            reasons[name] = "it has the name of an outcome"
    return dict(sorted((reasons | dict.fromkeys(values.columns[is_repeated], REPEATED)).items()))


def _find_outcomes(values: pd.DataFrame, cohort: PrognosisCohort) -> dict[str, str]:
    """Return the reason for each column of `values`, by participant, that resembles an outcome."""
    if values.empty:
        return {}
    status, months = _tabulate_outcomes(cohort, values.index)
    # An age at the event gives its time once the age at baseline is subtracted.
    delays = values.sub(
        cohort.participants["age"].reindex(values.index).astype(float), axis="index"
    )
    flags = [
        *(
            _compute_auc(columns, is_case, status.notna()) >= _MAX_STATUS_AUC
            for columns in (values, values.isna())
            for is_case in (status == OCCURRED, status > CENSORED)
        ),
        *(
            _compute_correlation(columns.rank(), months.rank()) >= _MAX_TIME_CORRELATION
            for columns in (values, delays)
        ),
    ]
    return _describe_flags(pd.concat(flags, axis="columns"), "it is undated, and agrees with")


def _find_time_columns(cohort: PrognosisCohort, columns: list[str]) -> dict[str, str]:
    """Return the reason for each of the dated `columns` that is a time of the follow-up.

    The time left until an event starts at the event's time. The end of a row's interval, as in a
    counting-process table, ends at it. A visit's number or day gives the visit schedule.
    """
    if not columns:
        return {}
    by_participant = cohort.visits[columns].copy().groupby("participant")
    reasons: dict[str, str] = {}
    for position, values in {
        "last": by_participant.last(),
        "first": by_participant.first(),
    }.items():
        correlations = _compute_correlation(values, _tabulate_outcomes(cohort, values.index)[1])
        is_flagged = correlations >= _MAX_DATED_CORRELATION
        reasons |= _describe_flags(is_flagged, f"its {position} value agrees with")
    return reasons


def _tabulate_outcomes(
    cohort: PrognosisCohort, participants: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the statuses and the times of `participants`, with descriptions as column names."""
    events = cohort.events.set_index(["participant", "event"])
    status, months = (
        events[name].unstack().reindex(participants).astype(float) for name in ("status", "month")
    )
    status.columns = [f"the status of the event {name}" for name in status]
    months.columns = [f"the time of the event {name}" for name in months]
    months["the length of follow-up"] = cohort.get_visit_months()["last"]
    return status, months


def _describe_flags(is_flagged: pd.DataFrame, prefix: str) -> dict[str, str]:
    """Return for each flagged row of `is_flagged` the `prefix` and its first flagged column."""
    return {
        name: f"{prefix} {is_flagged.columns[row.argmax()]}"
        for name, row in zip(is_flagged.index, is_flagged.to_numpy(bool), strict=True)
        if row.any()
    }


def _compute_auc(
    values: pd.DataFrame, is_case: pd.DataFrame, is_known: pd.DataFrame
) -> pd.DataFrame:
    """Return each column's AUC, in its better direction, for each column of `is_case`."""
    ranks, mean_ranks = values.rank(pct=True), []
    for is_member in (is_case.astype(float), (is_known & ~is_case).astype(float)):
        counts = ranks.notna().astype(float).T @ is_member
        mean_ranks.append(ranks.fillna(0).T @ is_member / counts.where(counts >= _MIN_CLASS_SIZE))
    return 0.5 + abs(mean_ranks[0] - mean_ranks[1])


def _compute_correlation(values: pd.DataFrame, months: pd.DataFrame) -> pd.DataFrame:
    """Return the absolute correlation of each column of `values` with each of `months`."""
    # `DataFrame.corr` would take quadratic time in the columns of `values`.
    (x, has_x), (y, has_y) = (
        (standardize_columns(table.astype(float)), table.notna().to_numpy(float))
        for table in (values, months)
    )
    counts, x_sums, y_sums = has_x.T @ has_y, x.T @ has_y, has_x.T @ y
    covariances = counts * (x.T @ y) - x_sums * y_sums
    variances = (counts * (x.T**2 @ has_y) - x_sums**2) * (counts * (has_x.T @ y**2) - y_sums**2)
    correlations = abs(covariances) / variances.clip(1) ** 0.5 * (counts >= _MIN_CORRELATION_SIZE)
    return pd.DataFrame(correlations, values.columns, months.columns)
