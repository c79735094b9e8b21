"""The tables of the lipids section."""

from collections.abc import Mapping, Sequence

import pandas as pd

from nigra.report.context import MIN_CELL_SIZE, Row, Table, build_count_table
from nigra.report.filters import (
    MISSING_VALUE,
    NumericText,
    format_p_value,
    format_significant,
    format_significant_interval,
    get_outcome_label,
)
from nigra.report.labels import get_label
from nigra.report.loader import Summary

_MIN_VOTES = 2
_MAX_IMPORTANCE_ROWS = 25
_EXPORT_COUNT_LABELS = {
    "replicated_samples": "Samples averaged over replicates",
    "summed_species": "Species summed over isomers or transitions",
}
_RMSE_LABELS = {
    "rmse": "Lipids and covariates, selected within each split",
    "rmse_mean_only": "Baseline: the mean alone",
    "rmse_covariates_only": "Baseline: the covariates alone",
    "rmse_nested_without_age": "As the first row, without age, onset age and disease duration",
    "rmse_paper_protocol": "The paper's protocol (optimistic)",
    "rmse_paper_without_age": "The paper's protocol, without age, onset age and disease duration",
}


def build_error_table(summary: Mapping[str, Summary]) -> Table:
    """Return each model's RMSE and the gain, with a column for each outcome in `summary`."""
    labels = [
        *_RMSE_LABELS.values(),
        "The paper's protocol, averaged per patient (more optimistic still)",
        "Gain over the better baseline (95% CI)",
        "Smallest gain detectable with 80% power",
    ]
    columns = [
        [
            *(format_significant(scores[key]) for key in _RMSE_LABELS),
            format_significant(scores["per_patient_error"]["paper_protocol"]),
            format_significant_interval(scores["gain"]),
            format_significant(scores["detectable_gain"]),
        ]
        for scores in summary.values()
    ]
    headings = ["Model", *map(get_outcome_label, summary)]
    return Table(headings, list(zip(labels, *columns, strict=True)), range(1, len(headings)))


def build_vote_table(votes: pd.DataFrame) -> Table:
    """Return the rows of one outcome's `votes` that have two votes or more, highest first."""
    selected = votes[votes["votes"] >= _MIN_VOTES]
    rows = [
        [
            get_label(row.name),
            row.kind,
            row.votes,
            *map(_format_vote, [row.forest, row.univariate, row.stepwise, row.lasso]),
            _format_direction(row.direction),
            format_p_value(row.p),
            format_p_value(row.q),
        ]
        for row in selected.sort_values("votes", ascending=False, kind="stable").itertuples()
    ]
    headings = [
        "Selected by two or more methods",
        "Type",
        "Votes",
        "Random forest",
        "Univariate",
        "Stepwise",
        "Lasso",
        "At higher scores",
        "p",
        "p (FDR)",
    ]
    return Table(headings, rows, [2, 8, 9])


def build_importance_table(importances: pd.DataFrame) -> Table:
    """Return the first 25 of one outcome's `importances`; the heading has the full count."""
    rows = [
        [
            get_label(row.name),
            row.lipid_class if isinstance(row.lipid_class, str) else "covariate",
            NumericText(f"{row.importance:.1%}", value=row.importance),
            _format_direction(row.direction),
        ]
        for row in importances.head(_MAX_IMPORTANCE_ROWS).itertuples()
    ]
    headings = [
        f"Retained by the random forest ({len(importances)})",
        "Class",
        "Importance",
        "At higher scores",
    ]
    return Table(headings, rows, [2])


def build_difference_table(signature: Summary) -> Table:
    """Return the differences between tertiles and between sexes in one outcome's `signature`."""
    rows = [
        [
            lipid["name"],
            test["between"],
            format_significant(test["difference"]),
            format_p_value(test["p"]),
        ]
        for lipid in signature["classes"] + signature["species"]
        for test in lipid["tests"]
    ]
    return Table(["Lipid", "Comparison", "Difference", "p"], rows, [2, 3])


def build_sample_table(import_summary: Summary, preparation: Summary) -> Table:
    """Return the samples and species read and excluded, by `import_summary` and `preparation`."""
    layout = f"layout: {import_summary['layout']}"
    if import_summary.get("quantity"):
        layout = f"{import_summary['format']}: {import_summary['quantity']}"
    rows: list[Row] = [
        [f"Samples imported ({layout})", import_summary["samples"]],
        ["Participants", import_summary["people"]],
        ["Species read", import_summary["species"]],
        ["Values below the detection limit", import_summary["undetected"]],
    ]
    for key, label in _EXPORT_COUNT_LABELS.items():
        if import_summary.get(key):
            rows.append([label, import_summary[key]])
    for reason, count in import_summary["samples_left_out"].items():
        rows.append([f"Samples excluded: {reason}", count])
    for reason, species in import_summary["species_left_out"].items():
        rows.append([f"Species excluded: {reason}", len(species)])
    label = "Species excluded: constant, or undetected in over 30% of the samples"
    rows.append([label, len(preparation["dropped_species"])])
    for exclusion in preparation["left_out"]:
        outcome, reason = get_outcome_label(exclusion["outcome"]), exclusion["reason"].lower()
        rows.append([f"Samples excluded for {outcome}: {reason}", exclusion["count"]])
    return build_count_table(rows)


def build_characteristics_table(variables: Sequence[Summary]) -> Table:
    """Return the sample count, mean and SD of each of the clinical `variables`."""
    rows = [
        [
            get_label(row["name"]),
            row["samples"],
            *(
                format_significant(row[key] if row["samples"] >= MIN_CELL_SIZE else None)
                for key in ("mean", "sd")
            ),
        ]
        for row in variables
    ]
    return Table(["Outcome or covariate", "Samples", "Mean or proportion", "SD"], rows, [1, 2, 3])


def _format_vote(is_selected: bool) -> str:
    return "\N{CHECK MARK}" if is_selected else ""


def _format_direction(sign: int) -> str:
    return {1: "higher", -1: "lower"}.get(sign, MISSING_VALUE)
