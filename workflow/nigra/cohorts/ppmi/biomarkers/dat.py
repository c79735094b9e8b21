"""Read PPMI's DaT binding ratios. Each reference region has its quantification pipeline."""

from collections.abc import Mapping, Sequence

import pandas as pd

from nigra.cohorts.ppmi.download import PpmiDownload, require_columns
from nigra.cohorts.ppmi.file_catalog import get_current_file_names
from nigra.cohorts.ppmi.visits import VisitCalendar, keep_one_row_per_visit, read_visit_rows
from nigra.cohorts.responses import VISIT_KEY
from nigra.core.timepoints import select_baseline_rows
from nigra.resources import load_yaml
from nigra.tables.parsing.text import normalize_name
from nigra.tables.table import Table

# Below this fraction of the selected participants, the import report asks for the other table.
_MIN_BASELINE_COVERAGE = 0.8

ColumnNames = Mapping[str, Sequence[str]]


def read_dat(download: PpmiDownload, calendar: VisitCalendar, curated: list[Table]) -> pd.DataFrame:
    """Return the dat table of `download`: one row per scan and reference region.

    All rows of a reference come from one table: that of its pipeline, or else the first of
    `curated` that has its ratios. `calendar` gives the visit months and ages.
    """
    layout = load_yaml("ppmi/columns.yaml")["dat"]
    ratios, absent_tables = {}, []
    for reference, pipeline in layout["references"].items():
        column_names = {
            region: [pattern.format(stem) for pattern in pipeline["columns"]]
            for region, stem in layout["regions"].items()
        }
        if (table := download.open_table(pipeline["table"])) is not None:
            rows = _read_ratios(download, table, column_names)
        else:
            absent_tables.append(get_current_file_names()[pipeline["table"]])
            rows = _read_curated_ratios(download, curated, column_names, reference)
        if not rows.empty:
            ratios[reference] = rows.assign(reference=reference)
    _report_coverage(download, ratios, absent_tables)
    if not ratios:
        return pd.DataFrame()
    scans = pd.concat(ratios.values(), ignore_index=True)
    return calendar.add_visit_times(scans).sort_values([*VISIT_KEY, "reference"])


def _read_ratios(download: PpmiDownload, table: Table, column_names: ColumnNames) -> pd.DataFrame:
    """Read the analysed DaTscans. `column_names` has the accepted names of each region's column."""
    require_columns(table, *column_names.values())
    rows = read_visit_rows(download, table, load_yaml("ppmi/columns.yaml")["dat"]["date"])
    for region, names in column_names.items():
        rows[region] = table.read_numbers(table.choose_column(*names)).loc[rows.index]
    reasons = {
        "scan not analysed": table.read_codes(
            "DATSCAN_ANALYZED", {"No": "no", 0: "no"}, False
        ).notna(),
        "another ligand (TRODAT)": table.read_text("DATSCAN_LIGAND", normalize_name).str.contains(
            "trodat", na=False
        ),
    }
    for reason, applies in reasons.items():
        applies = applies.loc[rows.index]
        download.import_log.record_excluded_rows(
            table.source, rows.loc[applies, "participant"], reason
        )
        rows = rows[~applies]
    return keep_one_row_per_visit(
        download, table, rows.dropna(subset=list(column_names), how="all")
    )


def _read_curated_ratios(
    download: PpmiDownload, curated: list[Table], column_names: ColumnNames, reference: str
) -> pd.DataFrame:
    """Read the first of `curated` that has values in all regions' columns; empty if none has."""
    description = f"DaT ratios against the {reference.replace('_', ' ')} reference"
    for table in curated:
        absent_regions = [
            region
            for region, names in column_names.items()
            if not any(map(table.has_column, names))
        ]
        if len(absent_regions) == len(column_names) or not table.has_column("EVENT_ID"):
            continue
        if absent_regions:
            download.import_log.notes.append(
                f"{table.source.name}: {description} were not read, because there is no column "
                f"for {', '.join(absent_regions)}."
            )
        elif not (rows := _read_ratios(download, table, column_names)).empty:
            download.import_log.notes.append(
                f"Precomputed values read from {table.source.name}: {description}."
            )
            return rows
    return pd.DataFrame()


def _report_coverage(
    download: PpmiDownload, ratios: Mapping[str, pd.DataFrame], absent_tables: list[str]
) -> None:
    """Name `absent_tables` unless one reference of `ratios` covers the selected participants."""
    counts = (select_baseline_rows(rows)["participant"].nunique() for rows in ratios.values())
    covered_count, selected_count = max(counts, default=0), len(download.selected_ids)
    if covered_count >= _MIN_BASELINE_COVERAGE * selected_count:
        return
    download.import_log.absent_tables += absent_tables
    if ratios and absent_tables:
        download.import_log.notes.append(
            f"Only {covered_count} of {selected_count} selected participants have baseline DaT "
            f"ratios from one pipeline. Add {' and '.join(absent_tables)} to the download; PPMI "
            "lists the occipital ratios of the first cohort among its archived tables."
        )
