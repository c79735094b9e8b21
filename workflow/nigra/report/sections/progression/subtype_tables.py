"""The tables on the progression subtypes, rates of change and biomarkers."""

from collections.abc import Callable, Sequence

from nigra.report.context import Row, Table
from nigra.report.filters import (
    format_interval,
    format_number,
    format_p_statement,
    format_p_value,
    format_percent,
    format_rotation_test,
    get_score_label,
    join_values,
)
from nigra.report.loader import Summary


def build_axis_table(space: Summary, get_item_label: Callable[[str], str]) -> Table:
    """Return the variance and the strongest items of each NMF axis in `space`.

    `get_item_label` returns an item's display name.
    """
    rows = [
        [
            get_score_label(axis),
            space["items"][index],
            format_percent(space["shares"][index]),
            format_percent(space["shares_in_patients"][index]),
            "; ".join(map(get_item_label, space["strongest"][index])),
        ]
        for index, axis in enumerate(space["axes"])
    ]
    headings = [
        "Axis",
        "Items",
        "Fraction of the axes' variance",
        "In patients only",
        "Items with the highest loadings",
    ]
    return Table(headings, rows, [1, 2, 3])


def build_evidence_table(evidence: Summary) -> Table:
    """Return the cluster tests, model selection and bootstrap stability in `evidence`."""
    rows: list[Row] = [
        ["Unimodality test, p-value", format_p_statement(evidence["clusters_p"])],
        ["Rotation test, p-value", format_rotation_test(evidence)],
        ["Number of components selected by BIC, with the paper's fit", evidence["bic_choice"]],
        [
            "Number of components selected by BIC, fitted to convergence",
            evidence["bic_choice_converged"],
        ],
        [
            "Slow, moderate and fast patients, fitted to convergence",
            join_values(evidence["converged_sizes"]),
        ],
        [
            "Agreement of the converged fit with the paper's fit (ARI)",
            format_number(evidence["converged_ari"]),
        ],
        [
            f"Agreement over {evidence['bootstraps']} bootstrap refits (median ARI, 95% range)",
            format_interval(evidence["bootstrap_ari"]),
        ],
        [
            "Bootstrap stability of slow, moderate and fast (Jaccard index)",
            join_values(map(format_number, evidence["bootstrap_jaccard"])),
        ],
    ]
    return Table(["Evidence", "Result"], rows, [1])


def build_nfl_table(tests: Sequence[Summary]) -> Table:
    """Return the `tests` of the mixed model of neurofilament light."""
    rows = [[test["term"], *_format_test(test)] for test in tests]
    return Table(["Term", "Estimate", "p", "p (FDR)"], rows, [1, 2, 3])


def build_risk_table(tests: Sequence[Summary]) -> Table:
    """Return the `tests` of the regressions on the genetic risk score."""
    rows = [
        [
            test["outcome"].replace("p_", "probability of ").capitalize(),
            test["model"].capitalize(),
            *_format_test(test),
        ]
        for test in tests
    ]
    return Table(["Outcome", "Measure", "Estimate", "p", "p (FDR)"], rows, [2, 3, 4])


def _format_test(test: Summary) -> Row:
    return [format_interval(test, 3), format_p_value(test["p"]), format_p_value(test["q"])]
