from dataclasses import replace

import numpy as np
import pytest

from nigra.stats.added_value.evaluation import rank_measurements
from nigra.stats.added_value.summary import summarize_measurements
from tests.unit.stats.added_value.cohorts import Scenario, list_gains


def test_planted_gains_are_detected_and_retests_of_baseline_are_not():
    scenario = Scenario(count=1500, explained=0.11, log_hazard_ratio=0.5, severity_effect=0.7)
    tests = scenario.compute_tests(0)
    # The correction is approximate for a dichotomized measure of severity and a threshold event.
    gains = list_gains(tests) - {("milestone", "severity group")}
    assert gains == {("updrs2", "marker"), ("fall", "marker")}
    assert tests["updrs3", "updrs3 retest"]["is_baseline_error"]
    assert tests["milestone", "updrs3 retest"]["is_baseline_error"]
    best, *others = rank_measurements(list(tests.values()))
    assert (best["rank"], best["predictors"], set(best["gains"])) == (
        1,
        "marker",
        {"updrs2", "fall"},
    )
    assert [row["rank"] for row in others] == list(range(2, 11))


def test_cohort_with_one_later_visit_is_tested_on_change_from_baseline():
    tests = Scenario(count=1500, months=(0, 60), explained=0.11).compute_tests(0)
    assert list_gains(tests) == {("updrs2", "marker")}
    row = tests["updrs2", "updrs2 retest"]
    assert (row["kind"], row["is_baseline_error"]) == ("change", True)


def test_small_cohort_states_why_nothing_is_tested():
    assert {row["reason"] for row in Scenario(count=29).compute_tests(0).values()} == {
        "Too few participants"
    }
    tests = Scenario(count=32).compute_tests(0)
    assert tests["milestone", "noise"]["reason"] == "Too few events"
    assert tests["moca", "rare variant"]["reason"] == "No variation beyond the baseline"


def test_summary_does_not_depend_on_units_or_row_order_of_measurement():
    dataset, (marker, *_) = Scenario(explained=0.11).draw_cohort(1)
    transformed = replace(marker, values=1000 * np.exp(marker.values[::-1]))
    assert (
        summarize_measurements(dataset, [transformed])[0]
        == summarize_measurements(dataset, [marker])[0]
    )


def test_incidence_curves_follow_planted_hazards_and_omit_small_groups():
    dataset, (marker, *_) = Scenario(count=900, log_hazard_ratio=0.8).draw_cohort(2)
    dataset = replace(dataset, table=dataset.table.drop(columns="milestone", level=1))
    labels = marker.values[0].gt(0).map({True: "high", False: "low"})
    labels[:9] = "rare"
    summary, _ = summarize_measurements(dataset, [marker, replace(marker, groups=labels)])
    tertiles, halves = (curve["groups"] for curve in summary["curves"])
    low, middle, high = (group["value"][-1] for group in tertiles)
    assert low < middle < high
    # Events before month 3.5 are omitted. The standard error is 0.03.
    assert middle == pytest.approx(1 - np.exp(-56.5 / 120), abs=0.09)
    assert [group["group"] for group in halves] == ["high", "low"]
