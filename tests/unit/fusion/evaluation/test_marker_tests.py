import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway, false_discovery_control

from nigra.fusion.evaluation.biotype_profiles import compute_marker_tests
from nigra.report.sections.fusion.marker_comparisons import build_marker_comparison_table


def test_compute_marker_tests_matches_scipy_on_grouped_participants():
    markers = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["pd_ica", "nfl"])
    labels = pd.Series(["mild", "intermediate", "diffuse malignant"] * 10, range(39, 9, -1))
    markers.loc[labels.index[labels == "mild"], "pd_ica"] += 2
    expected = f_oneway(*(rows for _, rows in markers.groupby(labels)))
    tests = compute_marker_tests(markers, labels)
    assert [test["f"] for test in tests] == pytest.approx(expected.statistic)
    assert [test["q"] for test in tests] == pytest.approx(false_discovery_control(expected.pvalue))
    assert compute_marker_tests(markers[[]], labels) == []

    partitions = [{"kind": kind, "title": kind, "markers": tests} for kind in ("alone", "method")]
    rows = build_marker_comparison_table(partitions).rows
    assert [row[1:4] for row in rows] == [["method", 30, f"{f:.2f}"] for f in expected.statistic]
