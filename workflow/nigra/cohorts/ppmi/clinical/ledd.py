"""Levodopa-equivalent daily dose at each visit, from the medication log.

The rules are those of the PPMI Data User Guide (2024-09-18), section 7.1 and Script 7.
"""

import re

import numpy as np
import pandas as pd

from nigra.cohorts.ppmi.download import PpmiDownload, require_columns
from nigra.resources import load_yaml
from nigra.tables.table import Table

_NUMBER_PATTERN = r"\d*\.?\d+"
# `LD x A` or `(B + LD) x A`, in upper case and without spaces. A is the factor, B the offset.
_FORMULA_PATTERN = (
    rf"^(?:LD|\((?P<offset>{_NUMBER_PATTERN})\+LD\))[X*](?P<factor>{_NUMBER_PATTERN})$"
)


def open_medication_log(download: PpmiDownload) -> Table | None:
    """Return the LEDD log of `download`, else a medication log with LEDD, else None."""
    dose_column = load_yaml("ppmi/columns.yaml")["ledd"]["dose"]
    if (table := download.open_table("ledd")) is not None:
        require_columns(table, dose_column, "STARTDT", "STOPDT")
        return table
    if (table := download.open_table("conmed")) is not None and not table.has_column(dose_column):
        download.import_log.record_ignored_file(table.source, "a medication log without LEDD")
        return None
    return table


def compute_ledd(
    download: PpmiDownload, medication_log: Table, visits: pd.DataFrame, on_treatment: pd.Series
) -> pd.Series:
    """Sum the LEDD of the drugs active in each visit's month, start and stop months included.

    Parameters
    ----------
    download : its import log records the unusable rows.
    medication_log : the table from `open_medication_log`.
    visits : one row per visit, with participant and date.
    on_treatment : whether each visit's exam was on treatment; NA without an exam.

    Returns
    -------
    LEDD in mg per day, indexed as `visits`. It is 0 only if no drug is active, and either the exam
    was untreated or the participant is in the log and has no exam. It is NaN if an active drug has
    no dose, or a formula has no levodopa to multiply.
    """
    periods = _read_periods(download, medication_log)
    visit_months = pd.DataFrame(
        {"participant": visits["participant"], "now": _to_month_number(visits["date"])}
    )
    pairs = visit_months.rename_axis("visit").reset_index().merge(periods, on="participant")
    # A period without a start date may be active, so its dose counts as unknown.
    active = pairs[~(pairs["start"] > pairs["now"]) & ~(pairs["stop"] < pairs["now"])]
    levodopa = active["dose"].where(active["levodopa"], 0).groupby(active["visit"]).transform("sum")
    multiplicand = levodopa + active["offset"]
    formula_doses = active["factor"] * multiplicand.where(multiplicand > 0)
    doses = active["dose"] + formula_doses.where(active["factor"].notna(), 0)
    unresolved = active[active["dose"].notna() & doses.isna()].drop_duplicates("row")
    download.import_log.record_excluded_rows(
        medication_log.source,
        unresolved.set_index("row")["participant"],
        "LEDD formula without a concurrent levodopa dose",
    )
    total = doses.where(active["start"].notna()).groupby(active["visit"]).sum(skipna=False)
    is_in_log = visits["participant"].isin(periods["participant"])
    is_unmedicated = (~on_treatment).fillna(is_in_log).astype(bool) & ~visits.index.isin(
        total.index
    )
    return total.reindex(visits.index).mask(is_unmedicated, 0.0).where(visit_months["now"].notna())


def _read_periods(download: PpmiDownload, medication_log: Table) -> pd.DataFrame:
    """Return one row per drug period, whose LEDD is `dose + factor * (offset + LD)`.

    LD is the sum of `dose` over the active `levodopa` rows. `factor` is NaN for a row without a
    formula, and `dose` is NaN if it is unknown.
    """
    columns = load_yaml("ppmi/columns.yaml")["ledd"]
    levodopa_pattern = re.compile(columns["levodopa"], re.IGNORECASE)
    drug_names = medication_log.read_text(medication_log.choose_column(*columns["drug"])).fillna("")
    is_levodopa = drug_names.map(levodopa_pattern.search).notna()

    recorded_dose = medication_log.read_numbers(columns["dose"], strict=False)
    dose_text = medication_log.read_text(columns["dose"], _normalize_formula)
    formula = dose_text.str.extract(_FORMULA_PATTERN).astype(float)
    has_formula = formula["factor"].notna()
    has_invalid_formula = dose_text.str.contains("LD", na=False) & ~has_formula
    terms = [medication_log.read_numbers(name, strict=False) for name in columns["daily_mg_terms"]]
    daily_mg = pd.concat(terms, axis="columns").prod(axis="columns", skipna=False)
    # A levodopa product's formula covers its COMT inhibitor only, so its levodopa is added.
    derived_dose = daily_mg.where(is_levodopa & (daily_mg > 0) & ~has_invalid_formula)

    periods = pd.DataFrame(
        {
            "row": medication_log.index,
            "participant": medication_log.read_identifiers(),
            "start": _to_month_number(medication_log.read_dates("STARTDT")),
            "stop": _to_month_number(medication_log.read_dates("STOPDT")),
            "dose": recorded_dose.fillna(derived_dose).mask(has_formula & ~is_levodopa, 0.0),
            "factor": formula["factor"],
            "offset": formula["offset"].fillna(0),
            "levodopa": is_levodopa,
        }
    )
    if medication_log.has_column("DISMED"):
        # The general log lists every drug, and flags those for Parkinson's disease.
        periods = periods[
            recorded_dose.notna() | has_formula | (medication_log.read_numbers("DISMED") == 1)
        ]
    unusable = periods[periods["dose"].isna() | periods["start"].isna()]
    download.import_log.record_excluded_rows(
        medication_log.source, unusable["participant"], "no usable dose or start date"
    )
    return periods


def _normalize_formula(cell: str) -> str:
    return "".join(cell.upper().split()).replace(",", ".")


def _to_month_number(dates: pd.Series) -> pd.Series:
    return (12 * dates.dt.year + dates.dt.month).astype(np.float64)
