"""Read a table of participants: their diagnostic groups and demographics."""

import pandas as pd

from nigra.exceptions import InputError
from nigra.tables.columns.diagnostic_group import GroupColumn, find_group_columns
from nigra.tables.columns.sentinels import check_values
from nigra.tables.columns.vocabulary import PATIENT, get_sex_labels
from nigra.tables.parsing.numbers import mask_missing_marker
from nigra.tables.table import Table

_BOOLEAN_CODES = {
    "yes": "1",
    "no": "0",
    "y": "1",
    "n": "0",
    "true": "1",
    "false": "0",
    "1": "1",
    "0": "0",
    "unknown": None,
}
_TEXT_COLUMNS = ["site", "handedness", "race"]
_NUMERIC_COLUMNS = ["age", "education", "duration", "field_strength", "onset_age", "diagnosis_age"]
# Text in these columns is read as missing.
_LENIENT_COLUMNS = ["duration", "field_strength", "onset_age", "diagnosis_age"]
_SEX_INDICATORS = {"male": {"1": "male", "0": "female"}, "female": {"1": "female", "0": "male"}}
# The columns of the participants table that a user's table may have, besides the key and the group.
DEMOGRAPHICS = ["sex", "family_history", *_TEXT_COLUMNS, *_NUMERIC_COLUMNS]


def read_participants(table: Table) -> tuple[pd.DataFrame, GroupColumn | None]:
    """Return one row per participant of `table`, and its group column, if it has one.

    Without a group column, every participant is a patient.
    """
    identifiers = read_participant_ids(table)
    group_column = next(iter(find_group_columns([table])), None)
    rows = pd.DataFrame(
        {
            "cohort": "own",
            "participant": identifiers,
            "group": group_column.groups if group_column else PATIENT,
            "subgroup": group_column.subgroups if group_column else None,
            **{name: read_demographic(table, name) for name in DEMOGRAPHICS},
        }
    )
    return rows.sort_values("participant"), group_column


def read_participant_ids(table: Table) -> pd.Series:
    """Return the identifiers of `table`, which must have one row per participant."""
    if not len(table):
        raise InputError(f"{table.source} has a header and no rows. Add one row per participant.")
    return table.read_identifiers(unique=True)


def find_demographic_column(table: Table, name: str) -> str:
    """Return the column of `table` that holds `name`, one of DEMOGRAPHICS; "" if there is none."""
    names = [name, *_SEX_INDICATORS] if name == "sex" else [name]
    return next(filter(None, map(table.find_column, names)), "")


def read_demographic(table: Table, name: str) -> pd.Series:
    """Return `name`, one of DEMOGRAPHICS, in each row of `table`."""
    column = find_demographic_column(table, name)
    if name in _TEXT_COLUMNS:
        return table.read_text(column, lambda cell: mask_missing_marker(cell.casefold()))
    if name in _NUMERIC_COLUMNS:
        numbers = read_standard_numbers(table, [name], _LENIENT_COLUMNS)
        return numbers.get(name, pd.Series(float("nan"), table.index))
    if name == "family_history":
        answers = table.read_categories(column, _BOOLEAN_CODES, ["1", "0"])
        return answers.astype(float).astype("boolean")
    if sexes := _SEX_INDICATORS.get(table.settings.identify_column(column) or ""):
        return table.read_categories(column, _BOOLEAN_CODES, ["1", "0"]).map(sexes).astype("str")
    # Numeric codes need data.codes: 1 is male in some cohorts and female in others.
    return table.read_categories(column, get_sex_labels(), ["male", "female"])


def read_standard_numbers(
    table: Table, names: list[str], lenient_names: list[str]
) -> dict[str, pd.Series]:
    """Return those of the standard columns `names` that `table` has, as range-checked numbers.

    Text is an error, except in `lenient_names`, where it is read as missing.
    """
    headers = {name: header for name in names if (header := table.find_column(name))}
    numbers = {
        header: table.read_numbers(header, strict=name not in lenient_names)
        for name, header in headers.items()
    }
    check_values(numbers, table.settings, table.describe_cell, check_ranges=True)
    return {name: numbers[header] for name, header in headers.items()}
