"""Write a second simulated cohort as PDBP's DMR export or AMP-PD release."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from nigra.cohorts.pdbp.file_catalog import AMP_PD, DMR
from nigra.resources import get_resource_path, load_yaml
from nigra.simulate.clinical.forms import draw_clinical_tables
from nigra.simulate.cohort import TRUTH_COLUMNS, SimulatedCohort, draw_cohort
from nigra.simulate.course import compute_dose
from nigra.simulate.files import write_csv, write_simulation_marker

_LAYOUTS = ["dmr", "amp_pd"]
_VISIT_KEY = ["PATNO", "EVENT_ID"]
_MAX_MONTH = 36
# PDBP enrolls later in the disease than PPMI does.
_EXTRA_DURATION_YEARS = 1.0
_DIAGNOSES = {
    "pd": "Parkinson's disease",
    "control": "No PD Nor Other Neurological Disorder",
    "other": "Progressive Supranuclear Palsy",
}
_MOCA_DOMAINS = {
    "moca_visuospatial": "MCAALTTM|MCACUBE|MCACLCK",
    "moca_naming": "MCALION|MCARHINO|MCACAMEL",
    "moca_digits": "MCA[FB]DS",
    "moca_delayed_recall": "MCAREC",
    "moca_orientation": "MCA(?:DATE|MONTH|YR|DAY|PLACE|CITY)",
}
_PPMI_PARTICIPANT_COUNT = 20


def write_pdbp(
    folder: Path, people: int, layout: str, seed: int, separation: float = 4.0
) -> pd.DataFrame:
    """Call `write_pdbp_download`, under the released parameter names.

    `folder` is its `output_directory`, and `people` its `participant_count`.
    """
    return write_pdbp_download(folder, people, layout, seed, separation)


def write_pdbp_download(
    output_directory: Path, participant_count: int, layout: str, seed: int, separation: float = 4.0
) -> pd.DataFrame:
    """Write a simulated PDBP download.

    A seed gives the same participants and responses in both layouts, under each one's identifiers.

    Parameters
    ----------
    output_directory : the directory of the download, which is created.
    participant_count : the number of participants.
    layout : "dmr" or "amp_pd".
    seed : the seed of all draws.
    separation : the distance between biotype centers, in within-biotype SDs.

    Returns
    -------
    The ground truth: one row per participant, with `TRUTH_COLUMNS`.
    """
    if layout not in _LAYOUTS:
        raise ValueError(f"layout must be one of {_LAYOUTS}, not {layout!r}.")
    rng = np.random.default_rng([seed, 2])
    cohort = _draw_pdbp_cohort(participant_count, separation, rng)
    tables = _draw_tables(cohort, rng)
    write_simulation_marker(output_directory)
    with get_resource_path("pdbp/headers.csv").open(encoding="utf-8") as file:
        entries = [entry for entry in csv.DictReader(file) if entry["layout"] == layout]
    for entry in entries:
        write_table = _write_dmr if layout == "dmr" else _write_amp_pd
        write_table(
            tables[entry["table"]], entry["file"], entry["header"].split(","), output_directory
        )
    format_ids = _format_guids if layout == "dmr" else _format_amp_pd_ids
    return cohort.participants[TRUTH_COLUMNS].assign(
        participant=format_ids(cohort.participants["participant"])
    )


def _draw_pdbp_cohort(
    participant_count: int, separation: float, rng: np.random.Generator
) -> SimulatedCohort:
    cohort = draw_cohort(participant_count, separation, rng)
    participants, visits = cohort.participants.copy(), cohort.visits
    participants["group"] = participants["group"].where(
        participants["group"].isin(list(_DIAGNOSES)), "other"
    )
    participants.loc[participants["arm"] == "screen_failure", "group"] = "other"
    visits = visits[(visits["month"] <= _MAX_MONTH) & (visits["visit"] != "ST")]
    is_treated_at_baseline = (
        visits["has_disease"] & (rng.random(participant_count) < 0.8)[visits["participant_index"]]
    )
    visits = visits.assign(
        years=visits["years"] + _EXTRA_DURATION_YEARS,
        treated=visits["treated"] | is_treated_at_baseline,
        dose=visits["dose"].mask(
            is_treated_at_baseline,
            compute_dose(visits["motor_rate"], 12 * (visits["years"] + _EXTRA_DURATION_YEARS)),
        ),
    )
    return SimulatedCohort(participants, visits.reset_index(drop=True))


def _draw_tables(cohort: SimulatedCohort, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """Draw the tables, with PPMI's item names and the column names of pdbp/tables.yaml."""
    forms = draw_clinical_tables(cohort, is_legacy=False, rng=rng)
    exams = forms["updrs3"].drop_duplicates(_VISIT_KEY, keep="last")
    forms["updrs3"] = exams.assign(
        state=exams["PDSTATE"], treated=exams["PD_MED_USE"].map({0: "No", 1: "Yes"})
    )
    moca = forms["moca"].replace({"EVENT_ID": {"SC": "BL"}})
    forms["moca"] = moca.assign(
        **{name: moca.filter(regex=items).sum(axis=1) for name, items in _MOCA_DOMAINS.items()}
    )
    forms["updrs1"] = _join_forms(forms["updrs1_rater"], forms["updrs1_patient"])
    forms["updrs"] = _join_forms(*(forms[f"updrs{part}"] for part in range(1, 5)))
    visits = cohort.visits.rename(columns={"participant": "PATNO", "visit": "EVENT_ID"})
    visits = visits[visits["month"] >= 0]
    visit_times = visits[[*_VISIT_KEY, "month", "site"]].assign(
        age_in_months=visits["date"] - visits["born"]
    )
    participants = cohort.participants
    participant_rows = pd.DataFrame(
        {
            "PATNO": participants["participant"],
            "month": 0,
            "case": participants["group"].map(
                {"pd": "Case", "control": "Control", "other": "Case"}
            ),
            "diagnosis": participants["group"].map(_DIAGNOSES),
            "diagnosis_age": (participants["age"] - 3).round().where(participants["has_disease"]),
            "sex": participants["sex"].str.title(),
            "age_at_baseline": participants["age"].round(),
            "mother": np.where(rng.random(len(participants)) < 0.1, "Yes", "No"),
        }
    )
    participant_tables = (
        "demographics neurological_exam catalogue family_history pd_diagnosis".split()
    )
    return {
        name: form.merge(visit_times, on=_VISIT_KEY) for name, form in forms.items()
    } | dict.fromkeys([*participant_tables, "case_control", "participants"], participant_rows)


