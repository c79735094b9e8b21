"""The private page of interactive plots. It has one row per participant, so it is never shared."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import TypedDict

import pandas as pd

from nigra.report.loader import ReportInputs, StepResults
from nigra.report.renderer import create_environment
from nigra.report.sections.fusion.features import (
    FeatureLookup,
    get_row_label,
    select_strongest_loading,
)
from nigra.report.sections.progression.subtype_plots import SUBTYPE_STYLES
from nigra.report.style import get_marker_style

# Plotly's names for matplotlib's markers.
_SYMBOLS = {"o": "circle", "s": "square", "^": "triangle-up", "D": "diamond", "v": "triangle-down"}


class PlotGroup(TypedDict):
    """The points of one biotype or subtype. `values` has one list for each variable."""

    name: str
    colour: str
    symbol: str
    values: list[list[float | None]]


class PlotData(TypedDict):
    """One scatter plot, as explorer.js reads it. `grouping` is the title of the groups."""

    variables: list[str]
    grouping: str
    groups: list[PlotGroup]


def build_explorer(inputs: ReportInputs, template_directory: Path) -> str:
    """Return the HTML page of interactive plots for the analyses in `inputs`.

    Plotly and the explorer.js in `template_directory` are inlined. The Content Security Policy
    lists their hashes, so no other script can run.
    """
    plots = build_plot_data(inputs)
    sources = [files("plotly") / "package_data/plotly.min.js", template_directory / "explorer.js"]
    scripts = [source.read_text(encoding="utf-8") for source in sources] if plots else []
    environment = create_environment(template_directory, inputs.is_simulated)
    return environment.get_template("explorer.html.j2").render(
        plots=plots, scripts=scripts, script_hashes=[_hash_script(script) for script in scripts]
    )


def build_plot_data(inputs: ReportInputs) -> dict[str, PlotData]:
    """Return the plots "axes" (fusion) and "space" (progression), where `inputs` has results."""
    plots = {}
    if (fusion := inputs.get_results("fusion")).get("summary"):
        plots["axes"] = _build_fusion_plot(fusion)
    if (progression := inputs.get_results("progression")).get("summary"):
        plots["space"] = _build_progression_plot(progression)
    return plots


def _hash_script(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _build_fusion_plot(results: StepResults) -> PlotData:
    axes = results["axes"].set_index("participant")
    assignments = results["confidence"].set_index("participant").loc[axes.index]
    values = axes / axes.iloc[:, 0].std()
    values = values.rename(columns=lambda column: column.replace("axis", "Axis "))
    values["Assignment confidence"] = assignments["confidence"]
    features = FeatureLookup(results["prepared"], axes.index)
    for _, loadings in results["loadings"].query("clustered").groupby("axis"):
        row = select_strongest_loading(loadings)
        values[f"{get_row_label(row)} ({row['view']}), in SDs"] = features.get_values(row).round(1)
    biotypes = assignments["biotype"]
    styles = {
        f"Biotype {biotype}": get_marker_style(index)
        for index, biotype in enumerate(sorted(set(biotypes)))
    }
    return _build_plot(values, "Biotype " + biotypes.astype("str"), "Biotype", styles)


def _build_progression_plot(results: StepResults) -> PlotData:
    axes, coordinates = results["space"]["axes"], results["coordinates"].set_index("participant")
    by_month = results["trajectories"].pivot(index="participant", columns="month", values=axes)
    by_month.columns = [f"{axis.capitalize()} at month {month:g}" for axis, month in by_month]
    rates = results["rates"].pivot(index="participant", columns="axis", values="rate")
    rates = rates.rename(columns=lambda axis: f"{axis.capitalize()} pace, per year")
    values = coordinates[axes].rename(columns=str.capitalize).join(rates).join(by_month)
    return _build_plot(values, coordinates["subtype"], "Subtype", SUBTYPE_STYLES)


def _build_plot(
    values: pd.DataFrame, groups: pd.Series, grouping: str, styles: Mapping[str, Mapping[str, str]]
) -> PlotData:
    """Round `values` to three digits and sort them, so that row order reveals no identifier."""
    values = values.map(lambda value: float(f"{value:.3g}")).sort_values(list(values))
    cells = values.astype(object).where(values.notna(), None)
    return {
        "variables": list(values),
        "grouping": grouping,
        "groups": [
            {
                "name": name,
                "colour": style["color"],
                "symbol": _SYMBOLS.get(style["marker"], "cross"),
                "values": rows.to_numpy().T.tolist(),
            }
            for name, style in styles.items()
            if len(rows := cells[groups[cells.index] == name])
        ],
    }
