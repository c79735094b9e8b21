"""The added-value table. The prognosis shows it, unless the cross-analysis has a longer one.

`summary` is prognosis/added_value.json, or the key `added_value` of across/summary.json.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from nigra.prognosis.labels import get_event_label
from nigra.report.context import Finding, Row, Table, build_unused_columns_table
from nigra.report.filters import MISSING_VALUE, format_interval, format_number, format_p_value
from nigra.report.labels import get_label
from nigra.report.loader import ReportInputs, Summary
from nigra.report.style import FULL_WIDTH, create_figure, get_marker_style, truncate_label
from nigra.stats.verdicts import Verdict

_MAX_CURVE_PANELS, _CURVE_COLUMN_COUNT = 9, 3
_COMBINED_LABEL = "Analyses combined"
_STATISTIC_HEADINGS = ["Patients", "Gain in R² (95% CI)", "p (FDR)", "Detectable gain", "Verdict"]


def get_extended_summary(inputs: ReportInputs) -> Summary | None:
    """Return the cross-analysis's summary in `inputs`, if it adds a measurement to the table."""
    summary = inputs.get_results("across").get("summary", {}).get("added_value")
    sources = {row["source"] for row in summary["tests"]} if summary else set()
    return summary if sources - {"features", "predictors"} else None


def get_endpoint_label(name: str, kind: str) -> str:
    """Return the display name of the outcome `name`, whose `kind` is "event" or a score's."""
    return get_event_label(name) if kind == "event" else get_label(name)


def build_tables(summary: Summary) -> dict[str, Table]:
    """Return the ranking, every test, and what was excluded, by file name."""
    kinds = {row["outcome"]: row["kind"] for row in summary["tests"]}
    ranking = [
        [
            row["rank"] or MISSING_VALUE,
            _get_measurement_label(row),
            ", ".join(get_endpoint_label(name, kinds[name]) for name in row["gains"]) or "None",
            _get_outcome_label(row) if row["rank"] else MISSING_VALUE,
            *_format_statistics(row),
        ]
        for row in summary["ranking"]
    ]
    tests = [
        [
            _get_measurement_label(row),
            _get_outcome_label(row),
            row.get("events", MISSING_VALUE),
            format_number(row.get("r2_baseline")),
            *_format_statistics(row),
        ]
        for row in summary["tests"]
    ]
    exclusions = [
        [_get_measurement_label(row), _get_outcome_label(row), reason, count]
        for row in summary["tests"]
        for reason, count in row["left_out"].items()
    ]
    ranking_headings = ["Rank", "Measurement", "Outcomes with a gain", "Strongest outcome"]
    test_headings = ["Measurement", "Outcome", "Events", "R² of baseline"]
    return {
        "added_value": Table([*ranking_headings, *_STATISTIC_HEADINGS], ranking, [0, 4, 5, 6, 7]),
        "added_value_tests": Table([*test_headings, *_STATISTIC_HEADINGS], tests, range(2, 8)),
        "added_value_exclusions": Table(
            ["Measurement", "Outcome", "Reason", "Patients"], exclusions, [3]
        ),
        "predictor_unused_columns": build_unused_columns_table(summary.get("unused_columns", [])),
    }


def list_findings(summary: Summary) -> list[Finding]:
    """Return the summary table's row on the best measurement, if any was tested."""
    if not summary["ranking"] or not (best := summary["ranking"][0])["rank"]:
        return []
    gain_count = sum(bool(row["gains"]) for row in summary["ranking"])
    tested_count = sum(bool(row["rank"]) for row in summary["ranking"])
    name = _get_measurement_label(best)
    answer = f"{gain_count} of {tested_count}; best: {name}" if gain_count else "No gain shown"
    return [
        Finding(
            question="Which measurements add to the clinical baseline?",
            answer=answer,
            measure=f"Gain in R² ({name}, {_get_outcome_label(best)})",
            estimate=format_interval(best["gain"]),
            baseline_label="R² of the clinical baseline",
            baseline=format_number(best["r2_baseline"]),
            sample_size=best["tested"],
        )
    ]


def plot_figures(summary: Summary, is_simulated: bool) -> Iterator[tuple[str, Figure]]:
    """Yield the figures "added_value" and "incidence_by_group", where `summary` has results."""
    if ranking := [row for row in summary["ranking"] if row["rank"]]:
        yield "added_value", _plot_gains(ranking, summary["tests"], is_simulated)
    if summary["curves"]:
        names = [row["predictors"] for row in summary["ranking"]]
        curves = sorted(summary["curves"], key=lambda curve: names.index(curve["predictors"]))
        yield "incidence_by_group", _plot_curves(curves[:_MAX_CURVE_PANELS], is_simulated)


