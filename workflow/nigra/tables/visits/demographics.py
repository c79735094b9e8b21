"""One row per participant, from the facts that any row of a cohort's tables may carry."""

from collections.abc import Sequence

import pandas as pd

from nigra.tables.columns.diagnostic_group import describe_groups, find_group_columns, merge_groups
from nigra.tables.columns.vocabulary import PATIENT
from nigra.tables.parsing.dates import EARLIEST_YEAR
from nigra.tables.parsing.identifiers import match_identifiers
from nigra.tables.parsing.numbers import mask_missing_marker
from nigra.tables.participants import DEMOGRAPHICS, find_demographic_column, read_demographic
from nigra.tables.table import Table
from nigra.tables.visits import redcap
from nigra.tables.visits.read_log import PROGRESSION_SETTING, ReadLog
from nigra.tables.visits.timing.schedule import Schedule

_YEAR = pd.Timedelta(days=365.25)
_EARLIEST_BIRTH_YEAR = 1910


def read_demographics(
    tables: Sequence[Table], schedule: Schedule, listed: pd.DataFrame | None, log: ReadLog
) -> pd.DataFrame:
    """Return each participant's earliest demographics and group, indexed by participant.

    `listed` is the table of data.participants, indexed by participant, or None. The columns that
    it fills are not read again.
    """
    visits = schedule.visits
    participants = pd.DataFrame(index=pd.Index(visits["participant"].unique(), name="participant"))
    parts: dict[str, list[pd.Series]] = {}
    for table, row_visits in zip(tables, schedule.row_visits, strict=True):
        for name in [*DEMOGRAPHICS, "birth_date", "diagnosis_date"]:
            if name == "age" or not (column := find_demographic_column(table, name)):
                continue
            if listed is not None and name in listed and listed[name].notna().any():
                log.record_column(table, column, "unused", detail=f"{name} is in data.participants")
                continue
            if name == "education" and _has_education_levels(table, column):
                log.record_column(table, column, "unused", detail="levels, not years")
                continue
            # Only data.scores without data.participants is the source of the demographics.
            is_optional = listed is not None or log.setting == PROGRESSION_SETTING
            is_optional &= not table.settings.is_feature(column)
            with (log.skip_on_problem if is_optional else log.collect_problem)(table, column):
                parts.setdefault(name, []).append(
                    _read_fact(table, column, name, log).set_axis(row_visits)
                )
                log.record_column(table, column, "demographic", name)
    with log.collect_problem():
        parts |= _read_groups(tables, schedule, listed, log)
    for name, columns in parts.items():
        if columns:
            values = pd.concat(columns).dropna().sort_index(kind="stable")
            participant_ids = visits["participant"].to_numpy()[values.index]
            change_count = (values.groupby(participant_ids).nunique() > 1).sum()
            if change_count and name == "duration":
                values = values - visits["month"].fillna(0).to_numpy()[values.index] / 12
            elif change_count and name in ("group", "sex", "birth_date"):
                log.add_note(
                    f"Participants whose {name} differs between rows: {change_count:,}. The "
                    "earliest value is used."
                )
            participants[name] = values.groupby(participant_ids).first()
    if "group" not in participants:
        participants["group"] = PATIENT
    return _derive_ages(participants, schedule)


def read_participant_table(table: Table, participant_ids: pd.Series, log: ReadLog) -> pd.DataFrame:
    """Return the groups and demographics of data.participants, indexed by `participant_ids`."""
    log.record_column(table, table.key, "identifier", "participant")
    rows = pd.DataFrame({"group": PATIENT}, table.index)
    with log.collect_problem():
        group_column = next(iter(find_group_columns([table])), None)
        log.add_note(describe_groups(group_column))
        if group_column:
            rows = rows.assign(group=group_column.groups, subgroup=group_column.subgroups)
            if group_column.name != table.key:
                log.record_column(table, group_column.name, "demographic", "group")
    for name in DEMOGRAPHICS:
        column = find_demographic_column(table, name)
        if column and name == "education" and _has_education_levels(table, column):
            log.record_column(table, column, "unused", detail="levels, not years")
        elif column:
            with log.collect_problem(table, column):
                rows[name] = read_demographic(table, name)
                log.record_column(table, column, "demographic", name)
    log.record_remaining_columns(table)
    return rows.set_axis(pd.Index(participant_ids, name="participant"))


