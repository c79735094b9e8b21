"""Read PPMI's clinical forms as one row per visit (for Part III, per visit and state)."""

import pandas as pd

from nigra.cohorts.instruments import load_instruments
from nigra.cohorts.ppmi.clinical.exam_state import classify_exam_states
from nigra.cohorts.ppmi.download import PpmiDownload, is_legacy_layout, require_columns
from nigra.cohorts.ppmi.visits import keep_one_row_per_visit, read_visit_rows
from nigra.cohorts.responses import MOTOR_EXAM_FORM, VISIT_KEY, mask_invalid_responses
from nigra.resources import load_yaml
from nigra.tables.table import Table

_UNABLE_TO_RATE_MARKERS = ["UR"]


def read_forms(download: PpmiDownload) -> dict[str, pd.DataFrame]:
    """Return participant, visit, date and items for each form in `download`, by form name."""
    forms = {}
    for name in load_instruments():
        if (table := download.open_table(name)) is None:
            continue
        forms[name] = _read_form(download, name, table)
        # UPSIT is the only form whose current table may lack the first years' tests.
        may_be_incomplete = name == "upsit" and not is_legacy_layout(table)
        if (
            may_be_incomplete
            and (archived := download.open_table(name, legacy_only=True)) is not None
        ):
            combined = pd.concat([forms[name], _read_form(download, name, archived)])
            has_response = combined.drop(columns=[*VISIT_KEY, "date"]).notna().any(axis="columns")
            forms[name] = combined[has_response.to_numpy()].drop_duplicates(VISIT_KEY)
    return forms


def _read_form(download: PpmiDownload, name: str, table: Table) -> pd.DataFrame:
    legacy_names = load_yaml("ppmi/columns.yaml")["legacy_items"]
    items = {
        table.choose_column(
            definition.name, legacy_names.get(definition.name, definition.name)
        ): definition
        for definition in load_instruments()[name]
    }
    if not any(map(table.has_column, items)):
        require_columns(table, next(iter(items)))
    rows = read_visit_rows(download, table)
    row_indices = table.index.get_indexer(rows.index)
    participant_ids, values = rows["participant"], {}
    for column, item in items.items():
        if table.has_column(column):
            raw_values = table.read_numbers(column, _UNABLE_TO_RATE_MARKERS).to_numpy()[row_indices]
            values[item.name] = mask_invalid_responses(
                raw_values, item, participant_ids, table.source, column, download.import_log
            )
    absent_items = [item.name for item in items.values() if item.role and item.name not in values]
    if absent_items and "TOTAL_CORRECT" not in values:
        download.import_log.notes.append(
            f"{table.source.name} lacks {', '.join(absent_items)}; scores that need them are "
            "missing."
        )
    rows = pd.concat([rows, pd.DataFrame(values, rows.index)], axis="columns")
    if name != MOTOR_EXAM_FORM:
        return keep_one_row_per_visit(download, table, rows)
    rows["state"] = classify_exam_states(download, table, rows)
    return keep_one_row_per_visit(download, table, rows, [*VISIT_KEY, "state"])
