"""Helpers for the tests of the PPMI import."""

import io
from functools import cache

import pandas as pd

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.ppmi.loader import import_ppmi
from nigra.tables.store import write_features

STATUS = "PATNO,COHORT,ENROLL_DATE\n3001,1,02/2011\n3002,1,02/2011\n3003,2,02/2011\n"
SDMT = "Symbol_Digit_Modalities_Test"
ASSAY_HEADER = "PATNO,CLINICAL_EVENT,TYPE,TESTNAME,TESTVALUE,UNITS,RUNDATE,PROJECTID\n"


def import_ppmi_files(directory, files, cohort="de_novo", status=STATUS):
    """Import `files`, given as text or rows; return the tables as stored, and the import log."""
    download_directory = directory / "download"
    for name, content in ({"Participant_Status": status} | files).items():
        if content is not None:
            path = download_directory / f"{name}.csv"
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_text(content if is_text else pd.DataFrame(content).to_csv(index=False))
    import_log = ImportLog()
    stored = {
        name: _round_trip_table(name, rows) if len(rows) else _get_empty_table(name).copy()
        for name, rows in import_ppmi(download_directory, cohort, import_log).items()
    }
    return stored | import_log.build_tables() | {"summary": import_log.build_summary()}


def _round_trip_table(name, rows):
    write_features(name, rows, buffer := io.BytesIO())
    return pd.read_parquet(buffer)


@cache
def _get_empty_table(name):
    return _round_trip_table(name, pd.DataFrame())


def list_cells(frame, columns):
    selected = frame[columns.split()].astype(object)
    rows = selected.where(selected.notna(), None).to_numpy().tolist()
    return [row[0] if len(row) == 1 else tuple(row) for row in rows]


def format_sdmt_csv(value, extra=""):
    return f"PATNO,EVENT_ID,SDMTOTAL,{extra}\n3001,BL,{value},\n"
