"""The tables and findings on the accuracy of risks and forecasts.

An entry is an element of the summary's `risks` or `forecasts`: one target with its accuracy.
"""

import math
from collections.abc import Sequence

from nigra.prognosis.labels import get_event_label, select_main_events
from nigra.report.context import MIN_CELL_SIZE, Finding, Row, Table
from nigra.report.filters import (
    format_interval,
    format_number,
    format_percent,
    format_significant_interval,
)
from nigra.report.labels import get_inline_label, get_label
from nigra.report.loader import Summary
from nigra.stats.verdicts import Verdict

MODEL_LABELS = {
    "model": "Nigra",
    "age_sex": "Age and sex",
    "last_values": "Last values",
    "mixed_model": "Mixed model",
    "score_history": "Ridge on the score's history",
}
_MAX_OPEN_ROWS = 12
_TIME_HEADINGS = ["From month", "For months"]
_ANSWERS = {
    Verdict.GAIN: "Yes, better than the baselines",
    Verdict.NO_GAIN: "Yes, but no gain over the baselines is shown",
    Verdict.NO_SIGNAL: "No signal shown",
}


def select_main_risks(summary: Summary) -> list[Summary]:
    """Return each main event's entry with the most events, a choice that ignores accuracy."""
    entries = [entry for entry in summary["risks"] if entry["models"]]
    return [
        max((e for e in entries if e["event"] == event), key=lambda entry: entry["events"])
        for event in select_main_events(entry["event"] for entry in entries)
    ]


def select_main_forecasts(summary: Summary) -> list[Summary]:
    """Return each score's entry at its last landmark, for the longest horizon there."""
    return list({entry["score"]: entry for entry in summary["forecasts"]}.values())


def find_best_baseline(entry: Summary) -> str:
    """Return the name of the baseline over which the model of `entry` gains least."""
    key = "auc_gain" if "event" in entry else "rmse_gain"
    gains = {name: model[key]["value"] for name, model in entry["models"].items() if key in model}
    return min(gains, key=gains.__getitem__)


def list_findings(summary: Summary) -> list[Finding]:
    """Return the summary table's rows for the first main event and the first score."""
    findings = []
    for entry in select_main_risks(summary)[:1]:
        baseline = find_best_baseline(entry)
        findings.append(
            Finding(
                question=(
                    f"Do the data up to month {entry['landmark']:g} predict an event within "
                    f"{entry['horizon']:g} months? ({get_event_label(entry['event'])})"
                ),
                answer=_ANSWERS[entry["verdict"]],
                measure="AUC",
                estimate=format_interval(entry["models"]["model"]["auc"]),
                baseline_label=MODEL_LABELS[baseline],
                baseline=format_number(entry["models"][baseline]["auc"]),
                sample_size=entry["at_risk"],
            )
        )
    for entry in select_main_forecasts(summary)[:1]:
        baseline = find_best_baseline(entry)
        findings.append(
            Finding(
                question=(
                    f"Does the forecast of {get_inline_label(entry['score'])}, "
                    f"{entry['horizon']:g} months from month {entry['landmark']:g}, beat the "
                    "baselines?"
                ),
                answer="Yes" if entry["verdict"] == Verdict.GAIN else "No gain shown",
                measure="RMSE",
                estimate=_format_rmse(entry, "model"),
                baseline_label=MODEL_LABELS[baseline],
                baseline=_format_rmse(entry, baseline),
                sample_size=entry["participants"],
            )
        )
    return findings


def build_tables(summary: Summary) -> dict[str, Table]:
    """Return every accuracy table of `summary`, by file name."""
    risks = [entry for entry in summary["risks"] if entry["models"]]
    main_risks, main_forecasts = select_main_risks(summary), select_main_forecasts(summary)
    is_short = len(risks) <= _MAX_OPEN_ROWS
    return {
        "risk_discrimination": _build_discrimination_table(risks if is_short else main_risks),
        "risk_discrimination_all": _build_discrimination_table([] if is_short else risks),
        "risk_calibration": _build_calibration_table(risks),
        "risk_subgroups": _build_risk_subgroup_table(risks if is_short else main_risks),
        "net_benefit": _build_net_benefit_table(main_risks),
        "forecast_accuracy": _build_forecast_table(summary["forecasts"]),
        "forecast_subgroups": _build_forecast_subgroup_table(main_forecasts),
    }


