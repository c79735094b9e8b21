"""Read PPMI's regional FreeSurfer measures."""

import re

import numpy as np
import pandas as pd

from nigra.cohorts.ppmi.download import PpmiDownload
from nigra.cohorts.ppmi.visits import VisitCalendar, keep_one_row_per_visit, read_visit_rows
from nigra.cohorts.responses import VISIT_KEY
from nigra.resources import load_yaml
from nigra.tables.parsing.text import normalize_name
from nigra.tables.wide import read_numeric_columns


def read_freesurfer(download: PpmiDownload, calendar: VisitCalendar) -> pd.DataFrame:
    """Return one row per scan and region of `download`, with visit times from `calendar`.

    Whole-brain summaries are excluded, except for intracranial volume.
    """
    patterns = load_yaml("ppmi/columns.yaml")["freesurfer"]

    def match_columns(names: list[str], kind: str) -> list[str]:
        return [name for name in names if re.search(patterns[kind], normalize_name(name))]

    parts = []
    for name, measure in patterns["tables"].items():
        if (table := download.open_table(name)) is None:
            continue
        rows = read_visit_rows(download, table)
        values, _ = read_numeric_columns(table, match_columns(table.columns, "metadata"))
        # Field strength and head size are read from the volume table only.
        has_covariates = measure == "volume"
        field_strength_columns = (
            match_columns(table.columns, "field_strength")[:1] if has_covariates else []
        )
        rows = rows.assign(
            **{
                column: table.read_numbers(column, strict=False)
                for column in field_strength_columns
            }
        )
        rows = keep_one_row_per_visit(download, table, rows.join(values)).sort_values(VISIT_KEY)
        scans = calendar.add_visit_times(rows[[*VISIT_KEY, "date"]]).drop(columns="date")
        icv_columns = (
            match_columns(list(values), "intracranial_volume")[:1] if has_covariates else []
        )
        summaries = [
            header
            for header in match_columns(list(values), "summaries")
            if header not in icv_columns
        ]
        if summaries:
            download.import_log.notes.append(
                f"{table.source.name}: excluded as whole-brain summaries: {', '.join(summaries)}."
            )
        regions = [column for column in values if column not in icv_columns + summaries]
        for kind, columns in (
            (measure, regions),
            ("intracranial_volume", icv_columns),
            ("field_strength", field_strength_columns),
        ):
            cells = rows[columns].to_numpy(float)
            scan_indices, region_indices = np.nonzero(~np.isnan(cells))
            names = pd.array(columns, "str").take(region_indices)
            parts.append(
                scans.iloc[scan_indices].assign(
                    measure=kind, region=names, value=cells[scan_indices, region_indices]
                )
            )
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
