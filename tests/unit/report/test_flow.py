from itertools import combinations

import pytest

from nigra.report.flow import build_flow_steps, plot_flow

LONG_REASON = "Without MDS-UPDRS III within 90 days of the scan, " * 3


def list_boxes(exclusions):
    figure = plot_flow(build_flow_steps("Enrolled", 1200, exclusions), False)
    figure.draw_without_rendering()
    return figure, [text for text in figure.axes[0].texts if text.get_text()]


def test_plot_flow_shows_counts_and_omits_steps_without_exclusions():
    _, boxes = list_boxes([("No visit", 150), ("Unused", 0), ("Outlier", 2)])
    assert [box.get_text() for box in boxes] == [
        "Enrolled\nn = 1,200",
        "No visit\nExcluded: n = 150",
        "n = 1,050",
        "Outlier\nExcluded: n = 2",
        "Analysed\nn = 1,048",
    ]


def test_plot_flow_replaces_a_setting_name_with_words():
    _, boxes = list_boxes([("not in prognosis.groups", 25)])
    assert boxes[1].get_text() == "Not in the groups analysed\nExcluded: n = 25"


@pytest.mark.parametrize("exclusions", [[], [(LONG_REASON, 1), ("A", 2), (LONG_REASON, 3)]])
def test_plot_flow_keeps_boxes_apart_and_inside_figure(exclusions):
    figure, boxes = list_boxes(exclusions)
    extents = [box.get_bbox_patch().get_window_extent() for box in boxes]
    assert not any(first.overlaps(second) for first, second in combinations(extents, 2))
    assert all(figure.bbox.count_contains(extent.corners()) == 4 for extent in extents)
