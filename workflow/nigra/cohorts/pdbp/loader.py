"""Import a PDBP download as feature tables."""

from pathlib import Path

import pandas as pd

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.pdbp.export import open_export
from nigra.cohorts.pdbp.forms import read_forms
from nigra.cohorts.pdbp.participants import read_participants, select_participants
from nigra.cohorts.pdbp.visits import read_visit_rows
from nigra.cohorts.responses import VISIT_KEY, ItemResponses
from nigra.cohorts.scores import add_updrs_totals
from nigra.exceptions import InputError
from nigra.resources import load_yaml


def import_pdbp(
    root: Path, exclude_ppmi_overlap: bool, import_log: ImportLog
) -> dict[str, pd.DataFrame]:
    """Import a DMR export or an AMP-PD release.

    Parameters
    ----------
    root : the download's directory or zip file.
    exclude_ppmi_overlap : whether to exclude participants who have a PPMI participant's GUID.
    import_log : records the files, rows and participants that are used or excluded.

    Returns
    -------
    The participants, items and scores tables, by name.
    """
    pdbp_tables = open_export(root, import_log)
    layout = next(iter(pdbp_tables.values())).layout
    form_names = [name for name in load_yaml("pdbp/items.yaml") if name in pdbp_tables]
    if not form_names:
        raise InputError(f"{root} holds no clinical form of PDBP. Add MDS-UPDRS and MoCA at least.")
    for pdbp_table in (pdbp_tables[name] for name in form_names):
        missing_ids = pdbp_table.participant_ids[pdbp_table.participant_ids.isna()]
        import_log.record_excluded_rows(pdbp_table.table.source, missing_ids, "no participant")
    participant_ids = select_participants(pdbp_tables, exclude_ppmi_overlap, import_log)
    pdbp_tables = {
        name: pdbp_table.select_participants(participant_ids)
        for name, pdbp_table in pdbp_tables.items()
    }
    rows_by_form = {name: read_visit_rows(pdbp_tables[name]) for name in form_names}
    dated_rows = pd.concat(rows_by_form.values(), ignore_index=True).dropna(subset="month")
    if dated_rows.empty:
        pdbp_table = pdbp_tables[form_names[0]]
        raise InputError(
            f"{pdbp_table.table.source}, column {pdbp_table.find_column('visit')}: no row of this "
            "or any other form names a visit. Export them again with names such as Baseline, 12 "
            "months or M12."
        )
    participants = read_participants(pdbp_tables, participant_ids, dated_rows, import_log)

    visits = dated_rows.groupby(VISIT_KEY, as_index=False).min()
    visits = visits.sort_values(["participant", "month", "visit"], ignore_index=True)
    visits["age"] = visits["age"].fillna(
        visits["participant"].map(participants["age"]) + visits["month"] / 12
    )
    control_ids = participants.index[participants["group"] == "control"]
    responses = ItemResponses(
        read_forms(pdbp_tables, rows_by_form, control_ids, import_log), visits
    )
    # PDBP has no single MoCA items, so its recorded total is used.
    scores = responses.compute_scores(pd.Series(dtype=float)).assign(
        moca=responses.get_item_values("MCATOT")
    )
    file_names = load_yaml("pdbp/tables.yaml")["tables"]
    absent_names = {
        names[layout]: None for name, names in file_names.items() if name not in pdbp_tables
    }
    import_log.absent_tables += [f"PDBP's {name}" for name in absent_names if name]
    features = {
        "participants": participants.reset_index(),
        "items": responses.build_items_table(),
        "scores": add_updrs_totals(scores),
    }
    return {name: table.assign(cohort="pdbp") for name, table in features.items()}
