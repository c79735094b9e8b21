import numpy as np
import pandas as pd
import pytest

from nigra.exceptions import InputError
from nigra.progression.inputs.loader import read_custom_cohort
from tests.unit.progression.cohorts import HEADER, build_long_table, draw_cohort
from tests.unit.tables.suggestions import get_suggested_settings, parse_settings

RATINGS = build_long_table(
    draw_cohort(0, "30% zeros", patient_count=12, control_count=4, items_per_domain=1)[0]
)


@pytest.mark.parametrize("code", [999, 99, -9])
def test_read_custom_cohort_rejects_missing_code_until_suggested_yaml_is_added(read_cohort, code):
    is_missing = RATINGS.index % 17 == 3
    coded = RATINGS.assign(value=RATINGS["value"].mask(is_missing, code))
    pattern = f"column value, row 39: '{code}.0' is far outside"
    missing, valid = get_suggested_settings(lambda: read_cohort(coded), pattern)
    expected = read_cohort(RATINGS[~is_missing]).visits.values
    pd.testing.assert_frame_equal(read_cohort(coded, missing).visits.values, expected)
    assert (read_cohort(coded, valid).visits.values == code).sum(axis=None) == is_missing.sum()


def test_read_custom_cohort_applies_missing_code_to_one_item_only(read_cohort):
    table = RATINGS.copy()
    table.loc[table["item"] == "rest0", "value"] = np.arange(96) + 50
    table.loc[[0, 3], "value"] = 99
    missing, _ = get_suggested_settings(lambda: read_cohort(table), "other values of NHY")
    values = read_cohort(table, missing).visits.values
    assert (values == 99).sum().to_dict() == {"delayed_recall": 0, "NHY": 0, "rest0": 1}


def test_read_custom_cohort_applies_mapped_headers_and_codes_and_lists_unused_columns(read_cohort):
    site_rows = RATINGS[RATINGS["item"] == "NHY"].assign(item="site_id", value=3)
    table = pd.concat([RATINGS, site_rows]).assign(medication=2, comment="x")
    table["group"] = (table["group"] == "pd").astype(int)
    table.columns = ["code2", "ill", "t", "measure", "score", "medication", "comment"]
    settings = parse_settings("""data:
      columns: {participant: code2, group: ill, month: t, item: measure, value: score,
                state: medication}
      codes: {group: {1: pd, 0: control}, state: {1: on, 2: off}}""")
    actual, expected = read_cohort(table, settings), read_cohort(RATINGS.assign(state="off"))
    pd.testing.assert_frame_equal(actual.visits.values, expected.visits.values)
    pd.testing.assert_frame_equal(actual.visits.metadata, expected.visits.metadata)
    assert [row["column"] for row in actual.unused_columns] == ["comment", "item site_id"]


def test_read_custom_cohort_treats_item_as_group_only_if_constant_within_participants(read_cohort):
    ratings = RATINGS.replace({"item": {"NHY": "arm"}}).drop(columns="group")
    assert "arm" in read_cohort(ratings).visits.values
    table = ratings.assign(
        value=ratings["value"].mask(
            ratings["item"] == "arm", (RATINGS["group"] == "pd").astype(int)
        )
    )
    (settings,) = get_suggested_settings(lambda: read_cohort(table), "'arm' looks like a group")
    assert "arm" not in read_cohort(table, settings).visits.values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}\np,pd,0,a,1\np,pd,0,A,2", "row 3: '2' is a second value .* of row 2"),
        (f"{HEADER}\np,pd,0,a,1\np,control,12,a,2", "row 3: 'control' differs"),
        (f"{HEADER}\np,pd,,a,1", "column month, row 2"),
        (f"{HEADER}\np,pd,V04,a,1", "column month, row 2: 'V04' is not a number"),
        (f"{HEADER}\np,pd,0,a,", "has no values"),
        ("participant,month,item\np,0,NHY", "has no values"),
    ],
)
def test_read_custom_cohort_rejects_invalid_rows(read_cohort, text, message):
    with pytest.raises(InputError, match=message):
        read_cohort(text)


def test_read_custom_cohort_prefers_off_exam(read_cohort):
    cohort = read_cohort(
        f"{HEADER},state\np,pd,0,a,1,ON\np,pd,0,a,3,off\np,pd,0,b,2,\np,pd,12,a,2,on"
    )
    np.testing.assert_equal(cohort.visits.values.to_numpy(), [[3, 2], [2, np.nan]])
    assert cohort.visits.metadata["state"].tolist() == ["off", "on"]


def test_read_custom_cohort_ranks_states_per_item(read_cohort):
    rows = ["a,1,on", "b,1,on", "c,1,on", "a,3,off", "d,2,unknown", "e,2,unknown", "f,2,unknown"]
    visits = read_cohort("\n".join([f"{HEADER},state", *(f"p,pd,0,{row}" for row in rows)])).visits
    assert visits.values.to_numpy().tolist() == [[1, 1, 1, 2, 2, 2]]
    assert visits.metadata["state"].tolist() == ["on"]


def test_read_custom_cohort_merges_visit_that_spans_days(read_cohort):
    visits = read_cohort(f"{HEADER}\np,pd,11.8,a,1\np,pd,12.1,b,2\np,pd,13,a,3").visits
    np.testing.assert_equal(visits.values.to_numpy(), [[1, 2], [3, np.nan]])


def test_read_custom_cohort_takes_groups_from_participants_table(tmp_path):
    participants = pd.DataFrame(
        {"cohort": "own", "participant": ["a", "b"], "group": ["pd", "control"]}
    )
    participants.to_parquet(tmp_path / "people.parquet")
    paths = str(tmp_path / "visits.csv"), str(tmp_path / "people.parquet")
    (tmp_path / "visits.csv").write_text("participant,month,item,value\na,0,x,1\nb,0,x,1")
    assert read_custom_cohort(*paths).groups.tolist() == ["pd", "control"]
    (tmp_path / "visits.csv").write_text(f"{HEADER}\na,pd,0,x,1\nb,pd,0,x,1")
    with pytest.raises(InputError, match=r"row 3: 'pd' differs from data\.participants"):
        read_custom_cohort(*paths)
