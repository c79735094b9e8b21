"""Read the PPMI variables that only stages and milestones need."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from nigra.cohorts.instruments import InstrumentItem
from nigra.cohorts.ppmi.download import PpmiDownload
from nigra.cohorts.ppmi.visits import (
    VISIT_COLUMNS,
    VisitCalendar,
    keep_one_row_per_visit,
    read_visit_rows,
)
from nigra.cohorts.responses import VISIT_KEY, mask_invalid_responses
from nigra.resources import load_yaml
from nigra.tables.parsing.numbers import is_missing
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table

_COLUMNS = [*VISIT_KEY, "month", "name", "value"]


def read_staging_inputs(
    download: PpmiDownload,
    calendar: VisitCalendar,
    participants: pd.DataFrame,
    status: Table | None,
    curated: Sequence[Table],
) -> pd.DataFrame:
    """Return the staging_inputs table: one row per participant, visit and variable.

    Parameters
    ----------
    download : the source of the tables that resources/ppmi/staging.yaml names.
    calendar : gives the months of visits and dates.
    participants : the selected rows of `read_participants`.
    status : the status table, if the download has one.
    curated : the curated tables, newest first.

    Returns
    -------
    Rows with participant, visit, month, name and value. Genes, REM sleep behavior disorder and
    vital status belong to the participant, and have no visit or month.
    """
    parts = [*_read_visit_columns(download), *_read_seed_amplification(download)]
    available_names = {name for part in parts for name in part.dropna(axis="columns", how="all")}
    parts += [_read_curated_columns(download, table, available_names) for table in curated]
    dated_parts = [
        calendar.add_visit_times(part)
        .drop(columns=["date", "age"])
        .melt([*VISIT_KEY, "month"], var_name="name")
        for part in parts
        if len(part)
    ]
    has_rbd = participants["subgroup"].str.contains("rbd", na=False).astype(float)
    attributes = pd.concat(
        [has_rbd.to_frame("rbd"), _read_genes(download), _read_deaths(download, calendar, status)],
        axis="columns",
    )
    undated = (
        attributes.rename_axis("participant").reset_index().melt("participant", var_name="name")
    )
    rows = pd.concat([*dated_parts, undated], ignore_index=True).reindex(columns=_COLUMNS)
    rows = rows.astype({"visit": "str", "name": "str", "value": float}).dropna(subset="value")
    return rows.drop_duplicates([*VISIT_KEY, "name"], ignore_index=True)


def _read_visit_columns(download: PpmiDownload) -> Iterator[pd.DataFrame]:
    for name, ranges in load_yaml("ppmi/staging.yaml")["visit_columns"].items():
        if (table := download.open_table(name)) is None:
            continue
        if absent_columns := [column for column in ranges if not table.has_column(column)]:
            download.import_log.notes.append(
                f"{table.source.name} lacks {', '.join(absent_columns)}; milestones that need them "
                "are not assessed."
            )
        if len(absent_columns) == len(ranges):
            continue
        rows = read_visit_rows(download, table)
        for column, (minimum, maximum) in ranges.items():
            rows[column] = mask_invalid_responses(
                table.read_numbers(column).loc[rows.index].to_numpy(),
                InstrumentItem(column, None, minimum, maximum, (), ()),
                rows["participant"],
                table.source,
                column,
                download.import_log,
            )
        yield keep_one_row_per_visit(download, table, rows)


def _read_seed_amplification(download: PpmiDownload) -> Iterator[pd.DataFrame]:
    """Yield each visit's conclusive CSF result, from the preferred assay and its latest run."""
    columns, rules = load_yaml("ppmi/columns.yaml")["saa"], load_yaml("ppmi/staging.yaml")["saa"]
    table = download.open_table("saa")
    if table is None:
        return
    if not table.has_column(columns["status"]):
        download.import_log.record_ignored_file(
            table.source, "seed amplification table without a status column"
        )
        return
    is_positive = table.read_codes(columns["status"], columns["values"], strict=False).astype(float)
    other_type = table.read_codes("SAA_Type", dict.fromkeys(rules["other_types"], "other"), False)
    is_csf = table.read_codes("TYPE", load_yaml("ppmi/assays.yaml")["specimens"], False) == "csf"
    project = table.read_text("PROJECTID", lambda cell: cell.removesuffix(".0"))
    rows = read_visit_rows(download, table).assign(
        saa=is_positive.mask(other_type.notna() & is_positive.notna(), 0.0).where(
            is_csf | table.read_text("TYPE").isna()
        ),
        is_preferred=project == rules["preferred_project"],
        run_date=table.read_dates("RUNDATE", strict=False),
    )
    rows = rows.dropna(subset=["participant", "visit", "saa"]).sort_values(
        ["is_preferred", "run_date"], na_position="first", kind="stable"
    )
    yield rows.drop_duplicates(VISIT_KEY, keep="last").drop(columns=["is_preferred", "run_date"])


