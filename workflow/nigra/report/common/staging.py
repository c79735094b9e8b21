"""The counts of NSD-ISS stages and milestones, and their agreement with PPMI's curated cut."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from nigra.report.context import MIN_CELL_SIZE, Row, Table
from nigra.report.filters import (
    MISSING_VALUE,
    format_count,
    format_number,
    format_percent,
    join_values,
)
from nigra.report.loader import ReportInputs, Summary
from nigra.resources import load_yaml

_COUNT_HEADINGS = {
    "assessed": "Assessed",
    "prevalent": "Present at first assessment",
    "incident": "Reached later",
    "not_reached": "Not reached",
}
_ANCHOR_LABELS = {
    "saa_positive": "Seed amplification (S) known",
    "dat_deficit": "Dopaminergic deficit (D, N) known",
    "genetic_variant": "Genetic status (G) known",
    "functional_level": "Clinical anchors known",
}
# No stage from 1 to 5 can be assigned without each of these.
_REQUIRED_ANCHORS = {
    "saa_positive": "a seed amplification result",
    "dat_deficit": "a dopaminergic status",
    "np1cog": "MDS-UPDRS item 1.1",
    "updrs1_noncognitive": "Part I without item 1.1",
    "updrs2": "Part II",
}
_GROUP_LABELS = {"pd": "PD", "swedd": "SWEDD"}


@dataclass(frozen=True)
class StagingOverview:
    """The tables by file name, and notes on what could not be derived."""

    tables: Mapping[str, Table]
    notes: list[str]


def summarize_staging(inputs: ReportInputs) -> StagingOverview | None:
    """Return the overview of features/stages.json in `inputs`; None without stages or events."""
    cohorts = inputs.get_results("stages").get("summary", {}).get("cohorts", [])
    groups, notes = {}, []
    for cohort in cohorts:
        cohort_label = inputs.cohort_labels.get(cohort["cohort"], "Visits table")
        notes += [f"{cohort_label}: {note}" for note in _list_notes(cohort)]
        for group in cohort["groups"]:
            if group["participants"] >= MIN_CELL_SIZE:
                name = _GROUP_LABELS.get(group["group"], group["group"].replace("_", " "))
                groups[f"{cohort_label}, {name}"] = group
    tables = {
        "nsd_stages": _build_stage_table(groups),
        "milestone_counts": _build_milestone_table(groups, is_headline=True),
        "single_milestone_counts": _build_milestone_table(groups, is_headline=False),
        "curated_agreement": _build_agreement_table([r for c in cohorts for r in c["agreement"]]),
    }
    has_content = notes or any(table.rows for table in tables.values())
    return StagingOverview(tables, notes) if has_content else None


def _build_stage_table(groups: Mapping[str, Summary]) -> Table:
    columns = {}
    for label, group in groups.items():
        counts = group["baseline_stages"]
        if any(counts.values()):
            columns[label] = {
                "Not NSD" if stage == "not_nsd" else f"Stage {stage}": count
                for stage, count in counts.items()
            }
            columns[label] |= {
                "No stage": group["baseline_count"] - sum(counts.values()),
                "Staged from a later sample": group["from_later_sample"],
            } | {text: group["known_anchors"][name] for name, text in _ANCHOR_LABELS.items()}
    rows: list[Row] = [
        [name, *(column[name] for column in columns.values())]
        for name in next(iter(columns.values()), {})
        if any(column[name] for column in columns.values())
    ]
    return Table(["At baseline", *columns], rows, range(1, len(columns) + 1))


def _build_milestone_table(groups: Mapping[str, Summary], is_headline: bool) -> Table:
    """The composites and other events if `is_headline`; otherwise the 25 milestones."""
    labels = load_yaml("staging/milestones.yaml")["labels"]
    rows: list[Row] = [
        [group_label, labels[row["milestone"]], *(row[key] for key in _COUNT_HEADINGS)]
        for group_label, group in groups.items()
        for row in group["milestones"]
        if group["group"] != "control"
        and row["assessed"] >= MIN_CELL_SIZE
        and (row["domain"] in (row["milestone"], "clinical")) == is_headline
    ]
    return Table(["Group", "Event", *_COUNT_HEADINGS.values()], rows, range(2, 6))


def _build_agreement_table(records: list[Summary]) -> Table:
    rows: list[Row] = []
    for record in records:
        statistics = [MISSING_VALUE, MISSING_VALUE]
        if record["compared"] >= MIN_CELL_SIZE:
            fraction = record["agreeing"] / record["compared"]
            statistics = [format_percent(fraction), format_number(record["kappa"])]
        rows.append([record["label"], record["curated"], record["compared"], *statistics])
    headings = ["Variable", "Visits in the curated cut", "Compared", "Agreement", "Cohen's kappa"]
    return Table(headings, rows, range(1, 5))


def _list_notes(cohort: Summary) -> Iterator[str]:
    anchors = [group["known_anchors"] for group in cohort["groups"]]
    lacking = [
        text
        for name, text in _REQUIRED_ANCHORS.items()
        if all(counts.get(name) == 0 for counts in anchors)
    ]
    if lacking and any(any(counts.values()) for counts in anchors):
        yield f"a stage needs what no participant has at baseline: {'; '.join(lacking)}."
    events = {row["milestone"] for group in cohort["groups"] for row in group["milestones"]}
    if events and "any" not in events:
        names = [n for d in load_yaml("staging/milestones.yaml")["domains"].values() for n in d]
        yield (
            f"the data give {len(events.intersection(names))} of the {len(names)} milestones, and "
            '"Any milestone" needs half. The others need single items, listed in docs/staging.md.'
        )
    for fit in cohort["dat_references"]:
        if not fit["coefficients"]:
            yield (
                f"the DaT scans with the {fit['reference'].replace('_', ' ')} reference have no "
                f"expected ratio, which needs the baseline scans of {fit['min_controls']} "
                f"controls with an age and sex. The data have {fit['controls']}."
            )
    if columns := cohort["ignored_columns"]:
        yield (
            f"not used for staging: {join_values(columns)}. Their values are not the expected "
            "codes, or they give a diagnosis without its time."
        )
    if count := cohort["undated_deaths"]:
        yield f"deaths without a date, which are not counted: {format_count(count)}."
    if count := cohort["undated_visits"]:
        yield f"visits without a month, which are not assessed: {format_count(count)}."
