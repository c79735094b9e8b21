"""The tables of the fusion section."""

from collections.abc import Sequence

import pandas as pd

from nigra.report.context import (
    Table,
    build_flow_table,
    build_unused_columns_table,
    select_fields,
)
from nigra.report.filters import (
    MISSING_VALUE,
    NumericText,
    format_interval,
    format_mean_sd,
    format_number,
    format_p_value,
    format_percent,
    get_feature_label,
    get_score_label,
    join_values,
)
from nigra.report.labels import get_custom_label, get_label
from nigra.report.loader import Summary
from nigra.report.sections.fusion.features import (
    select_strongest_loading,
    sort_scores,
    spell_out_views,
)
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL

_MAX_FEATURE_ROWS = 40


def count_recoverable_patients(preparation: Summary) -> int:
    """Return how many patients excluded in `preparation` fusion.partial_views would retain."""
    return sum(step["partial_views_would_keep"] for step in preparation["flow"])


def label_flow_steps(preparation: Summary) -> list[Summary]:
    """Return the participant flow of `preparation`, with the views named in words."""
    return [{**step, "step": spell_out_views(step["step"])} for step in preparation["flow"]]


def build_input_tables(preparation: Summary, profile_summary: Summary | None) -> dict[str, Table]:
    """Return the tables of exclusions, views and unused columns in `preparation`, by name.

    `profile_summary` adds the unused columns of the markers; it is None if fusion did not run.
    """
    flow = build_flow_table(label_flow_steps(preparation))
    if count_recoverable_patients(preparation):
        keys = ["step", "left_out", "remaining", "partial_views_would_keep"]
        rows = select_fields(label_flow_steps(preparation), *keys)
        flow = Table([*flow.headings, "Included with partial views"], rows, [1, 2, 3])
    patterns = preparation["patterns"] if preparation["partial_views"] else []
    marker_columns = profile_summary["unused_columns"] if profile_summary else []
    return {
        "participant_flow": flow,
        "views": Table(
            ["View", "Patients", "Features used", "Features excluded"],
            [
                [get_label(view["name"]), view["people"], view["features"], view["dropped"]]
                for view in preparation["views"]
            ],
            [1, 2, 3],
        ),
        "view_patterns": Table(
            ["Available views", "Patients"],
            [
                [join_values(map(get_label, pattern["views"])), pattern["people"]]
                for pattern in patterns
            ],
            [1],
        ),
        "unused_columns": build_unused_columns_table(
            preparation["unused_columns"] + marker_columns
        ),
    }


def build_search_table(levels: Sequence[Summary]) -> Table:
    """Return each of a progressive search's `levels`, and its agreement with the previous one."""
    rows = [
        [
            level["k_count"],
            level["mu_count"],
            level["points"],
            format_number(level["ari"], 3),
            format_number(level["axes_r"], 3),
        ]
        for level in levels
    ]
    headings = [
        "Values of K",
        "Values of μ",
        "Combinations",
        "Agreement of the biotypes (ARI)",
        "Lowest correlation of an axis",
    ]
    return Table(headings, rows, range(5))


def build_region_table(regions: Sequence[Summary]) -> Table:
    """Return the extent and the clusters of each of the hyperparameter grid's stable `regions`."""
    rows = [
        [
            region["points"],
            "{:.0f} to {:.0f}".format(*region["k"]),
            "{:.2g} to {:.2g}".format(*region["mu"]),
            join_values(region["sizes"]),
            format_number(region["ari"]),
        ]
        for region in regions
    ]
    headings = [
        "Combinations in the stable region",
        "K",
        "μ",
        "Cluster sizes from that region alone",
        "Agreement with the biotypes (ARI)",
    ]
    return Table(headings, rows, range(5))


def build_feature_table(profiles: pd.DataFrame, contrasts: pd.DataFrame) -> Table:
    """Return the 40 significant fused features of `profiles` with the largest effect sizes.

    `contrasts` has Tukey's test for each pair of biotypes.
    """
    fused = profiles[profiles["clustered"]].sort_values("explained", ascending=False)
    differing = fused[fused["q"] < SIGNIFICANCE_LEVEL].head(_MAX_FEATURE_ROWS)
    pairs = _format_significant_pairs(contrasts)
    rows = [
        [
            get_label(row.view),
            get_feature_label(row.view, row.feature),
            format_percent(row.explained),
            *map(format_number, means),
            pairs.get((row.view, row.feature), ""),
        ]
        for row, means in zip(
            differing.itertuples(), differing.filter(like="mean_").to_numpy(), strict=True
        )
    ]
    headings = [
        "View",
        "Feature",
        "Variance explained by biotype",
        *(f"Biotype {name.removeprefix('mean_')}" for name in profiles.filter(like="mean_")),
        "Pairs that differ (Tukey)",
    ]
    return Table(headings, rows, range(2, len(headings) - 1))


def build_marker_table(
    profiles: pd.DataFrame, contrasts: pd.DataFrame, loadings: pd.DataFrame
) -> Table:
    """Return the first 40 markers of `profiles`, with `contrasts` and strongest `loadings`."""
    pairs = _format_significant_pairs(contrasts)
    marker_loadings = loadings.query("not clustered").groupby("feature")
    rows = []
    for marker in profiles[~profiles["clustered"]].head(_MAX_FEATURE_ROWS).itertuples():
        loading = select_strongest_loading(marker_loadings.get_group(marker.feature))
        rows.append(
            [
                get_custom_label(marker.feature),
                marker.people,
                format_p_value(marker.q),
                pairs.get((marker.view, marker.feature), ""),
                loading["axis"].removeprefix("axis"),
                format_number(loading["r"]),
                format_p_value(loading["q"]),
            ]
        )
    headings = [
        "Marker",
        "Patients",
        "Between biotypes: p (FDR)",
        "Pairs that differ (Tukey)",
        "Most correlated axis",
        "r",
        "p (FDR)",
    ]
    return Table(headings, rows, [1, 2, 5, 6])


