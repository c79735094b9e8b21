"""Write a simulated cohort as a PPMI download."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from nigra.resources import get_resource_path
from nigra.simulate.clinical.assays import draw_laboratory_tables
from nigra.simulate.clinical.demographics import draw_demographic_tables
from nigra.simulate.clinical.forms import draw_clinical_tables
from nigra.simulate.clinical.imaging_tables import draw_dat_tables, draw_freesurfer_tables
from nigra.simulate.clinical.outcomes import draw_outcome_tables
from nigra.simulate.cohort import TRUTH_COLUMNS, SimulatedCohort, draw_cohort
from nigra.simulate.files import write_csv, write_simulation_marker

_LAYOUTS = ["legacy", "current", "mixed"]
_DOWNLOAD_DATES = ["22Jul2025", "23Jul2025"]
_AUDIT_COLUMNS = {"F_STATUS": "V", "ORIG_ENTRY": "01/2020", "LAST_UPDATE": "2020-06-01 12:00:00.0"}
_DECOY_FILE_NAMES = {
    "biospecimen": "Pilot_Biospecimen_Analysis_Results",
    "upsit": "Remote_University_of_Pennsylvania_Smell_Identification_Test",
    "updrs2": "MDS_UPDRS_Part_II__Online_",
    "dat_sbr": "DaTscan_Imaging",
}
# In a mixed download, these tables exist only as archived files.
_ARCHIVED_ONLY_TABLES = ["hvlt", "benton", "cranial_nerves", "site"]
# These exist as both a current and an archived file.
_DUPLICATED_TABLES = ["updrs3", "demographics", "upsit"]
_UNMATCHED_ID = "999999"


def write_download(
    folder: Path,
    people: int,
    layout: str,
    seed: int,
    separation: float = 4.0,
    other_tests: int = 0,
) -> pd.DataFrame:
    """Call `write_ppmi_download`, under the released parameter names.

    `folder` is its `output_directory`, `people` its `participant_count`, and `other_tests` its
    `other_test_count`.
    """
    return write_ppmi_download(folder, people, layout, seed, separation, other_tests)


def write_ppmi_download(
    output_directory: Path,
    participant_count: int,
    layout: str,
    seed: int,
    separation: float = 4.0,
    other_test_count: int = 0,
) -> pd.DataFrame:
    """Write a simulated PPMI download.

    A seed gives the same participants and measurements in every layout.

    Parameters
    ----------
    output_directory : the directory of the download, which is created.
    participant_count : the number of participants in all study arms together.
    layout : "legacy", "current" or "mixed".
    seed : the seed of all draws.
    separation : the distance between biotype centers, in within-biotype SDs; 0 gives one cluster.
    other_test_count : the number of irrelevant assays per sample.

    Returns
    -------
    The ground truth: one row per participant, with `TRUTH_COLUMNS`.
    """
    if layout not in _LAYOUTS:
        raise ValueError(f"layout must be one of {_LAYOUTS}, not {layout!r}.")
    cohort = draw_cohort(participant_count, separation, np.random.default_rng([seed, 0]))
    write_simulation_marker(output_directory)
    with get_resource_path("ppmi/headers.csv").open(encoding="utf-8") as file:
        entries = list(csv.DictReader(file))
    for file_layout in ["legacy", "current"] if layout == "mixed" else [layout]:
        tables = draw_ppmi_tables(cohort, file_layout == "legacy", seed, other_test_count)
        for file_index, entry in enumerate(row for row in entries if row["layout"] == file_layout):
            name, stem = entry["table"], entry["file"]
            date = _DOWNLOAD_DATES[file_index % 2]
            if layout == "mixed" and file_layout == "legacy":
                if name not in _ARCHIVED_ONLY_TABLES + _DUPLICATED_TABLES:
                    continue
                stem = f"Archived_PPMI_Data/{stem}-Archived_{date}"
            elif layout == "mixed" and name in _ARCHIVED_ONLY_TABLES:
                continue
            elif file_layout == "current" and name != "curated":
                stem = f"{stem}_{date}"
            header = entry["header"].split(",") if entry["header"] else list(tables[name])
            _write_table(tables[name], header, output_directory / f"{stem}.csv")
            if name in _DECOY_FILE_NAMES:
                _write_table(
                    tables[name].iloc[:5],
                    header,
                    output_directory / f"{_DECOY_FILE_NAMES[name]}.csv",
                )
    truth = cohort.participants
    return truth.loc[(truth["arm"] != "later") | (layout != "legacy"), TRUTH_COLUMNS]


def draw_ppmi_tables(
    cohort: SimulatedCohort, is_legacy: bool, seed: int, other_test_count: int
) -> dict[str, pd.DataFrame]:
    """Draw every table of a PPMI download.

    Parameters
    ----------
    cohort : the participants and visits.
    is_legacy : whether to use the legacy layout's codes, and omit those who enrolled after it.
    seed : the seed of the measurements.
    other_test_count : the number of irrelevant assays per sample.

    Returns
    -------
    The tables, by their names in resources/ppmi/files.yaml.
    """
    streams = np.random.default_rng([seed, 1]).spawn(6)
    tables = {
        **draw_demographic_tables(cohort, is_legacy, streams[0]),
        **draw_clinical_tables(cohort, is_legacy, streams[1]),
        **draw_laboratory_tables(cohort, other_test_count, streams[2]),
        **draw_dat_tables(cohort, streams[3]),
        **draw_freesurfer_tables(cohort, streams[4]),
        **draw_outcome_tables(cohort, streams[5]),
    }
    if is_legacy:
        later_ids = cohort.participants.loc[cohort.participants["arm"] == "later", "participant"]
        tables = {name: table[~table["PATNO"].isin(later_ids)] for name, table in tables.items()}
    # An exam entered twice, and a record whose identifier is not in the status table.
    tables["updrs3"] = pd.concat([tables["updrs3"], tables["updrs3"].iloc[5::400]])
    tables["vitals"] = pd.concat(
        [tables["vitals"], tables["vitals"].iloc[:1].assign(PATNO=_UNMATCHED_ID)]
    )
    return tables


def _write_table(table: pd.DataFrame, header: list[str], path: Path) -> None:
    """Write `table` as PPMI does: with audit columns, quoted fields and Windows-1252 encoding."""
    table = table.reset_index(drop=True).assign(
        REC_ID=np.arange(len(table)) + 100_000, **_AUDIT_COLUMNS
    )
    write_csv(table, header, path, "cp1252")
