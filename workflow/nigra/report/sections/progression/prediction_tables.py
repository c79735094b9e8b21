"""The tables on predicting the progression subtypes, and on the replication in PDBP.

`stack` is the summary of the paper's stacking ensemble, or None if progression.stack is off.
"""

from collections.abc import Sequence

from nigra.report.context import Row, Table
from nigra.report.filters import (
    format_interval,
    format_mean_sd,
    format_number,
    format_p_statement,
    format_p_value,
    format_percent,
    join_values,
)
from nigra.report.labels import get_inline_label
from nigra.report.loader import Summary
from nigra.stats.verdicts import Verdict


def build_auc_table(prediction: Summary, stack: Summary | None) -> Table:
    """Return the AUCs of ridge regression (`prediction`) and of `stack`, by last visit used."""
    rows = [
        [
            f"Month {row['month']:g}" if index else "Baseline",
            format_interval(row["auc"]),
            *map(format_number, row["by_subtype"]),
        ]
        for index, row in enumerate(prediction["by_month"])
    ]
    table = Table(
        ["Visits up to", "Ridge regression: overall AUC", "Slow", "Moderate", "Fast"],
        rows,
        range(1, 6),
    )
    return _append_stack_column(table, stack["by_month"]) if stack else table


def build_baseline_table(prediction: Summary, stack: Summary | None) -> Table:
    """Return the baselines and controls of `prediction`, and `stack` by the paper's protocol."""
    rows: list[Row] = [
        [
            "Baseline severity alone: the mean of the scaled items",
            format_interval(prediction["severity_only"]),
        ],
        [
            "Gain of ridge regression over baseline severity",
            format_interval(prediction["gain_over_severity"], 3),
        ],
        [
            "Smallest gain detectable with 80% power",
            format_number(prediction["detectable_gain"], 3),
        ],
        [
            "Ridge regression, scored against the subtypes refitted in each fold",
            format_interval(prediction["against_each_folds_labels"]),
        ],
        [
            "Ridge regression, with patients permuted (negative control)",
            format_interval(prediction["shuffled"]),
        ],
    ]
    for index, row in enumerate(stack["four_classes"] if stack else []):
        period = f"to month {row['month']:g}" if index else "at baseline"
        label = (
            f"The paper's protocol, {period}: the stacking ensemble on four classes, where "
            "controls inflate the AUC"
        )
        rows.append([label, format_interval(row["auc"])])
    return Table(["For comparison", "AUC"], rows, [1])


def build_panel_table(panels: Sequence[Summary], stack: Summary | None) -> Table:
    """Return the AUC of ridge regression and of `stack` on each of the feature `panels`."""
    rows = [
        [
            row["panel"],
            join_values(map(get_inline_label, row["kinds"])),
            row["measurements"],
            format_interval(row["auc"]),
        ]
        for row in panels
    ]
    table = Table(
        ["Panel", "Data available", "Predictors", "Ridge regression: AUC"], rows, [2, 3, 4]
    )
    return _append_stack_column(table, stack["panels"]) if stack and panels else table


def build_replication_table(replication: Summary, discovery_label: str) -> Table:
    """Return each statistic of `replication`, followed by its null distribution.

    `discovery_label` names the cohort on which the model was fitted.
    """
    cluster_test, sizes = replication["clusters"], replication["sizes"]
    evidence = "evidence found" if cluster_test["verdict"] == Verdict.CLUSTERS else "no evidence"
    baseline, *later_months = replication["by_month"]
    rows: list[Row] = [
        [f"Slow, moderate and fast patients: {discovery_label}", join_values(sizes["discovery"])],
        ["Slow, moderate and fast patients: PDBP", join_values(sizes["pdbp"])],
        [
            "Agreement of the refitted model with the main subtypes (ARI)",
            format_number(replication["ari_with_main"]),
        ],
        [
            "Agreement of the frozen model with a model fitted in PDBP alone (ARI)",
            format_number(replication["ari_with_refit"]),
        ],
        [
            "Null distribution: ARI in surrogates of PDBP without clusters (median, 95% range)",
            format_interval(replication["ari_without_clusters"]),
        ],
        [f"Clusters in PDBP: {evidence}", format_p_statement(cluster_test["clusters_p"])],
        [
            f"Power of that test, for three equal clusters {cluster_test['power_sds']:g} SDs apart",
            format_percent(cluster_test["power"]),
        ],
        ["External AUC of ridge regression, from baseline", format_interval(baseline["auc"])],
        [
            "Null distribution: AUC with baseline visits permuted (median, 95% range)",
            format_interval(replication["auc_permuted_baseline"]),
        ],
    ]
    for row in later_months:
        label = f"External AUC of ridge regression, to month {row['month']:g}"
        rows.append([label, format_interval(row["auc"])])
    if stack_auc := replication["stack"]:
        label = "External AUC of the stacking ensemble, from baseline"
        rows.append([label, format_interval(stack_auc)])
    return Table(["Statistic", "Result"], rows, [1])


def build_replication_gain_table(replication: Summary) -> Table:
    """Return the gain in AUC over baseline severity, for both labelings in `replication`."""
    follow_up = replication["follow_up_only"]
    rows = [
        [
            label,
            format_interval(auc),
            format_interval(scores["severity_only"]),
            format_interval(scores["gain_over_severity"], 3),
            format_number(scores["detectable_gain"], 3),
        ]
        for label, auc, scores in [
            ("All visits", replication["by_month"][0]["auc"], replication),
            ("Follow-up visits only", follow_up["auc"], follow_up),
        ]
    ]
    headings = [
        "Subtypes defined from",
        "AUC of ridge regression, from baseline",
        "AUC of baseline severity alone",
        "Gain",
        "Smallest gain detectable with 80% power",
    ]
    return Table(headings, rows, range(1, 5))


def build_cohort_table(measures: Sequence[Summary], discovery_label: str) -> Table:
    """Return the baseline `measures` in the cohort `discovery_label` and in PDBP."""
    rows = [
        [
            row["measure"],
            *map(format_mean_sd, row["means"], row["sds"], strict=True),
            format_number(row["difference"]),
            format_p_value(row["p"]),
        ]
        for row in measures
    ]
    headings = [
        "Patients, mean (SD)",
        discovery_label,
        "PDBP",
        "Standardised difference",
        "p (Kolmogorov-Smirnov)",
    ]
    return Table(headings, rows, range(1, 5))


def _append_stack_column(table: Table, stack_results: Sequence[Summary]) -> Table:
    rows = [
        [*row, format_interval(result["auc"])]
        for row, result in zip(table.rows, stack_results, strict=True)
    ]
    return Table(
        [*table.headings, "The paper's stacking ensemble: AUC"], rows, table.numeric_columns
    )
