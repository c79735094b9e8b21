"""Open the tables of a DMR export or an AMP-PD release under common column names."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.pdbp.file_catalog import (
    AMP_PD,
    DMR,
    get_version_key,
    match_table_names,
    select_candidate_files,
)
from nigra.exceptions import InputError
from nigra.resources import load_yaml
from nigra.tables.formats.header import MissingKeyColumnError
from nigra.tables.parsing.text import normalize_name
from nigra.tables.reader import read_table
from nigra.tables.source import Source
from nigra.tables.table import Table

_AMP_PD_KEY = "participant_id"
_ABSENT_COLUMN = "a column that no table has"


@dataclass(frozen=True)
class PdbpTable:
    """One of the tables in resources/pdbp/tables.yaml.

    Attributes
    ----------
    table : the file's content. A DMR file may hold several forms.
    layout : `DMR` or `AMP_PD`.
    key : the column of participant identifiers.
    elements : the column of each data element, by its normalized name.
    """

    table: Table
    layout: int
    key: str
    elements: dict[str, str]

    @property
    def participant_ids(self) -> pd.Series:
        """By row number; missing in the rows that continue a DMR form's repeated group."""
        table = self.table
        return table.read_identifiers() if self.key == table.key else table.read_text(self.key)

    def find_element_column(self, names: list[str | None]) -> str:
        """Return the column of the element whose (DMR, AMP-PD) `names` are given.

        If the table lacks it, return a placeholder that reads as all missing.
        """
        name = names[self.layout]
        return self.elements.get(normalize_name(name), _ABSENT_COLUMN) if name else _ABSENT_COLUMN

    def find_column(self, name: str) -> str:
        """Return the column for the entry `name` of `columns` in tables.yaml."""
        return self.find_element_column(load_yaml("pdbp/tables.yaml")["columns"][name])

    def read_codes(self, name: str, code_list: str = "", strict: bool = False) -> pd.Series:
        """Read the column `name` and translate it by `code_list`, which defaults to `name`.

        An unknown code is an error if `strict`, and otherwise missing.
        """
        meanings = load_yaml("pdbp/tables.yaml")["codes"][code_list or name]
        return self.table.read_codes(self.find_column(name), meanings, strict)

    def select_participants(self, participant_ids: pd.Index) -> PdbpTable:
        """Return this table with only the rows of `participant_ids`."""
        return replace(
            self, table=self.table.select_rows(self.participant_ids.isin(participant_ids))
        )


def open_export(root: Path, import_log: ImportLog) -> dict[str, PdbpTable]:
    """Return the newest copy of each table under `root`, by table name.

    `import_log` records every file as used or ignored.
    """
    sources = import_log.find_download_tables("data.pdbp", root)
    for source in sources:
        import_log.record_ignored_file(source, "not a table that Nigra reads")
    pdbp_tables: dict[str, PdbpTable] = {}
    for source in sorted(select_candidate_files(sources), key=get_version_key, reverse=True):
        for name, pdbp_table in _read_tables(source).items():
            newest = pdbp_tables.get(name, pdbp_table).table.source
            if not len(pdbp_table.table):
                import_log.record_ignored_file(source, "has a header and no rows")
            elif newest == source:
                pdbp_tables[name] = pdbp_table
            elif (get_version_key(source) in ([], get_version_key(newest))) and (
                not newest.has_same_content(source)
            ):
                raise InputError(
                    f"{newest} and {source} are different copies of one table, and their names "
                    "do not say which is newer. Move the older one out of data.pdbp."
                )
            else:
                import_log.record_ignored_file(source, "superseded by a newer or identical copy")
                if absent_count := len(
                    set(pdbp_table.participant_ids.dropna())
                    - set(pdbp_tables[name].participant_ids)
                ):
                    import_log.notes.append(
                        f"PDBP's {name} table: an older copy, which is not read, has "
                        f"{absent_count} participants who are absent from the newest copy."
                    )
            if len({other.layout for other in [pdbp_table, *pdbp_tables.values()]}) > 1:
                raise InputError(
                    f"{root} holds both a DMR export and an AMP-PD release, which use different "
                    "identifiers for the same participants. Point data.pdbp at one of them."
                )
    if not pdbp_tables:
        raise InputError(
            f"{root} holds no PDBP table with a recognized name or header. Set data.pdbp to the "
            "directory or zip file with files such as query_result_MDS_UPDRS_<time>.csv from the "
            "DMR, or amp_pd_case_control.csv and clinical/ from AMP-PD."
        )
    for source in {pdbp_table.table.source: None for pdbp_table in pdbp_tables.values()}:
        source_tables = {
            name: pdbp_table
            for name, pdbp_table in pdbp_tables.items()
            if pdbp_table.table.source == source
        }
        import_log.record_used_file(
            source,
            "PDBP " + ", ".join(source_tables),
            len(next(iter(source_tables.values())).table),
        )
    return pdbp_tables


def _read_tables(source: Source) -> dict[str, PdbpTable]:
    definitions = load_yaml("pdbp/tables.yaml")
    keys = [
        (name, forms[DMR], f"{forms[DMR]}.{group}.GUID")
        for name, forms in definitions["tables"].items()
        for group in definitions["dmr_key_groups"]
        if forms[DMR]
    ]
    amp_pd_names, dmr_names = match_table_names(source, AMP_PD), match_table_names(source, DMR)
    dmr_keys = [key for name, _, key in keys if name in dmr_names]
    expected_keys = [_AMP_PD_KEY, *dmr_keys] if amp_pd_names else dmr_keys
    try:
        table = read_table(source, [*expected_keys, *(key for *_, key in keys)])
    except MissingKeyColumnError:
        if expected_keys:
            raise
        return {}
    if normalize_name(table.key) == normalize_name(_AMP_PD_KEY):
        columns = {normalize_name(column): column for column in table.columns}
        return {name: PdbpTable(table, AMP_PD, table.key, columns) for name in amp_pd_names}
    pdbp_tables = {}
    for name, form, key in keys:
        if name not in pdbp_tables and table.has_column(key):
            # The whole first part must match: MoCA_VirtualVisit is a different form from MoCA.
            parts = [column.split(".") for column in table.columns]
            elements = {
                normalize_name(name_parts[-1]): ".".join(name_parts)
                for name_parts in parts
                if normalize_name(name_parts[0]) == normalize_name(form)
            }
            if table.read_text(key).notna().any() or not len(table):
                pdbp_tables[name] = PdbpTable(table, DMR, key, elements)
    return pdbp_tables
