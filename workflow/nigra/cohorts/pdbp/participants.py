"""Select PDBP's participants, and read their demographics and diagnostic groups."""

from collections.abc import Callable, Mapping

import pandas as pd

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.pdbp.export import PdbpTable
from nigra.cohorts.pdbp.file_catalog import AMP_PD
from nigra.cohorts.pdbp.visits import read_visit_months
from nigra.exceptions import InputError
from nigra.resources import load_yaml
from nigra.tables.parsing.codes import build_code_translator
from nigra.tables.parsing.numbers import mask_missing_marker
from nigra.tables.parsing.text import normalize_name

_STUDY_BY_ID_PREFIX = {"PD-": "pdbp", "PP-": "ppmi"}


def select_participants(
    pdbp_tables: Mapping[str, PdbpTable], exclude_ppmi_overlap: bool, import_log: ImportLog
) -> pd.Index:
    """Return the sorted identifiers of the PDBP participants in `pdbp_tables`.

    An AMP-PD release includes other studies. Their participants are excluded and recorded in
    `import_log`; with `exclude_ppmi_overlap`, so are those who have a PPMI participant's GUID.
    """
    participant_ids = (
        pd.concat([pdbp_table.participant_ids for pdbp_table in pdbp_tables.values()])
        .dropna()
        .unique()
    )
    participant_ids = pd.Index(participant_ids, name="participant").sort_values()
    first_table = next(iter(pdbp_tables.values()))
    if first_table.layout != AMP_PD:
        return participant_ids
    study = pd.Series(
        participant_ids.str[:3].str.upper().map(_STUDY_BY_ID_PREFIX), participant_ids, "str"
    )
    if study_table := pdbp_tables.get("participants"):
        recorded_study = (
            study_table.table.read_text("study", normalize_name)
            .groupby(study_table.participant_ids)
            .first()
        )
        study = recorded_study.reindex(participant_ids).fillna(study)
    reasons = pd.Series("in the AMP-PD release, but not in PDBP", participant_ids).mask(
        study == "pdbp"
    )
    if exclude_ppmi_overlap:
        guids = _read_first_values(
            pdbp_tables,
            lambda pdbp_table: pdbp_table.table.read_text("GUID", mask_missing_marker),
            participant_ids,
        )
        is_in_both_studies = guids.isin(guids[study == "ppmi"].dropna()) & (study == "pdbp")
        reasons = reasons.mask(is_in_both_studies, "in PDBP, with the GUID of a PPMI participant")
    if reasons.notna().all():
        raise InputError(
            f"{first_table.table.source} and the tables beside it contain no PDBP participant. Add "
            "amp_pd_participants.csv, whose column study gives each participant's cohort."
        )
    import_log.record_excluded_participants(reasons.dropna())
    return participant_ids[reasons.isna()]


def read_participants(
    pdbp_tables: Mapping[str, PdbpTable],
    participant_ids: pd.Index,
    visits: pd.DataFrame,
    import_log: ImportLog,
) -> pd.DataFrame:
    """Read demographics and diagnostic groups.

    Parameters
    ----------
    pdbp_tables : the tables from `open_export`.
    participant_ids : the selected participants.
    visits : the rows of `read_visit_rows` for all forms; they give the age if no table does.
    import_log : receives notes on uncertain groups.

    Returns
    -------
    One row per participant, indexed by `participant_ids`.
    """

    def read_text(name: str) -> pd.Series:
        return _read_first_values(
            pdbp_tables,
            lambda table: table.table.read_text(table.find_column(name), _normalize_label),
            participant_ids,
        )

    def read_number(name: str) -> pd.Series:
        return _read_first_values(
            pdbp_tables,
            lambda table: table.table.read_numbers(table.find_column(name), strict=False),
            participant_ids,
        )

    def read_flag(name: str, code_list: str) -> pd.Series:
        return _read_first_values(
            pdbp_tables, lambda table: table.read_codes(name, code_list), participant_ids
        ).astype(float)

    visits = visits.sort_values("month", key=abs, kind="stable")
    baseline_age = (visits["age"] - visits["month"] / 12).groupby(visits["participant"]).first()
    age = read_number("age_at_baseline").fillna(baseline_age.reindex(participant_ids))
    relatives = pd.concat(
        [read_flag(relative, "yes_or_no") for relative in ("mother", "father", "relative")]
    )
    diagnosis_age = read_number("diagnosis_age")
    return pd.DataFrame(
        {
            "group": _assign_groups(pdbp_tables, participant_ids, import_log),
            "sex": _read_first_values(
                pdbp_tables,
                lambda pdbp_table: pdbp_table.read_codes("sex", strict=True),
                participant_ids,
            ),
            "age": age,
            "site": read_text("site"),
            "race": read_text("race"),
            "hispanic": read_flag("hispanic", "hispanic").astype("boolean"),
            "family_history": relatives.groupby("participant").max().astype("boolean"),
            "diagnosis_age": diagnosis_age,
            # Ages in whole years can put a recent diagnosis after baseline.
            "duration": (age - diagnosis_age).clip(lower=0),
        },
        participant_ids,
    )