def _read_curated_columns(
    download: PpmiDownload, table: Table, available_names: Collection[str]
) -> pd.DataFrame:
    values = {}
    for name, entry in load_yaml("ppmi/staging.yaml")["curated"].items():
        if not table.has_column(column := entry["column"]):
            continue
        is_fallback = entry.get("fallback") and name not in available_names
        codes = {code: str(value) for code, value in entry.get("codes", {}).items()}
        values[name if is_fallback else f"curated_{name}"] = (
            table.read_codes(column, codes, strict=False).astype(float)
            if codes
            else table.read_numbers(column, strict=False)
        )
    if not values or not any(map(table.has_column, VISIT_COLUMNS)):
        return pd.DataFrame()
    return read_visit_rows(download, table, ["visit_date"]).join(pd.DataFrame(values))


def _read_genes(download: PpmiDownload) -> pd.DataFrame:
    """Return 1 for a carrier and 0 for a tested non-carrier, as participants x genes."""
    if (table := download.open_table("genetic_consensus")) is None:
        return pd.DataFrame()

    def parse_carrier_status(cell: str) -> str | None:
        return None if is_missing(cell) else "0" if cell in {"0", "0.0", "0,0"} else "1"

    carriers = {
        gene: table.read_text(column, parse_carrier_status).astype(float)
        for column, gene in load_yaml("ppmi/staging.yaml")["genes"].items()
    }
    return pd.DataFrame(carriers).groupby(table.read_identifiers()).max()


def _read_deaths(
    download: PpmiDownload, calendar: VisitCalendar, status: Table | None
) -> pd.DataFrame:
    """Return `deceased` (1 or 0), `death_month` and `exit_month` by participant.

    The table is empty unless the download records deaths. The conclusion form's date takes
    precedence over that of the status, which may be the date of notification.
    """
    records = []

    def add_records(table: Table, is_deceased: pd.Series, date_column: str) -> None:
        participant_ids = table.read_identifiers()
        dates = table.read_dates(date_column, strict=False)
        months = calendar.count_months_from_baseline(participant_ids, dates)
        rows = {"deceased": is_deceased.astype(float), "death_month": months.where(is_deceased)}
        table_records = pd.DataFrame(rows | {"exit_month": months.mask(is_deceased)})
        records.append(table_records.set_axis(pd.Index(participant_ids)))

    if (conclusion := download.open_table("conclusion")) is not None:
        if conclusion.has_column("WDDEATH"):
            add_records(conclusion, conclusion.read_numbers("WDDEATH") == 1, "WDDT")
        else:
            download.import_log.record_ignored_file(
                conclusion.source, "a conclusion form without WDDEATH"
            )
    if status is not None:
        deceased_status = normalize_name(load_yaml("ppmi/staging.yaml")["deceased_status"])
        is_deceased = status.read_text("ENROLL_STATUS", normalize_name) == deceased_status
        if is_deceased.any():
            add_records(status, is_deceased, "STATUS_DATE")
    if not records:
        return pd.DataFrame()
    by_participant = pd.concat(records).groupby(level=0)
    vital_status = by_participant.agg(
        {"deceased": "max", "death_month": "first", "exit_month": "first"}
    ).reindex(download.selected_ids)
    return vital_status.assign(deceased=np.nan_to_num(vital_status["deceased"]))
