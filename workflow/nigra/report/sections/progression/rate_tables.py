"""The tables on progression rates (pace)."""

from collections.abc import Sequence

from nigra.report.context import Table
from nigra.report.filters import format_interval, format_number
from nigra.report.loader import Summary

_ALTERNATIVE_MODELS = {
    "joint": "Treatment terms fitted jointly",
    "states_only": "Medication state only",
    "untreated_only": "Untreated visits only",
}


def build_tables(axes: Sequence[Summary]) -> dict[str, Table]:
    """Return the tables of `axes`, the records of pace.json, by file name."""
    return {
        "rates": _build_rate_table(axes),
        "rate_prediction": _build_prediction_table(axes),
        "rate_variation": _build_variation_table(axes),
        "medication_states": _build_treatment_table(axes),
    }


def _build_rate_table(axes: Sequence[Summary]) -> Table:
    models = [name for name in _ALTERNATIVE_MODELS if any(name in a["sensitivity"] for a in axes)]
    rows = [
        [
            axis["axis"],
            format_interval(axis["rate"], 3),
            *(format_interval(axis["sensitivity"].get(name), 3) for name in models),
        ]
        for axis in axes
    ]
    headings = ["Axis", "Mean annual rate", *(_ALTERNATIVE_MODELS[name] for name in models)]
    return Table(headings, rows, range(1, len(headings)))


def _build_prediction_table(axes: Sequence[Summary]) -> Table:
    columns = {
        "r2": "R² from all items",
        "severity_only_r2": "R² from severity alone",
        "gain_over_severity": "Gain over severity",
        "auc_fastest_third": "AUC for the fastest third",
    }
    rows = [
        [
            axis["axis"],
            *(format_interval(prediction[key]) for key in columns),
            format_number(prediction["detectable_r2"]),
        ]
        for axis in axes
        if (prediction := axis["prediction"])
    ]
    headings = ["Axis", *columns.values(), "Smallest R² detectable with 80% power"]
    return Table(headings, rows, range(1, len(headings)))


def _build_variation_table(axes: Sequence[Summary]) -> Table:
    rows = [
        [
            axis["axis"],
            format_number(axis["rate_sd"], 3),
            format_number(axis["typical_rate_se"], 3),
            format_number(axis["level_rate_correlation"]),
        ]
        for axis in axes
    ]
    headings = [
        "Axis",
        "SD between patients",
        "Typical standard error of a patient's rate",
        "Correlation of level and rate",
    ]
    return Table(headings, rows, [1, 2, 3])


def _build_treatment_table(axes: Sequence[Summary]) -> Table:
    rows = []
    for axis in axes:
        terms = {
            f"{state} versus {axis['reference_state']}": effect
            for state, effect in axis["states"].items()
        } | {"each year on treatment": axis["years_on_treatment"]}
        rows += [[axis["axis"], name, format_interval(e, 3)] for name, e in terms.items() if e]
    return Table(["Axis", "Treatment term", "Difference"], rows, [2])
