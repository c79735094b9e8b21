"""The tests of the markers against each alternative grouping."""

from collections.abc import Sequence

from nigra.report.context import Row, Table
from nigra.report.filters import format_number, format_p_value
from nigra.report.labels import get_custom_label
from nigra.report.loader import Summary
from nigra.report.sections.fusion.features import spell_out_views

# The groupings of the paper's comparisons: its biotypes, those without MRI, and other methods.
_KINDS = ("main", "no_mri", "method")
_MAX_MARKER_COUNT = 10


def build_marker_comparison_table(partitions: Sequence[Summary]) -> Table:
    """Return the ANOVA of the first ten markers on the main and alternative `partitions`."""
    tests_by_marker: dict[str, list[Row]] = {}
    for partition in partitions:
        for test in partition.get("markers", []) if partition["kind"] in _KINDS else []:
            tests_by_marker.setdefault(test["marker"], []).append(
                [
                    get_custom_label(test["marker"]),
                    spell_out_views(partition["title"]),
                    test["people"],
                    format_number(test["f"]),
                    format_number(test["explained"]),
                    format_p_value(test["p"]),
                    format_p_value(test["q"]),
                ]
            )
    rows = [row for tests in list(tests_by_marker.values())[:_MAX_MARKER_COUNT] for row in tests]
    headings = ["Marker", "Grouping", "Patients", "F", "Variance explained", "p", "p (FDR)"]
    return Table(headings, rows, range(2, len(headings)))
