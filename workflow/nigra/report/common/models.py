"""The saved models and the results of their disclosure checks."""

from collections.abc import Mapping

from nigra.report.context import Table
from nigra.report.filters import format_number, format_percent
from nigra.report.loader import Summary


def build_model_table(run_records: Mapping[str, Summary]) -> Table:
    """Return a row for each step in `run_records` whose run.json describes a saved model."""
    rows = [
        [
            step,
            model["path"],
            format_number(model.get("membership_auc")),
            format_percent(model.get("advantage")),
            _describe_disclosure_check(model),
        ]
        for step, record in run_records.items()
        if (model := record.get("model"))
    ]
    headings = ["Analysis", "File", "Membership AUC", "Recovery advantage", "Disclosure check"]
    return Table(headings, rows, [2, 3])


def _describe_disclosure_check(model: Summary) -> str:
    if model["problem"]:
        return f"Failed, do not share: {model['problem']}."
    return "Passed" if "membership_auc" in model else "Recovery not tested in this cohort"
