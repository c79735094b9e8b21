"""The sections' findings, as the page's summary table and as data."""

from collections.abc import Mapping, Sequence

from nigra.report.context import Finding, Table
from nigra.report.filters import NumericText
from nigra.report.loader import Summary


def build_summary_table(findings_by_title: Mapping[str, Sequence[Finding]]) -> Table:
    """Return a row for each finding. `findings_by_title` is keyed by the section's title."""
    headings = "Analysis,Question,Answer,Measure,Estimate,Baseline,Baseline estimate,n".split(",")
    rows = [
        [
            title,
            finding.question,
            finding.answer,
            finding.measure,
            finding.estimate,
            finding.baseline_label,
            finding.baseline,
            finding.sample_size,
        ]
        for title, findings in findings_by_title.items()
        for finding in findings
    ]
    return Table(headings, rows)


def serialize_finding(analysis: str, finding: Finding) -> Summary:
    """Return `finding` of the section `analysis` as a JSON object, with its unrounded numbers."""
    estimate, baseline = (
        text.numbers if isinstance(text, NumericText) else {}
        for text in (finding.estimate, finding.baseline)
    )
    return {
        "analysis": analysis,
        "question": finding.question,
        "answer": finding.answer,
        "measure": finding.measure,
        "estimate": str(finding.estimate),
        **{name: estimate.get(name) for name in ("value", "low", "high")},
        "baseline_label": finding.baseline_label,
        "baseline": str(finding.baseline),
        "baseline_value": baseline.get("value"),
        "n": finding.sample_size,
    }
