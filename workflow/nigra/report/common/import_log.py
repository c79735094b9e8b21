"""The counts of files, rows and participants that the import used or excluded."""

from nigra.report.context import (
    Row,
    Table,
    build_count_table,
    build_unused_columns_table,
    select_fields,
)
from nigra.report.loader import ReportInputs


def build_import_tables(inputs: ReportInputs) -> dict[str, Table]:
    """Return the tables of the import log by name; empty if `inputs` has no import summary."""
    if not (summary := inputs.import_summary):
        return {}
    used_files, discarded = summary["used"], summary["set_aside"]
    counts: list[Row] = [
        ["Files used", len(used_files)],
        ["Rows in those files", sum(file["rows"] for file in used_files)],
        *([f"Files ignored: {row['reason']}", row["count"]] for row in summary["ignored"]),
        *([f"Participants excluded: {row['reason']}", row["count"]] for row in summary["left_out"]),
        ["Rows or values rejected", sum(row["count"] for row in discarded)],
        ["Identifiers that match no participant", summary["unmatched_identifiers"]],
    ]
    return {
        "import_counts": build_count_table(counts),
        "import_rejections": Table(
            ["File", "Reason for rejection", "Rows or values"],
            select_fields(discarded, "file", "reason", "count"),
            [2],
        ),
        "import_unused_columns": build_unused_columns_table(summary["unused_columns"]),
        "import_files": Table(
            ["File", "Read as", "Legacy layout", "Rows"],
            select_fields(used_files, "file", "table", "layout", "rows"),
            [3],
        ),
    }
