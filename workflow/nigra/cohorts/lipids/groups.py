"""The diagnostic group of each lipid sample."""

import pandas as pd

from nigra.cohorts.lipids.layouts import SampleTable
from nigra.tables.columns.diagnostic_group import find_group_columns
from nigra.tables.columns.vocabulary import PATIENT
from nigra.tables.parsing.identifiers import match_identifiers
from nigra.tables.participants import read_participants
from nigra.tables.table import Table


def read_sample_groups(
    sample_tables: list[tuple[SampleTable, pd.Series]],
    participant_ids: pd.Series,
    participants: Table | None,
) -> tuple[pd.Series, list[str]]:
    """Return each sample's group, and the headers from which the groups were read.

    `sample_tables` pairs each table with its row for each sample, and `participant_ids` has each
    sample's participant. The clinical table takes precedence over the lipid table, and must agree
    with `participants`, the table in data.participants.
    """
    if sample_tables[-1][0].layout == "ppmi":
        sample_table, rows = sample_tables[-1]
        return rows.map(sample_table.text["group"]).astype("str"), ["group"]
    listed_groups = groups = None
    if participants is not None:
        participant_rows, group_column = read_participants(participants)
        if group_column:
            by_participant = participant_rows.set_index("participant")["group"]
            matches = participant_ids.map(match_identifiers(participant_ids, by_participant.index))
            groups = matches.map(by_participant).astype("str")
            listed_groups = pd.concat([by_participant.dropna(), groups])
    tables = [
        (sample_table.table.select_rows(sample_table.table.index.to_series().isin(rows)), rows)
        for sample_table, rows in sample_tables[::-1]
        if sample_table.table is not None
    ]
    columns = find_group_columns([table for table, _ in tables], listed_groups)
    if not columns:
        return pd.Series(PATIENT, participant_ids.index) if groups is None else groups, []
    # Prefer a column with several groups to one that has only patients.
    column = max(columns, key=lambda column: bool((column.groups.dropna() != PATIENT).any()))
    rows = next(rows for table, rows in tables if table is column.table)
    recorded_groups = rows.map(column.groups).astype("str")
    if groups is None:
        return recorded_groups, [column.name]
    if (groups.dropna() != PATIENT).any():
        conflicts = rows[recorded_groups.notna() & groups.notna() & (recorded_groups != groups)]
        if len(conflicts):
            problem = "differs from data.participants. Correct one of the two"
            raise column.table.build_cell_error(column.name, int(conflicts.iloc[0]), problem)
    return recorded_groups.fillna(groups), [column.name]
