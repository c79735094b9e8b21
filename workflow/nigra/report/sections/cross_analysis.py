"""The report section on associations between analyses, and on their added value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nigra.report.context import SectionContext, Table
from nigra.report.filters import (
    format_number,
    format_p_value,
    format_percent,
    get_measure_label,
)
from nigra.report.loader import ReportInputs, Summary
from nigra.report.sections import added_value
from nigra.report.style import create_figure, truncate_label
from nigra.stats.added_value.exclusion_reasons import ExclusionReason
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL

NAME = "across"
TITLE = "Across analyses"


@dataclass(frozen=True, kw_only=True)
class CrossAnalysisContext(SectionContext):
    """`association_covariates` and `sample_size_range` describe the pairwise associations.

    `added_value` is the prognosis's table with the analyses' results, if they add a row to it.
    """

    added_value: Summary | None = None
    has_undated_exclusions: bool = False
    association_covariates: Sequence[str] = ()
    sample_size_range: tuple[int, int] = (0, 0)


def build_context(inputs: ReportInputs) -> CrossAnalysisContext:
    """Return the findings and tables of the cross-analysis in `inputs`."""
    if not (summary := inputs.get_results(NAME).get("summary")):
        return CrossAnalysisContext(has_results=False)
    extended = added_value.get_extended_summary(inputs)
    covariates = summary["design"]["covariates"]
    sample_sizes = [row["people"] for row in summary["relations"]]
    return CrossAnalysisContext(
        has_results=bool(len(summary["analyses"]) > 1 or summary["notes"] or extended),
        tables={
            "associations": _build_association_table(summary["relations"]),
            "biotypes_by_subtype": Table(
                ["Biotype", "Slow", "Moderate", "Fast"], summary["biotypes_by_subtype"], [1, 2, 3]
            ),
            **(added_value.build_tables(extended) if extended else {}),
        },
        findings=added_value.list_findings(extended) if extended else [],
        added_value=extended,
        has_undated_exclusions=any(
            ExclusionReason.UNDATED in row["left_out"] for row in summary["prognosis"]
        ),
        association_covariates=[name for name in covariates if name in ("age", "sex")],
        sample_size_range=(min(sample_sizes, default=0), max(sample_sizes, default=0)),
    )


def plot_figures(inputs: ReportInputs) -> Iterator[tuple[str, Figure]]:
    """Yield the figure "associations" and those of added value, where `inputs` has results."""
    summary, is_simulated = inputs.get_results(NAME)["summary"], inputs.is_simulated
    if associations := summary["relations"]:
        yield "associations", _plot_associations(associations, summary["measures"], is_simulated)
    if extended := added_value.get_extended_summary(inputs):
        yield from added_value.plot_figures(extended, is_simulated)


def _build_association_table(associations: Sequence[Summary]) -> Table:
    rows = [
        [
            row["first"],
            get_measure_label(row["second"]),
            row["people"],
            format_percent(row["shared"]),
            format_number(row["r"]),
            format_p_value(row["q"]),
        ]
        for row in sorted(associations, key=itemgetter("shared"), reverse=True)
    ]
    return Table(
        ["First measure", "Second measure", "Patients", "Shared variance", "r", "p (FDR)"],
        rows,
        range(2, 6),
    )


def _plot_associations(
    associations: Sequence[Summary], measures: Sequence[str], is_simulated: bool
) -> Figure:
    """Plot a heat map of the shared variance of each pair, in the order of `measures`."""
    table = pd.DataFrame(associations)
    row_measures, column_measures = (
        [measure for measure in measures if measure in set(table[side])]
        for side in ("second", "first")
    )
    shared_variances, q_values = (
        table.pivot(index="second", columns="first", values=name)
        .loc[row_measures, column_measures]
        .to_numpy(float)
        for name in ("shared", "q")
    )
    row_count, column_count = shared_variances.shape
    figure = create_figure(max(3.5, 2.2 + 0.6 * column_count), 0.9 + 0.24 * row_count, is_simulated)
    panel = figure.subplots()
    image = panel.imshow(shared_variances, cmap="cividis", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(shared_variances):
        if np.isfinite(value):
            asterisk = "*" if q_values[row, column] < SIGNIFICANCE_LEVEL else ""
            text, color = f"{value:.0%}{asterisk}", "k" if value > 0.55 else "w"
            panel.text(column, row, text, ha="center", va="center", color=color)
    panel.set_xticks(range(column_count), [truncate_label(name, 9) for name in column_measures])
    panel.set_yticks(
        range(row_count), [truncate_label(get_measure_label(name), 30) for name in row_measures]
    )
    panel.spines[:].set_visible(False)
    figure.colorbar(image, label="Shared variance", format="{x:.0%}")
    return figure
