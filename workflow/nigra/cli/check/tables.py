"""Read the user's tables independently, so that no problem hides another."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from nigra.cli.console import format_table
from nigra.cohorts.inspection import inspect_custom_cohort
from nigra.exceptions import InputError
from nigra.fusion.inputs.loader import read_custom_views
from nigra.planning.workflow_plan import WorkflowPlan
from nigra.tables.reader import read_table
from nigra.tables.settings import TableSettings
from nigra.tables.visits.read_log import ColumnUsage

_LINE_WIDTH = 100
# Above this many columns of one role and remark, their headers are listed in a paragraph.
_MAX_SEPARATE_ROWS = 8
_ROLE_LABELS = {"participant_level": "item of the participant", "unused": "not used"}


@dataclass
class TableReport:
    """The `lines` that say how the tables are read, and their `problems`.

    `has_cohort_problems` is whether any is in a table that the cohort import reads.
    """

    lines: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    has_cohort_problems: bool = False


def inspect_tables(plan: WorkflowPlan) -> TableReport:
    """Return the report on the custom cohort and the views of `plan`."""
    data, fusion, report = plan.settings["data"], plan.settings["fusion"], TableReport()
    visit_paths = {
        "data.scores": data["scores"],
        "progression.visits": plan.settings["progression"]["visits"],
    }
    visit_paths = {setting: path for setting, path in visit_paths.items() if path}
    participants_path = data["participants"]
    for setting, path in (visit_paths or {"data.scores": None}).items():
        if not (path or participants_path):
            break
        rule = "progression_prepare" if setting == "progression.visits" else "import_cohorts"
        settings = TableSettings(**plan.get_table_arguments(rule))
        inspection = inspect_custom_cohort(participants_path, path, settings, setting=setting)
        report.lines += describe_columns(inspection.columns)
        report.lines += [f"  Note: {note}" for note in inspection.notes]
        report.problems += inspection.problems
    report.has_cohort_problems = bool(report.problems)
    settings = TableSettings(**plan.get_table_arguments("fusion_prepare"))
    for name, path in fusion["views"].items():
        try:
            table = read_table(path, settings=settings)
            read_custom_views(None, {name: table}, [], fusion["groups"])
        except InputError as error:
            report.problems.append(str(error))
    return report


def describe_columns(usages: Sequence[ColumnUsage]) -> Iterator[str]:
    """Yield, for each table in `usages`, what its columns were taken for."""
    for table, table_usages in groupby(usages, lambda usage: usage.table):
        groups: dict[tuple[str, str], list[ColumnUsage]] = {}
        for usage in table_usages:
            groups.setdefault((_ROLE_LABELS.get(usage.role, usage.role), usage.detail), []).append(
                usage
            )
        rows, paragraphs = [["Column", "Read as", "Role", ""]], []
        for (role, detail), members in groups.items():
            if len(members) <= _MAX_SEPARATE_ROWS or role == "score":
                rows += [[usage.column, usage.name or "-", role, detail] for usage in members]
            else:
                names = [
                    f"{usage.column} as {usage.name}"
                    if usage.name not in ("", usage.column)
                    else usage.column
                    for usage in members
                ]
                paragraphs += wrap_names(f"{role}{f' ({detail})' if detail else ''}", names)
        yield from ["", table, *format_table(rows), *paragraphs]


def wrap_names(title: str, names: Sequence[str], indent: int = 2) -> list[str]:
    """Return `title` and the list of `names` as wrapped lines."""
    return textwrap.wrap(
        f"{title}: {', '.join(names)}",
        _LINE_WIDTH,
        initial_indent=" " * indent,
        subsequent_indent=" " * (indent + 2),
        break_long_words=False,
        break_on_hyphens=False,
    )
