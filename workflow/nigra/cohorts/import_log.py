"""The import log: which files, rows and participants were used or excluded, and why."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from nigra.core.data_origin import SIMULATION_MARKER, check_single_origin
from nigra.core.exclusions import ExclusionLog
from nigra.tables.columns.unused import (
    UnusedColumn,
    describe_unused_columns,
    tabulate_unused_columns,
)
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings
from nigra.tables.source import Source, find_tables
from nigra.tables.visits.read_log import ColumnUsage

_FILE_COLUMNS = ["file", "fate", "table", "layout", "rows", "reason"]
_ROW_KEY_COLUMNS = ("file", "row", "participant", "column")


@dataclass
class ImportLog:
    """The record of one import.

    Its tables name participants and must stay local. Its summary holds counts and can be shared.

    Attributes
    ----------
    notes : messages for the import report, without participant identifiers.
    absent_tables : the names of the expected tables that the downloads lack.
    unused_columns : the columns of the user's tables that were not read.
    column_usages : the role of every column of a custom cohort's tables.
    table_settings : the settings with which the user's tables are read.
    """

    notes: list[str] = field(default_factory=list)
    absent_tables: list[str] = field(default_factory=list)
    unused_columns: list[UnusedColumn] = field(default_factory=list)
    column_usages: list[ColumnUsage] = field(default_factory=list)
    table_settings: TableSettings = DEFAULT_SETTINGS
    _is_simulated_by_key: dict[str, bool] = field(default_factory=dict)
    _file_statuses: dict[Source, dict[str, Any]] = field(default_factory=dict)
    _excluded_rows: ExclusionLog = field(default_factory=lambda: ExclusionLog(_ROW_KEY_COLUMNS))
    _unmatched_ids: list[tuple[str, str, int]] = field(default_factory=list)
    _excluded_participants: ExclusionLog = field(default_factory=ExclusionLog)

    @property
    def is_simulated(self) -> bool:
        """Whether the inputs are marked as simulated."""
        return any(self._is_simulated_by_key.values())

    def record_origin(self, config_key: str, is_simulated: bool) -> None:
        """Record whether the input `config_key` `is_simulated`; raise if origins are mixed."""
        self._is_simulated_by_key[config_key] = is_simulated
        check_single_origin(self._is_simulated_by_key)

    def find_download_tables(self, config_key: str, root: Path) -> list[Source]:
        """List the tables in the directory or zip file `root`, and record its origin.

        `config_key` names the download in messages, as in "data.ppmi".
        """
        sources = find_tables(root)
        tables = [source for source in sources if source.name != SIMULATION_MARKER]
        self.record_origin(config_key, len(tables) < len(sources))
        return tables

    def record_used_file(
        self, source: Source, table_name: str, row_count: int, layout: str = ""
    ) -> None:
        """Record that `row_count` rows of `source`, in `layout`, were read as `table_name`."""
        self._file_statuses[source] = {
            "fate": "used",
            "table": table_name,
            "layout": layout,
            "rows": row_count,
        }

    def record_ignored_file(self, source: Source, reason: str) -> None:
        """Record that `source` was not read. `reason` must not name a file or participant."""
        self._file_statuses[source] = {"fate": "ignored", "reason": reason}

    def record_excluded_rows(
        self, source: Source, participant_ids: pd.Series, reason: str, column: str = ""
    ) -> None:
        """Record that rows of `source`, or only their `column`, were excluded for `reason`.

        `participant_ids` has the participant of each row, indexed by row number.
        """
        if len(participant_ids):
            rows = {"row": participant_ids.index, "participant": participant_ids.to_numpy()}
            self._excluded_rows.add_table(
                pd.DataFrame({"file": source.name, **rows, "column": column, "reason": reason})
            )

    def record_unmatched_ids(self, source: Source, participant_ids: pd.Series) -> None:
        """Record the `participant_ids` of rows in `source` that match no known participant."""
        self._unmatched_ids += [
            (source.name, participant_id, row_count)
            for participant_id, row_count in participant_ids.value_counts().items()
        ]

    def record_excluded_participants(self, reasons: pd.Series) -> None:
        """Record why participants are not selected; `reasons` is indexed by participant."""
        self._excluded_participants.add_reasons(reasons)

    def get_used_table_names(self) -> set[str]:
        """Return the table names under which files were read."""
        return {
            status["table"] for status in self._file_statuses.values() if status["fate"] == "used"
        }

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables of qc/import/, by file name without the suffix."""
        files = pd.DataFrame(
            [{"file": str(source), **status} for source, status in self._file_statuses.items()]
        )
        unmatched = pd.DataFrame(self._unmatched_ids, columns=["file", "participant", "rows"])
        # Several readers may open one table, and each then records the same rows.
        return {
            "files": files.reindex(columns=_FILE_COLUMNS).astype({"rows": "Int64"}),
            "set_aside": self._excluded_rows.to_frame().drop_duplicates(),
            "unmatched": unmatched.drop_duplicates(),
            "left_out": self._excluded_participants.to_frame().drop_duplicates(),
            "unused_columns": tabulate_unused_columns(self.unused_columns),
        }

    def build_summary(self) -> dict[str, Any]:
        """Return the content of features/import.json, which holds no identifier.

        Ignored files are counted but not named, since a file name may contain an identifier.
        """
        tables = self.build_tables()

        def count_rows(table_name: str, *group_columns: str) -> list[dict[Any, Any]]:
            return (
                tables[table_name]
                .groupby(list(group_columns))
                .size()
                .reset_index(name="count")
                .to_dict("records")
            )

        return {
            "simulated": self.is_simulated,
            "used": [
                {"file": source.name, **status}
                for source, status in self._file_statuses.items()
                if status["fate"] == "used"
            ],
            "ignored": count_rows("files", "reason"),
            "absent_tables": self.absent_tables,
            "set_aside": count_rows("set_aside", "file", "reason"),
            "unmatched_identifiers": tables["unmatched"]["participant"].nunique(),
            "left_out": count_rows("left_out", "reason"),
            "unused_columns": self.unused_columns,
            "notes": self.notes,
            "columns": [usage._asdict() for usage in self.column_usages],
        }


def format_import_summary(summary: dict[str, Any]) -> str:
    """Format `summary`, from `ImportLog.build_summary`, as one line for the log."""
    ignored_count, excluded_count = (
        sum(row["count"] for row in summary[key]) for key in ("ignored", "set_aside")
    )
    return (
        f"Files used: {len(summary['used'])}, ignored: {ignored_count}. Excluded rows or values: "
        f"{excluded_count}. Unmatched identifiers: {summary['unmatched_identifiers']}."
    ) + "".join(f" {line}" for line in describe_unused_columns(summary["unused_columns"]))
