"""Read the names, months, dates and ages of PDBP's visits."""

import re

import pandas as pd

from nigra.cohorts.pdbp.export import PdbpTable
from nigra.cohorts.pdbp.file_catalog import DMR
from nigra.exceptions import InputError
from nigra.resources import load_yaml
from nigra.tables.parsing.numbers import is_missing
from nigra.tables.parsing.text import normalize_name

# No source gives a time for screening, so PPMI's is used.
_MONTHS_BY_VISIT_NAME = {"Screening": -2.0, "SC": -2.0, "Baseline": 0.0}


def read_visit_rows(pdbp_table: PdbpTable) -> pd.DataFrame:
    """Return participant, visit, month, date and age (years) for each row of `pdbp_table`."""
    table, column = pdbp_table.table, pdbp_table.find_column("visit")
    if not table.has_column(column):
        name = load_yaml("pdbp/tables.yaml")["columns"]["visit"][pdbp_table.layout]
        raise InputError(f"{table.source} has no column {name}. Export the table again with it.")
    # The oldest ages are written as text, such as "90+".
    years = table.read_numbers(pdbp_table.find_column("age_in_years"), strict=False) + 0.5
    age = table.read_numbers(pdbp_table.find_column("age_in_months"), strict=False) / 12
    return pd.DataFrame(
        {
            "participant": pdbp_table.participant_ids,
            "visit": _read_visit_names(pdbp_table),
            "month": read_visit_months(pdbp_table),
            "date": table.read_dates(pdbp_table.find_column("date")),
            # A spreadsheet may write 1004 months as 1.004.
            "age": age.where(age >= 1).fillna(years),
        }
    )


def read_visit_months(pdbp_table: PdbpTable) -> pd.Series:
    """Return the months from baseline of each row of `pdbp_table`; NaN if it has no visit."""
    names = _read_visit_names(pdbp_table)
    months_from_names = names.map(
        {name: _parse_visit_month(name) for name in names.dropna().unique()}
    ).astype(float)
    recorded_months = pdbp_table.table.read_numbers(pdbp_table.find_column("month"))
    return months_from_names.fillna(recorded_months.where(names.notna() & (names != "LOG")))


def _read_visit_names(pdbp_table: PdbpTable) -> pd.Series:
    normalize_visit = _normalize_dmr_visit if pdbp_table.layout == DMR else _normalize_amp_pd_visit
    return pdbp_table.table.read_text(pdbp_table.find_column("visit"), normalize_visit)


def _normalize_dmr_visit(cell: str) -> str | None:
    if re.fullmatch(r"[\d.,]+", cell):
        raise ValueError(
            "is an output code, which does not identify a visit. Export the form again with "
            "permissible values, such as Baseline and 12 months"
        )
    if match := re.fullmatch(r"(\d+)months?|months?(\d+)", normalize_name(cell)):
        return f"{int(match[1] or match[2])} months"
    return None if is_missing(cell) else cell.rstrip(".").capitalize()


def _normalize_amp_pd_visit(cell: str) -> str | None:
    """Remove the repeat suffix: M12#2 is a second record of M12."""
    return None if is_missing(cell) else cell.upper().partition("#")[0].rstrip(". ")


def _parse_visit_month(visit: str) -> float | None:
    if match := re.fullmatch(r"M(\d+(?:_\d+)?)|(\d+) months", visit):
        return float((match[1] or match[2]).replace("_", "."))
    return _MONTHS_BY_VISIT_NAME.get(visit)
