"""Select and open the preferred copy of each table in a PPMI download."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.ppmi.file_catalog import CandidateFile, match_table_name
from nigra.exceptions import InputError
from nigra.resources import load_yaml
from nigra.tables.formats.header import MissingKeyColumnError
from nigra.tables.parsing.text import normalize_name
from nigra.tables.reader import read_table
from nigra.tables.source import Source
from nigra.tables.table import Table, convert_to_text

_KEY_COLUMNS = ["PATNO"]


class PpmiDownload:
    """The tables in the directory or zip file `root`, each read on request.

    `import_log` records every file as used or ignored.
    """

    def __init__(self, root: Path, import_log: ImportLog) -> None:
        self.root = root
        self.import_log = import_log
        self._candidates: dict[str, list[CandidateFile]] = {}
        self._prefetched: dict[Source, Future[Table]] = {}
        self._all_ids = self.selected_ids = pd.Index([], dtype="str")
        for source in import_log.find_download_tables("data.ppmi", root):
            if source.is_compressed:
                import_log.record_ignored_file(
                    source, "gzip file or nested zip file; extract it to import it"
                )
            elif candidate := match_table_name(source):
                self._candidates.setdefault(candidate.table, []).append(candidate)
                import_log.record_ignored_file(source, "superseded by a newer or identical copy")
            else:
                import_log.record_ignored_file(source, "not a table that Nigra reads")
        if not self._candidates:
            raise InputError(
                f"{root} holds no PPMI table with a recognized name. Set data.ppmi to the "
                "directory or zip file with files such as Participant_Status.csv, under their "
                "original names."
            )

    def prefetch_table(self, name: str) -> None:
        """Start parsing the table `name` on a second thread; `open_table` takes the result."""
        if name in self._candidates:
            source = max(self._candidates[name], key=lambda candidate: candidate.rank).source
            pool = ThreadPoolExecutor(1)
            self._prefetched[source] = pool.submit(read_table, source, _KEY_COLUMNS)
            pool.shutdown(wait=False)

    def open_table(self, name: str, legacy_only: bool = False) -> Table | None:
        """As `open_unfiltered_table`, with only the selected participants' rows."""
        table = self.open_unfiltered_table(name, legacy_only)
        return None if table is None else self.filter_selected_rows(table)

    def open_unfiltered_table(self, name: str, legacy_only: bool = False) -> Table | None:
        """Return the newest copy of the table `name`, or None if the download has none.

        The current layout takes precedence; with `legacy_only`, only legacy copies count. Copies
        are never concatenated, because the current table already holds the old visits.
        """
        candidates = sorted(
            self._candidates.get(name, []), key=lambda candidate: candidate.rank, reverse=True
        )
        readable: list[tuple[CandidateFile, Table]] = []
        for candidate in candidates:
            is_superseded = any(
                not is_legacy_layout(table) and previous.rank > candidate.rank
                for previous, table in readable
            )
            table = None if is_superseded else self._read_candidate(candidate)
            if table is not None and (is_legacy_layout(table) or not legacy_only):
                readable.append((candidate, table))
        if not readable:
            return None
        (best, table), *alternatives = sorted(readable, key=lambda pair: is_legacy_layout(pair[1]))
        for other, other_table in alternatives:
            has_equal_rank = (other.rank, is_legacy_layout(other_table)) == (
                best.rank,
                is_legacy_layout(table),
            )
            if has_equal_rank and not other.source.has_same_content(best.source):
                raise InputError(
                    f"{best.source} and {other.source} are different copies of one table, and "
                    "their names do not say which is newer. Move the older one out of the download."
                )
        self.import_log.record_used_file(
            best.source, name, len(table), "legacy" if is_legacy_layout(table) else ""
        )
        return table

    def set_participants(self, all_ids: pd.Index, selected_ids: pd.Index) -> None:
        """Set `all_ids`, the study's participants, and `selected_ids`, those to import."""
        self._all_ids, self.selected_ids = all_ids, selected_ids

    def filter_selected_rows(self, table: Table) -> Table:
        """Return the selected participants' rows of `table`, and log unmatched identifiers."""
        identifiers = table.keys
        categories, codes = identifiers.cat.categories, identifiers.cat.codes.to_numpy()

        def is_member_of(participant_ids: pd.Index) -> pd.Series:
            return pd.Series(
                np.append(participant_ids.get_indexer(categories) >= 0, False)[codes], table.index
            )

        unmatched_ids = convert_to_text(identifiers[~is_member_of(self._all_ids)])
        self.import_log.record_excluded_rows(
            table.source, unmatched_ids[unmatched_ids.isna()], "no participant"
        )
        self.import_log.record_unmatched_ids(table.source, unmatched_ids.dropna())
        return table.select_rows(is_member_of(self.selected_ids))

    def _read_candidate(self, candidate: CandidateFile) -> Table | None:
        try:
            future = self._prefetched.pop(candidate.source, None)
            table = future.result() if future else read_table(candidate.source, _KEY_COLUMNS)
        except MissingKeyColumnError as error:
            if not {"participantid", "subjectid"} & set(map(normalize_name, error.header_cells)):
                raise
            self.import_log.record_ignored_file(
                candidate.source, "has a PPMI table's name but another study's columns"
            )
            return None
        if not len(table):
            self.import_log.record_ignored_file(candidate.source, "has a header and no rows")
            return None
        return table


def is_legacy_layout(table: Table) -> bool:
    """Return whether `table` has the header layout that PPMI used until 2020."""
    return any(map(table.has_column, load_yaml("ppmi/columns.yaml")["legacy_markers"]))


def require_columns(table: Table, *columns: str | Sequence[str]) -> None:
    """Raise InputError unless `table` has all `columns`; a sequence lists alternative names."""
    for column in columns:
        names = [column] if isinstance(column, str) else column
        if not any(map(table.has_column, names)):
            raise InputError(
                f"{table.source} has no column {' or '.join(names)}. Download the table again with "
                "all its columns, or take it out of the download."
            )
