"""Import a PPMI download as feature tables."""

from pathlib import Path

import pandas as pd

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.instruments import load_instruments
from nigra.cohorts.ppmi.biomarkers.assays import read_assays
from nigra.cohorts.ppmi.biomarkers.dat import read_dat
from nigra.cohorts.ppmi.biomarkers.freesurfer import read_freesurfer
from nigra.cohorts.ppmi.biomarkers.genetics import read_genetics
from nigra.cohorts.ppmi.clinical.curated import read_curated_scores
from nigra.cohorts.ppmi.clinical.forms import read_forms
from nigra.cohorts.ppmi.clinical.ledd import compute_ledd, open_medication_log
from nigra.cohorts.ppmi.clinical.staging_inputs import read_staging_inputs
from nigra.cohorts.ppmi.download import PpmiDownload, require_columns
from nigra.cohorts.ppmi.file_catalog import get_current_file_names
from nigra.cohorts.ppmi.participants import PARTICIPANT_TABLES, read_participants
from nigra.cohorts.ppmi.selection import select_participants
from nigra.cohorts.ppmi.visits import VisitCalendar, read_recorded_ages
from nigra.cohorts.responses import VISIT_KEY, ItemResponses
from nigra.cohorts.scores import add_updrs_totals
from nigra.exceptions import InputError
from nigra.tables.schemas import FEATURE_SCHEMAS
from nigra.tables.table import Table

# Groups of alternative tables. The first is reported as absent if the download has none.
_EXPECTED_TABLES = [
    *([name] for name in "status demographics socio_economics family_history pd_diagnosis".split()),
    *([name] for name in "biospecimen freesurfer_thickness freesurfer_volume".split()),
    ["curated_current", "curated", "site"],
    ["ledd", "conmed"],
    ["cognitive_categorization"],
    ["primary_diagnosis", "prodromal_diagnosis"],
    ["neuro_exam", "cranial_nerves"],
]
# Newest first.
_CURATED_TABLES = ["curated_current", "curated"]


def import_ppmi(
    root: Path, selection: str, import_log: ImportLog, thread_count: int = 1
) -> dict[str, pd.DataFrame]:
    """Import a PPMI download in the legacy, current or mixed layout.

    Parameters
    ----------
    root : the download's directory or zip file.
    selection : "de_novo", "all" or the path of a table of participants.
    import_log : records the files, rows and participants that are used or excluded.
    thread_count : with 2 or more, the assay table is parsed on a second thread.

    Returns
    -------
    The cohort feature tables, by name. A table is empty if the download has no data for it.
    """
    download = PpmiDownload(root, import_log)
    if thread_count > 1:
        download.prefetch_table("biospecimen")
    participants, participant_tables = _import_participants(download, selection)
    curated = [participant_tables[name] for name in _CURATED_TABLES if name in participant_tables]
    forms = read_forms(download)
    medication_log = open_medication_log(download)
    precomputed_scores = read_curated_scores(
        download, curated, list(forms) if medication_log is None else [*forms, "ledd"]
    )
    calendar = VisitCalendar(
        [*forms.values(), *precomputed_scores], participants, read_recorded_ages(download)
    )

    visits = calendar.add_visit_times(calendar.dates.reset_index())
    visits = visits.sort_values(["participant", "month", "visit"], ignore_index=True)
    responses = ItemResponses(forms, visits)
    scores = responses.compute_scores(participants["education"])
    if medication_log is not None:
        scores["ledd"] = compute_ledd(
            download, medication_log, visits, responses.get_treatment_status()
        )
    for rows in precomputed_scores:
        aligned = visits[VISIT_KEY].merge(rows.drop(columns="date"), how="left", on=VISIT_KEY)
        scores = scores.assign(**aligned.drop(columns=VISIT_KEY))

    assays = read_assays(download, calendar, curated)
    features = {
        "participants": participants.reset_index().filter(FEATURE_SCHEMAS["participants"].names),
        "items": responses.build_items_table(),
        "scores": add_updrs_totals(scores),
        "assays": assays,
        "genetics": read_genetics(download, assays, curated),
        "dat": read_dat(download, calendar, curated),
        "freesurfer": read_freesurfer(download, calendar),
        "staging_inputs": read_staging_inputs(
            download, calendar, participants, participant_tables.get("status"), curated
        ),
    }
    listed_tables = {name for alternatives in _EXPECTED_TABLES for name in alternatives}
    import_log.absent_tables += [
        get_current_file_names()[alternatives[0]]
        for alternatives in _EXPECTED_TABLES
        + [[form] for form in load_instruments() if form not in listed_tables]
        if import_log.get_used_table_names().isdisjoint(alternatives)
    ]
    cohort_label = pd.Categorical(["ppmi"])
    return {
        name: rows.assign(cohort=cohort_label.repeat(len(rows))) for name, rows in features.items()
    }


def _import_participants(
    download: PpmiDownload, selection: str
) -> tuple[pd.DataFrame, dict[str, Table]]:
    """Return the selected participants, and their rows of `PARTICIPANT_TABLES` by name."""
    tables = {
        table_name: opened
        for table_name in PARTICIPANT_TABLES
        if (opened := download.open_unfiltered_table(table_name)) is not None
    }
    if not tables:
        raise InputError(
            f"{download.root} has no table that lists the participants. Add Participant_Status "
            "(Patient_Status in a legacy download) and Demographics."
        )
    if "status" in tables:
        require_columns(tables["status"], ["COHORT", "COHORT_DEFINITION", "ENROLL_CAT"])
    participants = read_participants(tables, download.import_log)
    download.set_participants(
        participants.index, select_participants(participants, selection, download.import_log)
    )
    tables = {name: download.filter_selected_rows(table) for name, table in tables.items()}
    return participants.loc[download.selected_ids], tables
