import numpy as np
import pandas as pd
import pytest

from nigra.report.loader import ReportInputs
from nigra.report.sections import morphometry
from nigra.report.sections.nuclei import build_side_table, plot_asymmetry, select_sides
from tests.unit.report.rendering import build_morphometry_results, render_section


def build_volumes(participant_count, regions=(("red_nucleus", 110.0, 90.0),)):
    rows = [(f"p{index}", "1", *region) for index in range(participant_count) for region in regions]
    return pd.DataFrame(rows, columns=["participant", "session", "region", "left_mm3", "right_mm3"])


def test_select_sides_averages_the_scans_of_a_participant():
    later = build_volumes(1, [("red_nucleus", 70.0, 110.0)]).assign(session="2")
    actual = select_sides(pd.concat([build_volumes(2), later])).loc["Red nucleus"]
    np.testing.assert_allclose(actual, [[90, 100, -200 / 19], [110, 90, 20]])


@pytest.mark.parametrize("names", [("left_putamen", "right_putamen"), ("putamen_l", "putamen_r")])
def test_select_sides_pairs_lateralized_labels(names):
    regions = [(names[0], 110.0, 0.0), (names[1], 0.0, 90.0), ("nucleus_3", 5.0, 0.0)]
    actual = select_sides(build_volumes(1, regions))
    np.testing.assert_allclose(actual, [[110, 90, 20], [5, 0, np.nan]])
    assert plot_asymmetry(actual, False).axes[0].collections[0].get_offsets().tolist() == [[20, 0]]


@pytest.mark.parametrize(
    ("participant_count", "expected"),
    [(4, []), (5, [["Red nucleus", "110.0 (0.0)", "90.0 (0.0)", "20.0 (0.0)"]])],
)
def test_build_side_table_needs_five_participants(participant_count, expected):
    assert build_side_table(select_sides(build_volumes(participant_count))).rows == expected


@pytest.mark.parametrize(
    ("volumes", "has_sides"),
    [
        (build_volumes(5), True),
        (build_volumes(0), False),
        (build_volumes(5).drop(columns=["left_mm3", "right_mm3"]), False),
        (build_volumes(5).assign(left_mm3=np.nan, right_mm3=np.nan), False),
    ],
)
def test_morphometry_section_shows_the_sides_if_the_features_have_them(volumes, has_sides):
    results = build_morphometry_results() | {"volumes": volumes}
    assert ("110.0 (0.0)" in render_section(morphometry, results, "body")) == has_sides
    figures = dict(morphometry.plot_figures(ReportInputs(steps={"morphometry": results})))
    assert ("nucleus_asymmetry" in figures) == has_sides


def test_plot_asymmetry_does_not_reveal_the_participants_order():
    volumes = build_volumes(6, [("putamen", 0.0, 100.0), ("caudate", 0.0, 100.0)])
    volumes["left_mm3"] = np.random.default_rng(0).uniform(80, 120, len(volumes))
    points = plot_asymmetry(select_sides(volumes), False).axes[0].collections[0].get_offsets()
    assert len(points) == 12
    assert (np.diff(points[:, 0]) > 0).all()
