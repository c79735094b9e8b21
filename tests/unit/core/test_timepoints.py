import numpy as np
import pandas as pd
import pytest

from nigra.core.timepoints import (
    aggregate_baseline,
    compute_months_between,
    infer_months,
    is_baseline_name,
)


@pytest.mark.parametrize(
    ("visit", "with_screening", "without_screening"),
    [("baseline_arm_1", True, True), ("M00", True, True), ("SC", True, False), ("1", False, False)],
)
def test_is_baseline_name_includes_screening_on_request(visit, with_screening, without_screening):
    assert is_baseline_name(visit) is with_screening
    assert is_baseline_name(visit, include_screening=False) is without_screening


def test_infer_months_prefers_baseline_names_and_ignores_calendar_months():
    visits = pd.Series(["BL", "V04", "V02", None])
    actual = infer_months(visits, pd.Series([*"aaab"]), pd.Series([6, 12, 2, np.nan]))
    np.testing.assert_array_equal(actual, [0, 12, np.inf, np.nan])


def test_infer_months_reads_the_time_that_a_label_states():
    visits = pd.Series(["Month 0", "Baseline visit", "Year 2", "follow-up", "Week 0"])
    actual = infer_months(visits, pd.Series([*"aaaaa"]), pd.Series([*[np.nan] * 4, 36]))
    np.testing.assert_array_equal(actual, [0, 0, 24, np.inf, 36])


def test_compute_months_between_ignores_shifted_dates():
    start_dates = pd.Series(pd.to_datetime(["2020-01-01"] * 3))
    dates = pd.Series(pd.to_datetime(["2024-01-01", "1925-01-01", None]))
    np.testing.assert_array_equal(compute_months_between(start_dates, dates), [48, np.nan, np.nan])


@pytest.mark.parametrize(("preferred_visit", "expected"), [("SC", [3, 5]), ("BL", [2, 5])])
def test_aggregate_baseline_fills_gaps_from_the_other_baseline_visit(preferred_visit, expected):
    rows = pd.DataFrame(
        {"participant": "a", "visit": ["SC99", "BL", "SC"], "x": [1, 2, 3], "y": [4, 5, None]}
    )
    assert aggregate_baseline(rows, preferred_visit).loc["a"].tolist() == expected