def _join_forms(*forms: pd.DataFrame) -> pd.DataFrame:
    joined = pd.concat([form.set_index(_VISIT_KEY) for form in forms], axis="columns")
    return joined.loc[:, ~joined.columns.duplicated()].reset_index()


def _rename_columns(table: pd.DataFrame, layout: int) -> pd.DataFrame:
    names = dict(load_yaml("pdbp/tables.yaml")["columns"])
    for items in load_yaml("pdbp/items.yaml").values():
        names |= items
    return table.rename(
        columns={
            standard_name: pair[layout] or standard_name for standard_name, pair in names.items()
        }
    )


def _write_dmr(table: pd.DataFrame, form: str, header: list[str], output_directory: Path) -> None:
    table = table.assign(
        GUID=_format_guids(table["PATNO"]),
        visit=table["month"].map("{} months".format).mask(table["month"] == 0, "Baseline"),
    ).replace({"NP3PSTBL": {101: load_yaml("pdbp/tables.yaml")["unable_to_rate"]}})
    if "MSEADLG" in table:
        table["MSEADLG"] = (table["MSEADLG"] / 100).round(1)
    table = _rename_columns(table, DMR).rename(
        columns={name.split(".")[-1]: name for name in header}
    )
    write_csv(
        table, header, output_directory / f"query_result_{form}_2025-07-22T10-15-00.csv", "utf-8"
    )
    if form == "MoCA":
        virtual_header = [name.replace("MoCA.", "MoCA_VirtualVisit.", 1) for name in header]
        path = output_directory / "query_result_MoCA_VirtualVisit_2025-07-22T10-16-00.csv"
        write_csv(
            table.iloc[:5].reindex(columns=header).set_axis(virtual_header, axis=1),
            virtual_header,
            path,
            "utf-8",
        )


def _write_amp_pd(
    table: pd.DataFrame, file_stem: str, header: list[str], output_directory: Path
) -> None:
    table = table.assign(
        participant_id=_format_amp_pd_ids(table["PATNO"]),
        GUID=_format_guids(table["PATNO"]),
        visit="M" + table["month"].astype(str),
        study="PDBP",
    ).replace({"NP3PSTBL": {101: np.nan}, "state": {"ON": "On", "OFF": "Off"}})
    # Every file of a release also holds PPMI's participants.
    ppmi = table[table["PATNO"].astype(int) < 3000 + _PPMI_PARTICIPANT_COUNT]
    ppmi = ppmi.assign(participant_id="PP-" + ppmi["PATNO"], GUID=None, study="PPMI")
    release_directory = (
        output_directory
        / "2023_v4release_1027"
        / ("" if file_stem.startswith("amp_pd") else "clinical")
    )
    write_csv(
        _rename_columns(pd.concat([table, ppmi]), AMP_PD),
        header,
        release_directory / f"{file_stem}.csv",
        "utf-8",
    )
    write_csv(
        pd.DataFrame({"name": header}),
        ["name"],
        release_directory / f"{file_stem}_dictionary.csv",
        "utf-8",
    )


def _format_guids(numbers: pd.Series) -> pd.Series:
    return "PDSM" + numbers.str.zfill(6)


def _format_amp_pd_ids(numbers: pd.Series) -> pd.Series:
    return "PD-" + _format_guids(numbers)
