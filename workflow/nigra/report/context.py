"""The values that sections pass to their templates, and the tables that several of them show."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from nigra.report.filters import format_p_value
from nigra.report.loader import Summary
from nigra.stats.verdicts import Verdict

# A cell is formatted text, or an integer that the template prints with thousands separators.
type Row = Sequence[object]

# A statistic of fewer participants could disclose an individual's value.
MIN_CELL_SIZE = 5


@dataclass(frozen=True)
class Table:
    """A table of the report. `numeric_columns` holds the indices of right-aligned columns.

    The page sets `export_name`, the path of the CSV file under tables/ without its suffix.
    """

    headings: Sequence[str]
    rows: Sequence[Row]
    numeric_columns: Container[int] = ()
    export_name: str = ""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A row of the summary table.

    `estimate` is the value of `measure`, and `baseline` its value for the comparator
    `baseline_label`. Format both with `nigra.report.filters`, whose results retain their numbers.
    """

    question: str
    answer: str
    measure: str = ""
    estimate: str = ""
    baseline_label: str = ""
    baseline: str = ""
    sample_size: int | None = None


@dataclass(frozen=True, kw_only=True)
class SectionContext:
    """The values that a section derives from its results. Each field is a template variable.

    `has_results` is False if the analysis did not run or has nothing to show. A subclass adds the
    section's other values, with defaults for that case. The keys of `tables` name their files.
    """

    has_results: bool
    tables: Mapping[str, Table] = field(default_factory=dict)
    findings: Sequence[Finding] = ()


def describe_gain(has_gain: bool) -> str:
    """Return the answer of a Finding that asks whether a model outperforms its baseline."""
    return "Yes" if has_gain else "No gain shown"


def build_cluster_finding(group_noun: str, cluster_test: Summary, sample_size: int) -> Finding:
    """Return the result of `cluster_test` for the groups that the plural `group_noun` names."""
    return Finding(
        question=f"Are the {group_noun} distinct clusters, rather than divisions of a continuum?",
        answer="Yes" if cluster_test["verdict"] == Verdict.CLUSTERS else "No evidence",
        measure="Unimodality p-value",
        estimate=format_p_value(cluster_test["clusters_p"]),
        sample_size=sample_size,
    )


def select_fields(records: Iterable[Summary], *keys: str) -> list[Row]:
    """Return one row for each of `records`, with its values under `keys`."""
    return [[record[key] for key in keys] for record in records]


def build_count_table(rows: Sequence[Row]) -> Table:
    """Return a table whose `rows` are pairs of a label and a count."""
    return Table(["Item", "Count"], rows, [1])


def build_flow_table(steps: Iterable[Summary]) -> Table:
    """Return the number of participants excluded and remaining after each of `steps`."""
    rows = select_fields(steps, "step", "left_out", "remaining")
    return Table(["Step", "Excluded", "Remaining"], rows, [1, 2])


def build_unused_columns_table(columns: Iterable[Summary]) -> Table:
    """Return the source table, name and reason of each of the unused `columns`."""
    return Table(["Table", "Column", "Reason"], select_fields(columns, "table", "column", "reason"))