def _build_table(name_heading: str, headings: Sequence[str], rows: list[Row]) -> Table:
    return Table([name_heading, *_TIME_HEADINGS, *headings], rows, range(1, len(headings) + 3))


def _describe_target(entry: Summary) -> list[object]:
    label = get_event_label(entry["event"]) if "event" in entry else get_label(entry["score"])
    months = entry["landmark"], entry["horizon"]
    return [label, *(format_number(month, int(month % 1 > 0)) for month in months)]


def _format_rmse(entry: Summary, name: str) -> str:
    """Give the model's RMSE three significant digits and its interval, and a baseline's as many."""
    magnitude = math.floor(math.log10(entry["models"]["model"]["rmse"]["value"] or 1))
    format_value = format_interval if name == "model" else format_number
    return format_value(entry["models"][name]["rmse"], max(2 - magnitude, 0))


def _build_discrimination_table(entries: list[Summary]) -> Table:
    baselines = ["age_sex", "last_values", "mixed_model"]
    rows: list[Row] = [
        [
            *_describe_target(entry),
            entry["at_risk"],
            entry["events"],
            format_interval(entry["models"]["model"]["auc"]),
            *(format_number(entry["models"][name]["auc"]) for name in baselines),
            format_interval(entry["models"][find_best_baseline(entry)]["auc_gain"], 3),
        ]
        for entry in entries
    ]
    headings = ["At risk", "Events", "AUC", *map(MODEL_LABELS.__getitem__, baselines), "Gain"]
    return _build_table("Event", headings, rows)


def _build_calibration_table(entries: list[Summary]) -> Table:
    baselines = ["age_sex", "last_values", "mixed_model"]
    rows: list[Row] = [
        [
            *_describe_target(entry),
            format_number(entry["predicted"]),
            format_interval(entry["observed"]),
            format_interval(entry["models"]["model"]["calibration_slope"]),
            format_interval(entry["models"]["model"]["brier"], 3),
            *(format_number(entry["models"][name]["brier"], 3) for name in baselines),
        ]
        for entry in entries
    ]
    headings = ["Mean risk", "Observed", "Slope", "Brier score"]
    return _build_table("Event", [*headings, *map(MODEL_LABELS.__getitem__, baselines)], rows)


def _build_risk_subgroup_table(entries: list[Summary]) -> Table:
    rows: list[Row] = [
        [
            *_describe_target(entry),
            f"{subgroup['by']}: {subgroup['level']}",
            subgroup["at_risk"],
            subgroup["events"],
            format_interval(subgroup["auc"]),
            format_interval(subgroup["brier"], 3),
            format_interval(subgroup["calibration_in_the_large"]),
        ]
        for entry in entries
        for subgroup in entry["subgroups"]
        if subgroup["events"] >= MIN_CELL_SIZE
    ]
    headings = ["Subgroup", "At risk", "Events", "AUC", "Brier score", "Observed minus predicted"]
    return _build_table("Event", headings, rows)


def _build_net_benefit_table(entries: list[Summary]) -> Table:
    rows: list[Row] = [
        [
            *_describe_target(entry),
            format_percent(point["threshold"]),
            format_interval(point["model"]),
            format_interval(point["everyone"]),
        ]
        for entry in entries
        for point in entry["net_benefit"]
    ]
    return _build_table("Event", ["Threshold", "Acting above it", "Acting on everyone"], rows)


def _build_forecast_table(entries: list[Summary]) -> Table:
    baselines = list(MODEL_LABELS)[1:]
    rows: list[Row] = [
        [
            *_describe_target(entry),
            entry["participants"],
            *(_format_rmse(entry, name) for name in MODEL_LABELS),
            format_interval(entry["models"]["model"]["coverage"]),
        ]
        for entry in entries
    ]
    headings = ["n", "RMSE", *map(MODEL_LABELS.__getitem__, baselines), "Coverage"]
    return _build_table("Score", headings, rows)


def _build_forecast_subgroup_table(entries: list[Summary]) -> Table:
    rows: list[Row] = [
        [
            *_describe_target(entry),
            f"{subgroup['by']}: {subgroup['level']}",
            subgroup["participants"],
            format_significant_interval(subgroup["rmse"]),
            format_significant_interval(subgroup["bias"]),
            format_interval(subgroup["coverage"]),
        ]
        for entry in entries
        for subgroup in entry["subgroups"]
    ]
    headings = ["Subgroup", "Participants", "RMSE", "Observed minus forecast", "Coverage"]
    return _build_table("Score", headings, rows)
