"""Which image series were converted, passed quality control and entered the DaT analysis."""

from dataclasses import dataclass

from nigra.report.context import Row, Table, build_count_table
from nigra.report.filters import get_score_label
from nigra.report.loader import ReportInputs, Summary

_SERIES_LABELS = {"t1": "T1 series", "dat": "DaT series", "": "Series"}


@dataclass(frozen=True)
class ImageSummary:
    """The counts of scans, and what the DaT analysis reported about its inputs.

    `laterality` is the result of the left-right check, and `skipped_outcomes` maps each outcome
    that was not predicted to the reason. Each is None if that step did not run.
    """

    table: Table
    advice: str | None
    laterality: Summary | None
    skipped_outcomes: dict[str, str] | None


def summarize_images(inputs: ReportInputs) -> ImageSummary | None:
    """Return the counts of scans at each stage; None if `inputs` has no converted images."""
    if not (conversion := inputs.conversion_summary):
        return None
    rows: list[Row] = [
        ["Participants with any series", conversion["people"]],
        ["Participants with a T1 scan", conversion["people_with"]["t1"]],
        ["Participants with a DaT scan", conversion["people_with"]["dat"]],
    ]
    for status in conversion["fates"]:
        label = f"{_SERIES_LABELS[status['kind']]} {status['fate']}"
        rows.append(
            [f"{label}: {status['reason']}" if status["reason"] else label, status["count"]]
        )
    datscan = inputs.get_results("datscan")
    if preparation := datscan.get("preparation"):
        rows.append(["DaT scans that passed quality control", preparation["passed"]])
        for problem, count in preparation["problems"].items():
            rows.append([f"DaT scans excluded: {problem}", count])
    skipped_outcomes = None
    if (matching := datscan.get("matching")) and matching["has_scores"]:
        skipped_outcomes = datscan["details"]["skipped"]
        for exclusion in matching["left_out"]:
            outcome, reason = get_score_label(exclusion["outcome"]), exclusion["reason"].lower()
            rows.append([f"DaT scans excluded for {outcome}: {reason}", exclusion["count"]])
    return ImageSummary(
        table=build_count_table(rows),
        advice=preparation["advice"] if preparation else None,
        laterality=matching["sides"] if matching else None,
        skipped_outcomes=skipped_outcomes,
    )
