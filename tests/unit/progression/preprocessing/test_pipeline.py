import numpy as np
import pandas as pd
import pytest

from nigra.progression.preprocessing.pipeline import prepare_dataset
from tests.unit.progression.cohorts import build_long_table, draw_cohort


@pytest.mark.parametrize("interval_days", [1, 7, 20])
def test_prepare_dataset_excludes_nobody_with_frequent_visits(read_cohort, interval_days):
    rng = np.random.default_rng(0)
    rows = [
        (f"s{index}", round(month, 2), item, rng.normal())
        for index in range(32)
        for month in np.arange(rng.uniform(3.05, 3.4), 0, -interval_days / 30.4375)
        for item in "abc"
    ]
    table = pd.DataFrame(rows, columns=["participant", "month", "item", "value"])
    result = prepare_dataset(read_cohort(table), [0, 2, 4])
    dataset = result.dataset
    assert result.log.rows == []
    last_values = table.query("item == 'a'").groupby("participant")["value"].first()
    np.testing.assert_allclose(dataset.values[:, -1, 0], last_values[dataset.participant_ids])


def test_prepare_dataset_is_invariant_to_table_formatting(read_cohort):
    table = build_long_table(
        draw_cohort(0, patient_count=40, control_count=12, items_per_domain=2)[0]
    )
    reformatted = pd.concat([table, table.iloc[:7]]).sample(frac=1, random_state=0)
    reformatted = reformatted.assign(
        group=reformatted["group"].map({"pd": "Patient", "control": "HC"})
    )
    reformatted["item"] = reformatted["item"].mask(
        reformatted["month"] == 24, reformatted["item"].str.lower()
    )
    text = (
        reformatted[reformatted.columns[::-1]]
        .rename(columns=str.title)
        .to_csv(sep=";", decimal=",", index=False)
    )
    expected, actual = (
        prepare_dataset(read_cohort(source), None) for source in (table, f"Visits\n\n{text}")
    )
    np.testing.assert_equal(vars(actual.dataset), vars(expected.dataset))
    assert actual.summary["notes"] == ["Exact duplicate rows that were ignored: 7."]


def test_prepare_dataset_shortens_follow_up_and_logs_exclusions(read_cohort):
    table = build_long_table(
        draw_cohort(1, patient_count=60, control_count=0, items_per_domain=2)[0]
    )
    table = table[(table["month"] <= 36) | (table["participant"] < "p00010")]
    table = table.query("not (participant == 'p00020' and month == 0)")
    table = table.query("not (participant == 'p00021' and month == 36)")
    table = table.query("item != 'rest0' or month == 0")
    result = prepare_dataset(read_cohort(table), None)
    dataset, summary = result.dataset, result.summary
    assert summary["months"] == [0, 12, 24, 36]
    assert result.log.rows == [("p00020", "No baseline visit"), ("p00021", "No visit at month 36")]
    assert [item for item, _ in result.log.dropped_items] == ["rest0"]
    assert len(dataset.participant_ids) == 58
    assert "month 36" in summary["notes"][0]
    assert "no controls" in summary["notes"][-1]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("participant < 'p00020'", "too few patients or visits"),
        ("month == 0", "too few patients or visits"),
        ("group == 'control'", "0 at month 0"),
        ("item == 'NHY'", "too few items"),
    ],
)
def test_prepare_dataset_reports_cause_of_insufficient_data(read_cohort, query, message):
    table = build_long_table(
        draw_cohort(1, patient_count=40, control_count=10, items_per_domain=2)[0]
    )
    assert message in prepare_dataset(read_cohort(table.query(query)), None).summary["obstacle"]


def test_prepare_dataset_omits_months_without_visits(read_cohort):
    table = build_long_table(
        draw_cohort(1, patient_count=40, control_count=10, items_per_domain=2)[0]
    )
    assert prepare_dataset(read_cohort(table.query("month in (0, 60)")), None).summary[
        "months"
    ] == [0, 60]


def test_prepare_dataset_reports_constant_items_as_insufficient(read_cohort):
    table = build_long_table(
        draw_cohort(1, patient_count=40, control_count=10, items_per_domain=2)[0]
    )
    table.loc[table["group"] == "pd", "value"] = 2
    assert (
        "too few items that vary" in prepare_dataset(read_cohort(table), None).summary["obstacle"]
    )