def _has_education_levels(table: Table, column: str) -> bool:
    """Whether `column` holds degrees, as words or as labelled codes, and no numbers of years."""
    cells = table.read_text(column, mask_missing_marker).dropna()
    return bool(len(cells) and cells.str.fullmatch(r"-?[\d.,]+( years?)?").mean() < 0.5)


def _read_fact(table: Table, column: str, name: str, log: ReadLog) -> pd.Series:
    if name in DEMOGRAPHICS:
        return read_demographic(table, name)
    earliest_year = _EARLIEST_BIRTH_YEAR if name == "birth_date" else EARLIEST_YEAR
    dates = table.read_dates(column, earliest_year, strict=False)
    if invalid_count := table.read_labels(column, mask_missing_marker).count() - dates.count():
        log.add_note(
            f"Cells of {table.get_header(column)} that are no unambiguous date, and count as "
            f"missing: {invalid_count:,}. Write dates as YYYY-MM-DD."
        )
    return dates


def _read_groups(
    tables: Sequence[Table], schedule: Schedule, listed: pd.DataFrame | None, log: ReadLog
) -> dict[str, list[pd.Series]]:
    """Return the group and subgroup columns, each indexed by the visit of its rows."""
    listed_groups = None if listed is None else listed["group"]
    # A diagnosis may change between visits, so the participants table's groups take precedence.
    if listed_groups is not None and not (listed_groups == PATIENT).all():
        return {}
    columns = find_group_columns(tables, listed_groups)
    if listed is None or columns:
        log.add_note(describe_groups(next(iter(columns), None)))
    if not columns and (arm_table := next((t for t in tables if t.has_column(redcap.ARM)), None)):
        arms = sorted(arm_table.read_labels(redcap.ARM).cat.categories)
        log.add_note(
            f"The export has {len(arms)} arms. If they are diagnostic groups, set data.columns to "
            f"{{group: {redcap.ARM}}}, and give their meanings in data.codes."
        )
    parts: dict[str, list[pd.Series]] = {}
    for column in columns:
        table = column.table
        if listed_groups is not None:
            identifiers = table.read_identifiers()
            matches = match_identifiers(identifiers.unique(), listed_groups.index)
            merge_groups(column, identifiers.map(matches).astype("str"), listed_groups)
        if column.name != table.key:
            log.record_column(table, column.name, "demographic", "group")
        row_visits = schedule.row_visits[tables.index(table)]
        parts.setdefault("group", []).append(column.groups.set_axis(row_visits))
        parts.setdefault("subgroup", []).append(column.subgroups.set_axis(row_visits))
    return parts


def _derive_ages(participants: pd.DataFrame, schedule: Schedule) -> pd.DataFrame:
    """Add the baseline age; and complete it, duration and diagnosis_age from the dates."""
    visits = schedule.visits.sort_values("month", key=abs, kind="stable")
    ages = (visits["age"] - visits["month"].fillna(0) / 12).groupby(visits["participant"]).first()
    baseline_dates = schedule.baseline_dates.reindex(participants.index)
    facts = (
        participants.reindex(columns=["duration", "diagnosis_age"]).astype(float).assign(age=ages)
    )
    if "birth_date" in participants:
        facts["age"] = facts["age"].fillna((baseline_dates - participants["birth_date"]) / _YEAR)
    if "diagnosis_date" in participants:
        durations = (baseline_dates - participants["diagnosis_date"]) / _YEAR
        facts["duration"] = facts["duration"].fillna(durations)
        facts["diagnosis_age"] = facts["diagnosis_age"].fillna(facts["age"] - durations)
    facts["duration"] = facts["duration"].fillna(facts["age"] - facts["diagnosis_age"])
    return participants.drop(columns=["birth_date", "diagnosis_date"], errors="ignore").assign(
        **facts
    )
