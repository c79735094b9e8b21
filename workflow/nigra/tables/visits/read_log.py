"""The diagnostics of a cohort's tables: the role of each column, and every problem."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from nigra.exceptions import InputError
from nigra.tables.columns.unused import UnusedColumn, list_unused_columns
from nigra.tables.settings import merge_values
from nigra.tables.table import Table

type Role = Literal[
    "identifier",
    "time",
    "state",
    "demographic",
    "score",
    "item",
    "participant_level",
    "unused",
    "invalid",
]

PROGRESSION_SETTING = "progression.visits"
_MAX_REPORTED_PROBLEMS = 20


class ColumnUsage(NamedTuple):
    """How one column, or one item of a long table, was read.

    `table` is the setting that names the file, and `column` the header as the file spells it.
    `name` is the name in the feature tables, and `detail` the reason for not using it, or a remark.
    """

    table: str
    column: str
    role: Role
    name: str = ""
    detail: str = ""


@dataclass
class ReadLog:
    """The record of reading the tables that `setting` names.

    Attributes
    ----------
    problems : error messages. They quote cells, so they must stay local.
    notes : messages for the report, without any cell's content.
    suggested_settings : unverified table settings that may resolve a column or a label.
    """

    setting: str
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    suggested_settings: dict[str, Any] = field(default_factory=dict)
    _usages: dict[tuple[str, str, str], ColumnUsage] = field(default_factory=dict)
    _positions: dict[tuple[str, str, str], tuple[str, int]] = field(default_factory=dict)

    @property
    def columns(self) -> list[ColumnUsage]:
        """The usage of each column in file order, without repeats across files or worksheets."""
        keys = sorted(self._usages, key=self._positions.__getitem__)
        return list(dict.fromkeys(self._usages[key] for key in keys))

    @property
    def unused_columns(self) -> list[UnusedColumn]:
        """The rows of unused_columns.tsv."""
        return [
            UnusedColumn(table=usage.table, column=usage.column, reason=usage.detail)
            for usage in self.columns
            if usage.role == "unused"
        ]

    def record_column(
        self, table: Table, column: str, role: Role, name: str = "", detail: str = ""
    ) -> None:
        """Record that `column` of `table`, unless it is "", has `role`. It replaces any earlier."""
        if column:
            usage = ColumnUsage(self.setting, table.get_header(column), role, name, detail)
            key, names = self._build_key(table, column), table.columns
            self._usages[key] = usage
            self._positions[key] = key[0], names.index(column) if column in names else len(names)

    def record_remaining_columns(self, table: Table) -> None:
        """Record every column of `table` that has no role yet as unused."""
        used_columns = [name for name in table.columns if name and self.has_column(table, name)]
        for row in list_unused_columns(table, self.setting, used_columns):
            self.record_column(table, row["column"], "unused", detail=row["reason"])

    def has_column(self, table: Table, column: str) -> bool:
        """Whether the role of `column` of `table` has been recorded."""
        return self._build_key(table, column) in self._usages

    def get_detail(self, table: Table, column: str) -> str:
        """Return the `detail` that was recorded for `column` of `table`."""
        return self._usages[self._build_key(table, column)].detail

    def add_note(self, note: str) -> None:
        """Add `note` under the name of the setting, unless it is there already."""
        if (text := f"{self.setting}: {note}") not in self.notes:
            self.notes.append(text)

    def add_problem(self, error: InputError) -> None:
        """Record the message of `error`, unless it is there already."""
        if str(error) not in self.problems:
            self.problems.append(str(error))

    def suggest_setting(self, name: str, value: Mapping[str, Any]) -> None:
        """Add `value` to the suggestions for the setting data.`name`."""
        self.suggested_settings = merge_values(self.suggested_settings, {name: value})

    @contextmanager
    def collect_problem(self, table: Table | None = None, column: str = "") -> Iterator[None]:
        """Record an InputError instead of raising it, and mark `column` of `table` as invalid."""
        try:
            yield
        except InputError as error:
            self.add_problem(error)
            if table is not None:
                self.record_column(table, column, "invalid")

    @contextmanager
    def skip_on_problem(self, table: Table, column: str) -> Iterator[None]:
        """On an InputError, record the optional `column` of `table` as unused, with a note."""
        try:
            yield
        except InputError:
            self.skip_column(table, column, "has a value that cannot be read")

    def skip_column(self, table: Table, column: str, problem: str) -> None:
        """Record that the optional `column` of `table` is unused because of `problem`."""
        self.record_column(table, column, "unused", detail=problem)
        self.add_note(
            f"The column {table.get_header(column)} {problem}, so it is not used. To require it, "
            "and see the cell and the remedy, list it in data.feature_columns."
        )

    @staticmethod
    def _build_key(table: Table, column: str) -> tuple[str, str, str]:
        # A header may repeat in a file, and a name in the parts into which a file is split.
        return f"{table.source} {table.sheet}", table.get_header(column), column


def raise_problems(problems: list[str]) -> None:
    """Raise one InputError that has all of `problems`, if there are any."""
    if len(problems) == 1:
        raise InputError(problems[0])
    if problems:
        shown = problems[:_MAX_REPORTED_PROBLEMS]
        text = "\n\n".join(f"{number}. {problem}" for number, problem in enumerate(shown, 1))
        extent = f" The first {len(shown)} follow." if len(shown) < len(problems) else ""
        raise InputError(f"The tables have {len(problems)} problems.{extent}\n\n{text}")
