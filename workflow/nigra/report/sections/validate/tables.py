"""The tables of one model's external validation. `model` is an entry of validate/summary.json."""

import math
import re

from nigra.report.context import Table
from nigra.report.filters import (
    MISSING_VALUE,
    format_interval,
    format_percent,
    format_significant,
)
from nigra.report.labels import get_label
from nigra.report.loader import Summary
from nigra.stats.verdicts import Verdict

_MAX_FEATURE_COUNT = 15
_CHECK_LABELS = {
    "calibration_in_the_large": "mean",
    "calibration_slope": "slope",
    "coverage": "coverage",
}
_METRIC_LABELS = {"probability": ("AUC", "Brier score"), "continuous": ("r", "RMSE")}


def list_evaluated_outcomes(model: Summary) -> list[Summary]:
    """Return the outcomes of `model` that have results."""
    return [outcome for outcome in model["outcomes"] if not outcome["obstacle"]]


def get_metric_labels(outcome: Summary) -> tuple[str, str]:
    """Return the names of the discrimination and the error of `outcome`."""
    return _METRIC_LABELS[outcome["kind"]]


def get_compound_label(name: str) -> str:
    """Return the words for a `name` such as "moca", "dat: caudate" or "moca, month 24"."""
    return "".join(map(get_label, re.split("(: |, )", name, maxsplit=1)))


def select_largest_differences(comparison: Summary | None) -> list[Summary]:
    """Return the features of `comparison` with the largest standardized differences."""
    features = [row for row in comparison["features"] if row["difference"]] if comparison else []
    features.sort(key=lambda feature: -abs(feature["difference"]["value"]))
    return features[:_MAX_FEATURE_COUNT]


def _select_listed_features(comparison: Summary | None) -> list[Summary]:
    """Return `select_largest_differences`, then the features that are missing most often."""
    largest = select_largest_differences(comparison)
    features = comparison["features"] if comparison else []
    sparse = [row for row in features if row["missing"] and row not in largest]
    return largest + sorted(sparse, key=lambda row: -row["missing"])[:_MAX_FEATURE_COUNT]


def build_tables(model: Summary, name: str) -> dict[str, Table]:
    """Return the tables of `model`, under the keys `<name>_<table>`."""
    outcomes = list_evaluated_outcomes(model)
    skipped = [
        [get_compound_label(outcome["label"]), outcome["obstacle"]]
        for outcome in model["outcomes"]
        if outcome["obstacle"]
    ]
    tables = {
        "discrimination": _build_discrimination_table(outcomes),
        "errors": _build_error_table(outcomes),
        "calibration": _build_calibration_table(outcomes),
        "skipped_outcomes": Table(["Outcome", "Reason"], skipped),
        "cohorts": _build_cohort_table(_select_listed_features(model["comparison"])),
    }
    return {f"{name}_{key}": table for key, table in tables.items()}


def _build_discrimination_table(outcomes: list[Summary]) -> Table:
    rows = [
        [
            get_compound_label(outcome["label"]),
            outcome["participants"],
            outcome.get("events", MISSING_VALUE),
            get_metric_labels(outcome)[0],
            format_interval(outcome["discrimination"]),
            format_interval(outcome["baseline_discrimination"]),
            "Yes" if outcome["verdict"] == Verdict.GAIN else "Not shown",
        ]
        for outcome in outcomes
    ]
    headings = ["Outcome", "n", "Events", "Measure", "Model", "Baseline", "Lower error"]
    return Table(headings, rows, [1, 2, 4, 5])


def _build_error_table(outcomes: list[Summary]) -> Table:
    rows = [
        [
            get_compound_label(outcome["label"]),
            outcome["baseline_name"],
            get_metric_labels(outcome)[1],
            *(format_error(outcome, key) for key in ("error", "baseline_error", "gain")),
        ]
        for outcome in outcomes
    ]
    headings = ["Outcome", "Baseline model", "Measure", "Model", "Baseline", "Gain"]
    return Table(headings, rows, range(3, 6))


def format_error(outcome: Summary, key: str) -> str:
    """Format the estimate `key`, with three significant digits of the SD of `outcome`."""
    return format_interval(outcome[key], max(0, 2 - math.floor(math.log10(outcome["observed_sd"]))))


def _build_calibration_table(outcomes: list[Summary]) -> Table:
    headings = ["Outcome", "Observed minus predicted", "Slope", "Interval coverage"]
    rows = [
        [
            get_compound_label(outcome["label"]),
            format_error(outcome, "calibration_in_the_large"),
            format_interval(outcome["calibration_slope"]),
            format_interval(outcome["coverage"]),
            ", ".join(_CHECK_LABELS[key] for key in outcome["miscalibrated"]) or "Not shown",
        ]
        for outcome in outcomes
    ]
    return Table([*headings, "Miscalibration"], rows, range(1, 4))


def _build_cohort_table(features: list[Summary]) -> Table:
    headings = ["Feature", "Training mean", "Training SD", "Mean", "SD", "Standardized difference"]
    rows = [
        [
            get_compound_label(feature["name"]),
            *(
                format_significant(feature[k])
                for k in ("training_mean", "training_sd", "mean", "sd")
            ),
            format_interval(feature["difference"]),
            *(format_percent(feature[key]) for key in ("training_missing", "missing")),
        ]
        for feature in features
    ]
    return Table([*headings, "Missing in training", "Missing"], rows, range(1, 8))
