"""Read PPMI's laboratory results as one row per measurement."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from nigra.cohorts.ppmi.download import PpmiDownload, require_columns
from nigra.cohorts.ppmi.visits import VISIT_COLUMNS, VisitCalendar, normalize_visit_code
from nigra.cohorts.responses import VISIT_KEY
from nigra.resources import load_yaml
from nigra.tables.parsing.codes import build_code_translator
from nigra.tables.parsing.numbers import is_missing, parse_number
from nigra.tables.table import Table, convert_to_text

_CENSORING_DTYPE = pd.CategoricalDtype(["below", "above"])
_BELOW_LIMIT_PATTERN = r"^(?:<|≤|below|bdl$|blq$|blod$)"
_ABOVE_LIMIT_PATTERN = r"^(?:>|≥|above)"


def read_assays(
    download: PpmiDownload, calendar: VisitCalendar, curated: list[Table]
) -> pd.DataFrame:
    """Return the assays table of `download`, with visit months from `calendar`.

    The `curated` tables are read only if there is no biospecimen table. Reruns, projects and units
    are not merged. A censored result has its limit as its value. The table may have millions of
    rows, so its repetitive columns are categorical.
    """
    parts = []
    if (table := download.open_table("biospecimen")) is not None:
        require_columns(table, "TESTNAME", "TESTVALUE")
        samples = _read_sample_columns(table, calendar)
        names = {
            "analyte": _identify_analytes(table, samples["specimen"]),
            "test": table.read_labels("TESTNAME"),
        }
        parts.append(samples | names | _read_results(table, "TESTVALUE"))
    else:
        parts += [
            part for table in curated for part in _read_curated_assays(download, table, calendar)
        ]
    if (table := download.open_table("saa")) is not None:
        if table.has_column(load_yaml("ppmi/columns.yaml")["saa"]["status"]):
            parts.append(_read_sample_columns(table, calendar) | _read_seed_amplification(table))
        else:
            download.import_log.record_ignored_file(
                table.source, "seed amplification table without a status column"
            )

    def concatenate_columns(columns: list[pd.Series]) -> Any:
        if isinstance(columns[0].dtype, pd.CategoricalDtype):
            return union_categoricals(columns)
        return pd.concat(columns, ignore_index=True)

    names = parts[0] if parts else {}
    return pd.DataFrame(
        {name: concatenate_columns([part[name] for part in parts]) for name in names}, copy=False
    )


def _read_sample_columns(table: Table, calendar: VisitCalendar) -> dict[str, pd.Series]:
    require_columns(table, VISIT_COLUMNS)
    keys = {
        "participant": table.keys,
        "visit": table.read_labels(table.choose_column(*VISIT_COLUMNS), normalize_visit_code),
    }
    visit_indices = (
        pd.DataFrame(keys).groupby(VISIT_KEY, dropna=False, sort=False).ngroup().to_numpy()
    )
    representative_rows = np.zeros(visit_indices.max(initial=-1) + 1, int)
    representative_rows[visit_indices] = np.arange(len(visit_indices))
    visits = pd.DataFrame(
        {name: convert_to_text(column.iloc[representative_rows]) for name, column in keys.items()}
    )
    return keys | {
        "month": pd.Series(
            calendar.add_visit_times(visits)["month"].to_numpy()[visit_indices], table.index
        ),
        "specimen": _read_specimens(table),
        "project": table.read_labels("PROJECTID", lambda cell: cell.removesuffix(".0")),
        "units": table.read_labels("UNITS"),
        "run_date": table.read_dates("RUNDATE", strict=False),
    }


def _read_specimens(table: Table) -> pd.Series:
    translate_specimen = build_code_translator(load_yaml("ppmi/assays.yaml")["specimens"])
    return table.read_labels("TYPE", lambda name: translate_specimen(name) or name.casefold())


def _read_results(table: Table, column: str) -> dict[str, pd.Series]:
    value, text = table.read_numbers(column, strict=False), table.read_text(column)
    non_numeric = text[value.isna()].dropna().str.casefold()
    censored = pd.Series(index=non_numeric.index, dtype=_CENSORING_DTYPE)
    (
        censored[non_numeric.str.contains(_BELOW_LIMIT_PATTERN)],
        censored[non_numeric.str.contains(_ABOVE_LIMIT_PATTERN)],
    ) = "below", "above"
    limits = non_numeric[censored.notna()]
    value.loc[limits.index] = limits.map(
        {cell: _parse_limit(cell, table) for cell in limits.unique()}
    ).astype(float)
    return {
        "value": value,
        "censored": censored.reindex(table.index),
        "text": text,
    }


def _identify_analytes(table: Table, specimen: pd.Series) -> pd.Series:
    """Map tests to standard analyte names, except for other specimens and dispersion rows."""
    definitions = load_yaml("ppmi/assays.yaml")
    names = {
        test: name for name, entry in definitions["analytes"].items() for test in entry["tests"]
    }
    analyte = table.read_labels("TESTNAME", build_code_translator(names))
    is_excluded = table.read_labels(
        "UNITS", build_code_translator(dict.fromkeys(definitions["dispersion_units"], "dispersion"))
    ).notna()
    for name, entry in definitions["analytes"].items():
        if "specimen" in entry:
            is_excluded |= (analyte == name) & specimen.notna() & (specimen != entry["specimen"])
    return analyte.mask(is_excluded)


def _read_curated_assays(
    download: PpmiDownload, table: Table, calendar: VisitCalendar
) -> list[dict[str, pd.Series]]:
    parts = []
    for analyte, columns in load_yaml("ppmi/columns.yaml")["curated_assays"].items():
        names = {"analyte": analyte, "test": f"{columns[0]} in {table.source.name}"}
        results = _read_curated_results(table, analyte, columns)
        if table.has_column("EVENT_ID") and len(results):
            rows = table.select_rows(table.index.to_series().isin(results.index))
            labels = {key: pd.Series(name, rows.index, "category") for key, name in names.items()}
            parts.append(_read_sample_columns(rows, calendar) | labels | dict(results.items()))
    if parts:
        download.import_log.notes.append(
            f"Precomputed values read from {table.source.name}: CSF assays."
        )
    return parts


def _read_curated_results(table: Table, analyte: str, columns: list[str]) -> pd.DataFrame:
    """Return `value`, `censored` and `text` for the rows that have a result of `analyte`.

    The first of `columns` with a result is read. A row with a limit flag and no value gets the
    limit, or the most extreme measured value if that is beyond the limit.
    """
    results = pd.DataFrame(_read_results(table, columns[0]))
    for column in columns[1:]:
        results.loc[~_has_result(results)] = pd.DataFrame(_read_results(table, column))
    flags = load_yaml("ppmi/columns.yaml")["curated_assay_flags"].get(analyte, {})
    measured_values = results["value"].dropna().tolist()
    for column, (censoring, limit) in flags.items():
        is_flagged = table.read_numbers(column) == 1
        bound = (max if censoring == "above" else min)([limit, *measured_values])
        results.loc[is_flagged, "censored"] = censoring
        results.loc[is_flagged & results["value"].isna(), ["value", "text"]] = bound, f"{column}=1"
    return results[_has_result(results)]


def _has_result(results: pd.DataFrame) -> pd.Series:
    return ~results["text"].fillna("").map(is_missing).astype(bool)


def _read_seed_amplification(table: Table) -> dict[str, pd.Series]:
    columns = load_yaml("ppmi/columns.yaml")["saa"]
    return {
        "analyte": pd.Series("saa", table.index, "category"),
        "test": table.read_text("SAAMethod").fillna("SAA").astype("category"),
        "value": table.read_codes(columns["status"], columns["values"], strict=False).astype(float),
        "censored": pd.Series(index=table.index, dtype=_CENSORING_DTYPE),
        "text": table.read_text(columns["status"]),
    }


def _parse_limit(cell: str, table: Table) -> float:
    match = re.search(r"\d[\d.,]*(e[+-]?\d+)?", cell)
    try:
        return parse_number(match[0], lambda: table.decimal_mark) if match else np.nan
    except ValueError:
        return np.nan