def build_confound_table(confounds: Sequence[Summary], has_partial_views: bool) -> Table:
    """Return the tests of `confounds`. View availability counts only if `has_partial_views`."""
    rows = [
        [row["title"], row["people"], format_p_value(row["p"]), format_p_value(row["q"])]
        for row in confounds
        if row["name"] != "views" or has_partial_views
    ]
    return Table(["Possible confounder", "Patients with data", "p", "p (FDR)"], rows, [1, 2, 3])


def build_course_table(tests: Sequence[Summary]) -> Table:
    """Return the p-values of the mixed models in `tests`, by score and grouping."""
    groupings = list(dict.fromkeys(test["grouping"] for test in tests))
    cells = {}
    for test in tests:
        adjusted, paper = format_p_value(test["q"]), format_p_value(test["p_paper_protocol"])
        cells[test["score"], test["grouping"]] = NumericText(
            f"{adjusted} ({paper})", value=test["q"], paper=test["p_paper_protocol"]
        )
    rows = [
        [get_score_label(score), *(cells.get((score, name), MISSING_VALUE) for name in groupings)]
        for score in sort_scores(test["score"] for test in tests)
    ]
    headings = ["Score", *(name[0].upper() + name[1:] for name in groupings)]
    return Table(headings, rows, range(1, len(headings)))


def build_slope_table(tests: Sequence[Summary]) -> Table:
    """Return each biotype's annual change in each score, from the mixed models in `tests`."""
    slopes = {test["score"]: test["slopes"] for test in tests if test["grouping"] == "Fusion"}
    biotypes = sorted({biotype for by_biotype in slopes.values() for biotype in by_biotype})
    rows = [
        [get_score_label(score), *(format_interval(slopes[score].get(key), 3) for key in biotypes)]
        for score in sort_scores(slopes)
    ]
    headings = ["Score", *(f"Biotype {biotype}" for biotype in biotypes)]
    return Table(headings, rows, range(1, len(headings)))


def build_axis_table(axes: Sequence[Summary], stabilities: Sequence[Summary]) -> Table:
    """Return a row for each of `axes`. `stabilities` may cover only the first of them."""
    rows = []
    for index, axis in enumerate(axes):
        stability = (stabilities[index] if index < len(stabilities) else None) or {}
        rows.append(
            [
                index + 1,
                format_percent(axis["variance_explained"]),
                get_feature_label(axis["view"], axis["feature"]),
                get_label(axis["view"]),
                format_number(axis["r"]),
                format_interval(stability.get("as_found")),
                format_interval(stability.get("after_rotation")),
            ]
        )
    headings = [
        "Axis",
        "Variance explained, all features",
        "Most correlated feature",
        "View",
        "r",
        "Stability in subsamples (r)",
        "Stability after rotation (r)",
    ]
    return Table(headings, rows, [1, 4, 5, 6])


def build_held_out_table(predictions: Sequence[Summary]) -> Table:
    """Return the cross-validated `predictions` of scores that were withheld from fusion."""
    rows = [
        [
            row["title"],
            get_score_label(row["score"]),
            format_mean_sd(row["r"], row["r_sd"], 2),
            format_interval(row["r2"]),
            format_number(row["detectable_r2"]),
        ]
        for row in predictions
    ]
    headings = [
        "Axes derived",
        "Predicted score",
        "r, mean (SD) over folds",
        "R² (95% CI)",
        "Smallest R² detectable with 80% power",
    ]
    return Table(headings, rows, [2, 3, 4])


def build_comparison_table(partitions: Sequence[Summary], view_names: Sequence[str]) -> Table:
    """Return the agreement of each of `partitions` with the biotypes.

    A column for each of `view_names` counts the differing features, with an asterisk if that
    view was not used to make the partition.
    """
    rows = [
        [
            spell_out_views(partition["title"]),
            join_values(partition["sizes"]),
            format_number(partition["nmi"]),
            format_number(partition["ari"]),
            *(
                _format_differing_count(
                    partition["differing"][view], view not in partition["views"]
                )
                for view in view_names
            ),
        ]
        for partition in partitions
    ]
    headings = [
        "Grouping",
        "Group sizes",
        "NMI",
        "ARI",
        *map(get_label, view_names),
    ]
    return Table(headings, rows, range(1, len(headings)))


def build_control_table(clusters: Sequence[Summary]) -> Table:
    """Return the number of patients and of controls in each of `clusters`."""
    rows = [[number, row["patients"], row["controls"]] for number, row in enumerate(clusters, 1)]
    return Table(["Cluster", "Patients", "Controls"], rows, [1, 2])


def _format_differing_count(count: int, is_independent: bool) -> str:
    text = f"{count}*" if is_independent else str(count)
    return NumericText(text, value=count, independent=is_independent)


def _format_significant_pairs(contrasts: pd.DataFrame) -> dict[tuple[str, str], str]:
    """Return text such as "2 > 1, 2 > 3" by view and feature."""
    pairs: dict[tuple[str, str], list[str]] = {}
    for row in contrasts[contrasts["p"] < SIGNIFICANCE_LEVEL].itertuples():
        higher, lower = (row.second, row.first) if row.difference > 0 else (row.first, row.second)
        pairs.setdefault((row.view, row.feature), []).append(f"{higher} > {lower}")
    return {key: join_values(texts) for key, texts in pairs.items()}
