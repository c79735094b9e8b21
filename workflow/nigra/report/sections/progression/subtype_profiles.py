"""The subtypes in clinical terms, and the further tables and figure of the PDBP replication."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, groupby
from operator import itemgetter

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from nigra.report.context import MIN_CELL_SIZE, Row, Table
from nigra.report.filters import MISSING_VALUE, format_interval
from nigra.report.loader import StepResults, Summary
from nigra.report.sections.progression.subtype_plots import SUBTYPE_STYLES, draw_scatter
from nigra.report.sections.validate import tables as validation_tables
from nigra.report.style import FULL_WIDTH, add_legend, create_figure, truncate_label

_MAX_COLUMN_COUNT = 4

type LabelFunction = Callable[[str], str]


def build_tables(results: StepResults, get_scale_label: LabelFunction) -> dict[str, Table]:
    """Return the tables of the progression `results`. `get_scale_label` names a scale."""
    profiles = results["biomarkers"]
    scale_rows = [
        [
            get_scale_label(row["scale"]),
            row["subtype"].capitalize(),
            f"{row['month']:g}",
            row["people"],
            format_interval(row["mean"]),
        ]
        for row in profiles.get("scales", [])
        if row["month"] in (0, results["preparation"]["months"][-1])
    ]
    mean_rows = [
        [row["subtype"].capitalize(), row["people"]]
        + [format_interval(row[column], 3) for column in ("plane1", "plane2")]
        for row in profiles.get("plane_means", [])
    ]
    is_named = results["space"]["axes"][0] == "motor"
    axis_labels = ["Motor", "Cognitive and sleep"] if is_named else ["First axis", "Second axis"]
    tables = {
        "clinical_scales": Table(["Scale", "Group", "Month", "n", "Mean"], scale_rows, [2, 3, 4]),
        "subtype_coordinates": Table(["Subtype", "n", *axis_labels], mean_rows, [1, 2, 3]),
        "changed_diagnoses": Table(
            ["Subtype", "n", "Changed", "Proportion"],
            list(map(_format_diagnosis_row, profiles.get("changed_diagnoses", []))),
            [1, 2, 3],
        ),
    }
    if validation := results.get("replication", {}).get("validation"):
        tables |= validation_tables.build_tables(validation, "replication_validation")
    return tables


def plot_figures(
    results: StepResults, get_scale_label: LabelFunction, is_simulated: bool
) -> Iterator[tuple[str, Figure]]:
    """Yield the figures of the progression `results`. `get_scale_label` names a scale."""
    if rows := results["biomarkers"].get("scales"):
        yield "clinical_scales", plot_scales(rows, get_scale_label, is_simulated)
    if axes := results.get("replication", {}).get("axes"):
        yield "replication_space", plot_axis_pairs(results["pdbp_subtypes"], axes, is_simulated)


def plot_scales(
    rows: Sequence[Summary], get_scale_label: LabelFunction, is_simulated: bool
) -> Figure:
    """Plot the means in `rows` by month and subtype, one panel per scale."""
    scales = {name: list(group) for name, group in groupby(rows, itemgetter("scale"))}
    row_count = -(-len(scales) // _MAX_COLUMN_COUNT)
    column_count = -(-len(scales) // row_count)
    figure = create_figure(FULL_WIDTH, 0.5 + 1.5 * row_count, is_simulated)
    for number, (name, scale_rows) in enumerate(scales.items(), 1):
        panel = figure.add_subplot(row_count, column_count, number)
        for subtype, group in groupby(scale_rows, itemgetter("subtype")):
            points = [(row["month"], row["mean"]["value"], row["mean"]["high"]) for row in group]
            months, means, upper_limits = np.transpose(points)
            style = SUBTYPE_STYLES[subtype]
            panel.errorbar(months, means, upper_limits - means, label=subtype.capitalize(), **style)
        panel.set(title=truncate_label(get_scale_label(name), 22), xlabel="Month", ylabel="Mean")
        panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 1.2, 2.4, 3, 6, 10]))
    add_legend(figure, *figure.axes)
    return figure


def plot_axis_pairs(patients: pd.DataFrame, axes: Sequence[str], is_simulated: bool) -> Figure:
    """Plot `patients` by subtype, one panel for each pair of the three `axes`."""
    figure = create_figure(FULL_WIDTH, 2.6, is_simulated)
    panels = figure.subplots(1, 3)
    for panel, (y_column, x_column) in zip(panels, combinations(axes, 2), strict=True):
        draw_scatter(panel, patients, x_column, y_column)
    add_legend(figure, panels[0])
    return figure


def _format_diagnosis_row(row: Summary) -> Row:
    label = [row["subtype"].capitalize(), row["people"]]
    if row["people"] < MIN_CELL_SIZE:
        return [*label, MISSING_VALUE, MISSING_VALUE]
    if 0 < row["changed"] < MIN_CELL_SIZE:
        return [*label, f"1 to {MIN_CELL_SIZE - 1}", MISSING_VALUE]
    return [*label, row["changed"], format_interval(row["fraction"])]
