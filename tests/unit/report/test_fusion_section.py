import numpy as np
import pandas as pd
import pytest

from nigra.report.sections.fusion import section, tables
from nigra.report.sections.fusion.features import compute_binned_means, spell_out_views
from tests.unit.report.rendering import (
    ESCAPED_MARKUP,
    MARKUP,
    build_estimate,
    get_environment,
    render_section,
)

PROFILES = pd.DataFrame(
    [
        ["gait", "weak", True, 0.1, 0.01, 40, -0.2, 0.2],
        ["gait", "null", True, 0.0, 0.9, 40, 0.0, 0.0],
        ["clinical", "moca", True, 0.6, 0.001, 40, 1.0, -1.0],
        ["markers", "urate", False, 0.9, 0.02, 31, 3.0, 4.0],
    ],
    columns=["view", "feature", "clustered", "explained", "q", "people", "mean_1", "mean_2"],
)
CONTRASTS = pd.DataFrame(
    [
        ["clinical", "moca", 1, 2, -2.0, 0.001],
        ["gait", "weak", 1, 2, 0.4, 0.2],
        ["markers", "urate", 1, 2, 1.0, 0.01],
    ],
    columns=["view", "feature", "first", "second", "difference", "p"],
)


def build_preparation(recoverable_count):
    step = {"step": MARKUP, "left_out": 9, "remaining": 3}
    return {
        "obstacle": MARKUP,
        "flow": [step | {"partial_views_would_keep": recoverable_count}],
        "views": [
            {
                "name": MARKUP,
                "people": 3,
                "features": 1,
                "dropped": 0,
                "combat": False,
                "names": [MARKUP],
            }
        ],
        "partial_views": False,
        "notes": [MARKUP],
        "unused_columns": [],
    }


def test_build_feature_table_lists_significant_fused_features_by_effect_size():
    assert tables.build_feature_table(PROFILES, CONTRASTS).rows == [
        ["Clinical", "MoCA", "60%", "1.00", "-1.00", "1 > 2"],
        ["gait", "weak", "10%", "-0.20", "0.20", ""],
    ]


def test_build_marker_table_selects_axis_by_absolute_correlation():
    loadings = pd.DataFrame(
        {"feature": "urate", "clustered": False, "axis": ["axis1", "axis2"], "r": [0.3, -0.5]}
    ).assign(q=0.04)
    actual = tables.build_marker_table(PROFILES, CONTRASTS, loadings)
    assert actual.rows == [["urate", 31, "0.020", "2 > 1", "2", "-0.50", "0.040"]]


def test_build_course_table_sorts_scores_and_marks_missing_models():
    tests = [
        {"score": score, "grouping": grouping, "q": 0.2, "p_paper_protocol": 0.0001}
        | {"slopes": {"1": build_estimate(0.5)}}
        for score, grouping in [("moca", "Fusion"), ("tremor", "Concatenation")]
    ]
    assert tables.build_course_table(tests).rows == [
        ["Tremor", "–", "0.200 (< 0.001)"],
        ["MoCA", "0.200 (< 0.001)", "–"],
    ]
    assert tables.build_slope_table(tests).rows == [["MoCA", "0.500 (0.400 to 0.600)"]]


def test_build_axis_table_marks_axes_without_stability():
    axis = {"variance_explained": 0.25, "view": "assays", "feature": "ptau", "r": 0.8}
    stability = {"as_found": build_estimate(0.7), "after_rotation": build_estimate(0.9)}
    assert tables.build_axis_table([axis, axis], [stability]).rows == [
        [1, "25%", "p-tau", "Assays", "0.80", "0.70 (0.60 to 0.80)", "0.90 (0.80 to 1.00)"],
        [2, "25%", "p-tau", "Assays", "0.80", "–", "–"],
    ]


def test_build_comparison_table_marks_views_that_were_not_clustered():
    partition = {"title": "T", "sizes": [5, 4], "nmi": 0.5, "ari": 0.4, "views": ["a"]}
    actual = tables.build_comparison_table(
        [partition | {"differing": {"a": 3, "b": 1}}], ["a", "b"]
    )
    assert actual.rows == [["T", "5, 4", "0.50", "0.40", "3", "1*"]]


def test_build_input_tables_adds_partial_views_column_only_if_it_retains_patients():
    for recoverable_count, expected in [(0, [MARKUP, 9, 3]), (4, [MARKUP, 9, 3, 4])]:
        flow = tables.build_input_tables(build_preparation(recoverable_count), None)[
            "participant_flow"
        ]
        assert flow.rows == [expected]
        assert len(flow.headings) == len(expected)


@pytest.mark.parametrize(("count", "expected"), [(0, 0), (4, 0), (5, 1), (14, 2), (203, 10)])
def test_compute_binned_means_averages_at_least_five_participants(count, expected):
    positions = np.random.default_rng(0).permutation(count).astype(float)
    bins = compute_binned_means(np.append(positions, 0), np.append(2 * positions, np.nan))
    assert len(bins) == expected
    assert np.allclose(bins["mean"], 2 * bins["position"])
    # The standard error of n consecutive even numbers is sqrt((n + 1) / 3).
    sizes = (3 * bins["error"] ** 2 - 1).round()
    assert (sizes >= 5).all()
    assert sizes.sum() == (count if expected else 0)


def test_spell_out_views_replaces_only_whole_view_names():
    assert spell_out_views("dat alone, by date") == "DaT binding alone, by date"
    assert spell_out_views("No cortical_thickness view") == "No cortical thickness view"


def test_list_significant_confounds_ignores_untested_confounds():
    confounds = [
        {"title": "Site", "q": 0.01},
        {"title": "Sex", "q": None},
        {"title": "Age", "q": 0.3},
    ]
    assert section.list_significant_confounds(confounds) == ["Site"]


def test_templates_show_escaped_inputs_when_data_is_insufficient():
    results = {"preparation": build_preparation(4)}
    assert ESCAPED_MARKUP in render_section(section, results, "verdict")
    body = render_section(section, results, "body")
    assert body.count(ESCAPED_MARKUP) == 5
    assert "fusion.partial_views" in body
    assert MARKUP not in body


@pytest.mark.parametrize(
    ("has_converged", "point_count", "expected"),
    [
        (True, 81, "and converged at 9 × 9."),
        (False, 81, "and reached its limit without converging at 9 × 9."),
        (False, 10_000, "reached the full grid"),
    ],
)
def test_search_template_states_why_the_search_stopped(has_converged, point_count, expected):
    search = {"method": "progressive", "points": point_count, "grid_points": 10_000}
    search |= {"converged": has_converged, "ari": 0.9, "axes_r": 0.95}
    template = get_environment().get_template("sections/fusion/search.html.j2")
    text = template.render(consensus={"search": search, "k": range(9), "mu": range(9)})
    assert expected in " ".join(text.split())
    assert ("no evidence of clusters" in text) == has_converged