def _get_measurement_label(row: Summary) -> str:
    return _COMBINED_LABEL if row["source"] == "across" else row["predictors"]


def _get_outcome_label(row: Summary) -> str:
    return get_endpoint_label(row["outcome"], row["kind"])


def _format_statistics(row: Summary) -> Row:
    if row["verdict"] == Verdict.NOT_TESTED:
        verdict = f"Not tested: {row['reason'].lower()}"
    elif row["verdict"] == Verdict.GAIN:
        verdict = "Gain"
    else:
        verdict = (
            "No gain beyond measurement error" if row["is_baseline_error"] else "No gain shown"
        )
    return [
        row["tested"],
        format_interval(row.get("gain")),
        format_p_value(row["q"]),
        format_number(row.get("detectable_gain")),
        verdict,
    ]


def _plot_gains(ranking: Sequence[Summary], tests: Sequence[Summary], is_simulated: bool) -> Figure:
    """Plot a heat map of each test's gain in R², with the measurements in the order of rank."""
    tests = [test for test in tests if test["verdict"] != Verdict.NOT_TESTED]
    rows = [(row["source"], row["predictors"]) for row in ranking]
    columns = {(test["kind"], test["outcome"]): _get_outcome_label(test) for test in tests}
    gains = np.full((len(rows), len(columns)), np.nan)
    limit = max(0.2, *(test["gain"]["value"] for test in tests))
    width = min(FULL_WIDTH, 2.6 + 0.6 * len(columns))
    figure = create_figure(width, max(2, 1.2 + 0.22 * len(rows)), is_simulated)
    panel = figure.subplots()
    for test in tests:
        row = rows.index((test["source"], test["predictors"]))
        column = list(columns).index((test["kind"], test["outcome"]))
        gains[row, column] = gain = test["gain"]["value"]
        is_gain = test["verdict"] == Verdict.GAIN
        style = {"color": "w" if gain > 0.6 * limit else "k", "weight": "bold" if is_gain else None}
        panel.text(column, row, f"{gain:z.2f}{'*' * is_gain}", style, ha="center", va="center")
    image = panel.imshow(gains, cmap="Blues", vmin=0, vmax=limit, aspect="auto")
    labels = [truncate_label(name, 22) for name in columns.values()]
    panel.set_facecolor("0.85")
    panel.set_xticks(range(len(columns)), labels, rotation=30, ha="right", rotation_mode="anchor")
    panel.set_yticks(range(len(rows)), [_get_measurement_label(row)[:30] for row in ranking])
    panel.spines[:].set_visible(False)
    figure.colorbar(image, label="Gain in R²")
    return figure


def _plot_curves(curves: Sequence[Summary], is_simulated: bool) -> Figure:
    """Plot the cumulative incidence of each group, in one panel for each measurement."""
    column_count = min(len(curves), _CURVE_COLUMN_COUNT)
    row_count = -(-len(curves) // column_count)
    figure = create_figure(0.6 + 2.2 * column_count, 0.3 + 2 * row_count, is_simulated)
    top = max(max(group["high"], default=0) for curve in curves for group in curve["groups"])
    # The legend goes above the highest band.
    group_count = max(len(curve["groups"]) for curve in curves)
    y_limit = max(top, 0.1) * (1.1 + 0.09 * group_count)
    for index, curve in enumerate(curves):
        panel = figure.add_subplot(row_count, column_count, index + 1)
        for group_index, group in enumerate(curve["groups"]):
            style = get_marker_style(group_index)
            label = f"{group['group'][:22].lstrip('_')} (n = {group['participants']})"
            panel.plot(group["month"], group["value"], label=label, markersize=2, **style)
            panel.fill_between(
                group["month"], group["low"], group["high"], color=style["color"], alpha=0.12, lw=0
            )
        panel.set(title=curve["predictors"][:30], xlabel="Months", ylim=(0, y_limit))
        panel.set_yticks([tick for tick in panel.get_yticks() if tick <= min(y_limit, 1.001)])
        if index % column_count == 0:
            event = truncate_label(get_endpoint_label(curve["event"], "event"), 26)
            panel.set_ylabel(f"{event}\n(cumulative incidence)")
        panel.legend(loc="upper left", fontsize="small", handlelength=1.2, labelspacing=0.2)
    return figure
