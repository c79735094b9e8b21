"""Read PDBP's clinical forms under PPMI's item names."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.instruments import InstrumentItem, load_instruments
from nigra.cohorts.pdbp.export import PdbpTable
from nigra.cohorts.pdbp.file_catalog import DMR
from nigra.cohorts.responses import (
    MOTOR_EXAM_FORM,
    VISIT_KEY,
    drop_duplicate_visits,
    mask_invalid_responses,
)
from nigra.cohorts.scores import MAX_MOCA_SCORE
from nigra.exceptions import InputError
from nigra.resources import load_yaml


def read_forms(
    pdbp_tables: Mapping[str, PdbpTable],
    visits: Mapping[str, pd.DataFrame],
    control_ids: pd.Index,
    import_log: ImportLog,
) -> dict[str, pd.DataFrame]:
    """Read each clinical form as one row per visit (for Part III, per visit and state).

    Parameters
    ----------
    pdbp_tables : the tables from `open_export`.
    visits : the result of `read_visit_rows` for each form.
    control_ids : the participants who count as untreated unless their exam states otherwise.
    import_log : records excluded rows and values.

    Returns
    -------
    By form name, rows with participant, visit, date and the items.
    """
    forms = {}
    for name in load_yaml("pdbp/items.yaml"):
        if name not in pdbp_tables:
            continue
        pdbp_table, rows = pdbp_tables[name], visits[name]
        source, lacks_month = pdbp_table.table.source, rows["month"].isna()
        import_log.record_excluded_rows(
            source, rows.loc[lacks_month, "participant"], "visit is missing or has no month"
        )
        responses = _read_responses(name, pdbp_table, import_log)
        rows = rows[[*VISIT_KEY, "date"]].join(responses)[
            ~lacks_month & responses.notna().any(axis="columns")
        ]
        if name == MOTOR_EXAM_FORM:
            rows["state"] = _classify_exam_states(pdbp_table, control_ids).loc[rows.index]
            if unknown_count := (rows["state"] == "unknown").sum():
                import_log.notes.append(
                    f"PDBP's Part III exams with no state, which give no score: {unknown_count}."
                )
        key = [*VISIT_KEY, "state"] if name == MOTOR_EXAM_FORM else VISIT_KEY
        forms[name] = drop_duplicate_visits(rows, key, source, import_log)
    return forms


def _read_responses(form: str, pdbp_table: PdbpTable, import_log: ImportLog) -> pd.DataFrame:
    table, participant_ids = pdbp_table.table, pdbp_table.participant_ids
    items_by_name = {item.name: item for items in load_instruments().values() for item in items}
    unable_to_rate_codes = (load_yaml("pdbp/tables.yaml")["unable_to_rate"],)
    responses, absent_columns = {}, []
    for name, names in load_yaml("pdbp/items.yaml")[form].items():
        if not table.has_column(column := pdbp_table.find_element_column(names)):
            if element_name := names[pdbp_table.layout]:
                absent_columns.append(element_name)
            continue
        item = InstrumentItem(name, None, 0, names[2], (), ()) if names[2:] else items_by_name[name]
        values = table.read_numbers(column).to_numpy()
        if name == "MSEADLG" and pdbp_table.layout == DMR:
            values = (100 * values).round(6)
        item = replace(item, missing_codes=item.missing_codes + unable_to_rate_codes)
        responses[name] = mask_invalid_responses(
            values, item, participant_ids, table.source, column, import_log
        )
    if not responses and not _has_any_item(pdbp_table):
        raise InputError(
            f"{table.source} has no column {absent_columns[0]}, nor any other item of its form. "
            "Export it again with all its columns, or take it out of data.pdbp."
        )
    if absent_columns:
        import_log.notes.append(
            f"{table.source.name} lacks {', '.join(absent_columns)}; scores that need them are "
            "missing."
        )
    if "MCATOT" in responses:
        # In the DMR, the education point can raise a full score to 31.
        responses["MCATOT"] = responses["MCATOT"].clip(max=MAX_MOCA_SCORE)
    return pd.DataFrame(responses, table.index)


def _has_any_item(pdbp_table: PdbpTable) -> bool:
    """The DMR has all MDS-UPDRS parts in one form, and an export may omit some parts."""
    pairs = (names for form in load_yaml("pdbp/items.yaml").values() for names in form.values())
    return any(
        pdbp_table.table.has_column(pdbp_table.find_element_column(names)) for names in pairs
    )


def _classify_exam_states(pdbp_table: PdbpTable, control_ids: pd.Index) -> pd.Series:
    """Most PDBP patients are treated, so a patient's exam without a state is `unknown`."""
    state, treated = (
        pdbp_table.read_codes("state", strict=True),
        pdbp_table.read_codes("treated", "yes_or_no"),
    )
    is_untreated = (treated == "0") | (
        treated.isna() & pdbp_table.participant_ids.isin(control_ids)
    )
    return state.mask(is_untreated & (state != "on"), "untreated").fillna("unknown")