def _assign_groups(
    pdbp_tables: Mapping[str, PdbpTable], participant_ids: pd.Index, import_log: ImportLog
) -> pd.Series:
    """Assign groups from the case status and diagnosis at the first visit."""

    def read_label(name: str) -> pd.Series:
        return _read_first_values(
            pdbp_tables,
            lambda table: table.table.read_text(table.find_column(name), _parse_permissible_value),
            participant_ids,
        )

    diagnosis = read_label("diagnosis")
    status = read_label("case").map(
        build_code_translator(load_yaml("pdbp/tables.yaml")["codes"]["case"]), "ignore"
    )
    status = status.astype("str")
    pd_diagnoses = [normalize_name(name) for name in load_yaml("pdbp/tables.yaml")["parkinsons"]]
    has_pd = diagnosis.map(normalize_name, na_action="ignore").isin(pd_diagnoses)
    lacks_diagnosis = (status == "case") & diagnosis.isna()
    group = status.mask(status == "case", "other")
    group = group.mask(lacks_diagnosis | (has_pd & (status.fillna("case") == "case")), "pd")
    if other_count := ((status == "case") & (group == "other")).sum():
        import_log.notes.append(
            f"PDBP cases with a diagnosis other than Parkinson's disease: {other_count}."
        )
    if lacks_diagnosis.any():
        import_log.notes.append(
            "PDBP cases with no diagnosis, assumed to have Parkinson's disease: "
            f"{lacks_diagnosis.sum()}. The DMR's NeurologicalExam form distinguishes it from other "
            "parkinsonisms."
        )
    if group.isna().any():
        import_log.notes.append(
            f"PDBP participants without a case or control status: {group.isna().sum()}. Add the "
            "DMR's NeurologicalExam or BiosampleCatalogV5, or AMP-PD's amp_pd_case_control.csv."
        )
    return group


def _read_first_values(
    pdbp_tables: Mapping[str, PdbpTable],
    read_values: Callable[[PdbpTable], pd.Series],
    participant_ids: pd.Index,
) -> pd.Series:
    """Return each participant's first value, by the table order of tables.yaml, then by visit."""
    parts = []
    for name in load_yaml("pdbp/tables.yaml")["tables"]:
        if (pdbp_table := pdbp_tables.get(name)) and len(
            values := read_values(pdbp_table).dropna()
        ):
            order = read_visit_months(pdbp_table).loc[values.index].sort_values(kind="stable").index
            parts.append(values.loc[order].groupby(pdbp_table.participant_ids).first())
    if not parts:
        return read_values(next(iter(pdbp_tables.values()))).iloc[:0].reindex(participant_ids)
    return pd.concat(parts).groupby(level=0).first().reindex(participant_ids)


def _parse_permissible_value(cell: str) -> str | None:
    if cell.replace(".", "").isdecimal():
        raise ValueError("is an output code. Export the form again with permissible values")
    return _normalize_label(cell)


def _normalize_label(cell: str) -> str | None:
    return mask_missing_marker(cell.casefold())
