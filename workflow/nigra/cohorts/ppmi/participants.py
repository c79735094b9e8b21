"""Read one row per participant from PPMI's status, demographics and history tables."""

from collections.abc import Mapping

import pandas as pd

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.ppmi.visits import YEAR, get_planned_month, normalize_visit_code
from nigra.resources import load_yaml
from nigra.tables.parsing.numbers import mask_missing_marker
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table

PARTICIPANT_TABLES = """status demographics enrollment cohort_history site socio_economics
family_history pd_diagnosis curated curated_current""".split()

# Participants are adults: a birth year saved as 25 is 1925.
_MIN_BIRTH_YEAR = 1910
_MAX_DE_NOVO_ENROLLMENT_YEAR = 2013
_GENETIC_COHORT_PATTERN = "genetic|lrrk2|gba|snca"
_DTYPES = {"number": "float64", "date": "datetime64[ms]", "birth": "datetime64[ms]"}


def read_participants(tables: Mapping[str, Table], import_log: ImportLog) -> pd.DataFrame:
    """Return one row per participant, indexed by identifier.

    `tables` holds those of `PARTICIPANT_TABLES` that the download has. The participants are those
    of the status table, or of all `tables` if it is absent. `import_log` records contradictory
    values.
    """
    columns = load_yaml("ppmi/columns.yaml")
    row_ids = {name: _read_ids_in_visit_order(table) for name, table in tables.items()}
    id_columns = [row_ids["status"]] if "status" in row_ids else list(row_ids.values())
    participant_ids = pd.Index(pd.concat(id_columns).unique(), name="participant").sort_values()

    participants = pd.DataFrame(index=participant_ids)
    for attribute, sources in columns["participants"].items():
        participants[attribute] = pd.Series(
            index=participant_ids, dtype=_DTYPES.get(sources[0][2], "str")
        )
        for name, column, kind in sources:
            if name in tables and tables[name].has_column(column):
                values = _read_column(tables[name], column, kind)
                earliest_values = _select_earliest_values(
                    tables[name], column, values, row_ids[name], import_log
                )
                participants[attribute] = participants[attribute].fillna(
                    earliest_values.reindex(participant_ids)
                )

    def read_flags(name: str, names: list[str]) -> pd.DataFrame:
        """Return each flag's maximum over a participant's rows."""
        if name not in tables:
            return pd.DataFrame(index=participant_ids, columns=names, dtype=float)
        values = pd.DataFrame({column: tables[name].read_numbers(column) for column in names})
        return values.loc[row_ids[name].index].groupby(row_ids[name]).max().reindex(participant_ids)

    races = read_flags("demographics", list(columns["races"])).rename(columns=columns["races"]) == 1
    participants["race"] = _join_flag_names(races).mask(races.sum(axis="columns") > 1, "other")
    subgroups = read_flags("status", list(columns["subgroups"])).rename(
        columns=columns["subgroups"]
    )
    participants["subgroup"] = (
        _join_flag_names(subgroups == 1)
        .fillna(participants["described_as"])
        .fillna(participants["genetic_cohort"])
    )
    relatives = read_flags("family_history", columns["relatives_with_pd"]).max(axis="columns")
    participants["family_history"] = (relatives > 0).astype("boolean").where(relatives.notna())
    participants["hispanic"] = participants["hispanic"].map({0: False, 1: True}).astype("boolean")
    # The 2020 curated table lists the original cohort, all enrolled by 2013, without dates.
    participants["original"] = "status" not in tables and participant_ids.isin(
        row_ids.get("curated", [])
    )
    if participants["enrolled"].isna().all():
        participants["enrolled"] = participants["randomised"]
    return _add_derived_columns(participants)


def _add_derived_columns(participants: pd.DataFrame) -> pd.DataFrame:
    def count_years(later: pd.Series, earlier: pd.Series) -> pd.Series:
        return (later - earlier) / YEAR

    date_parts = {
        "year": participants["onset_year"],
        "month": participants["onset_month"].fillna(7),
        "day": 1,
    }
    onset = participants["onset"].fillna(pd.to_datetime(pd.DataFrame(date_parts), errors="coerce"))
    age = (
        participants["age"]
        .fillna(count_years(participants["enrolled"], participants["born"]))
        .fillna(participants["curated_age"])
    )
    duration = count_years(participants["enrolled"], participants["diagnosed"])
    duration = duration.fillna(age - participants["curated_diagnosis_age"])
    # ENRLSRDC, the sporadic flag, is unusable: it is empty for nearly half of these patients.
    is_de_novo = (
        participants["group"].isin(["pd", "control"])
        & (
            (participants["enrolled"].dt.year <= _MAX_DE_NOVO_ENROLLMENT_YEAR)
            | participants["original"]
        )
        & ~participants["subgroup"].str.contains(_GENETIC_COHORT_PATTERN, na=False)
        & participants["genetic_cohort"].isna()
    )
    return participants.assign(
        age=age,
        onset_age=(age - count_years(participants["enrolled"], onset)).fillna(
            participants["curated_onset_age"]
        ),
        diagnosis_age=age - duration,
        duration=duration,
        de_novo=is_de_novo,
        status=participants["status"].str.casefold().str.rstrip(".").str.replace(" ", "_"),
    )


def _read_ids_in_visit_order(table: Table) -> pd.Series:
    """Return identifiers by row number, the earliest visit first and unscheduled rows last."""
    codes = table.read_text("EVENT_ID", normalize_visit_code)
    months = codes.map({code: get_planned_month(code) for code in codes.dropna().unique()})
    return table.read_identifiers().loc[months.sort_values(kind="stable").index].dropna()


def _read_column(table: Table, column: str, kind: str) -> pd.Series:
    match kind:
        case "text":
            return table.read_text(column, _normalize_label)
        case "number":
            return table.read_numbers(column)
        case "date":
            return table.read_dates(column)
        case "birth":
            return table.read_dates(column, _MIN_BIRTH_YEAR)
    # PPMI adds cohorts and codes over time, but a wrong code for sex means a damaged file.
    strict = kind in {"sex", "gender", "gen"}
    return table.read_codes(column, load_yaml("ppmi/columns.yaml")["codes"][kind], strict)


def _normalize_label(cell: str) -> str | None:
    """Remove leading zeros, as a spreadsheet does: site 023 is site 23."""
    number = cell.removesuffix(".0")
    return str(int(number)) if number.isdecimal() else mask_missing_marker(cell)


def _select_earliest_values(
    table: Table, column: str, values: pd.Series, row_ids: pd.Series, import_log: ImportLog
) -> pd.Series:
    """Return each participant's first value, and log the later rows that contradict it."""
    values = values.loc[row_ids.index].dropna()
    row_ids = row_ids.loc[values.index]
    by_participant = values.groupby(row_ids)
    conflicts = row_ids[values != by_participant.transform("first")]
    if normalize_name(column) != "age":
        import_log.record_excluded_rows(
            table.source, conflicts, "contradicts an earlier row", column
        )
    return by_participant.first()


def _join_flag_names(flags: pd.DataFrame) -> pd.Series:
    names = pd.Series("", flags.index, dtype="str")
    for name in flags.columns:
        names = names.mask(flags[name], names + f"+{name}")
    return names.str.removeprefix("+").where(flags.any(axis="columns"))
