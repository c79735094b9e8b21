import json
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.runtime import change_tracking

VISITS = st.dictionaries(
    st.tuples(st.sampled_from("abcd"), st.sampled_from(["BL", "V04"])), st.integers(0, 2)
)


def fingerprint_visits(visits):
    rows = [(*key, item, value) for key, value in visits.items() for item in "xy"]
    return change_tracking.fingerprint_table(
        "items", pd.DataFrame(rows, columns=["participant", "visit", "item", "value"])
    )


@pytest.mark.slow
@given(VISITS.filter(bool), VISITS)
def test_compare_fingerprints_matches_set_differences(before, after):
    (actual,) = change_tracking.compare_fingerprints(
        fingerprint_visits(before), fingerprint_visits(dict(reversed(after.items())))
    )
    assert actual == {
        "data": "items",
        "unit": "visits",
        "before": len(before),
        "new": len(after.keys() - before),
        "changed": sum(after.get(key, value) != value for key, value in before.items()),
        "gone": len(before.keys() - after),
    }


def test_update_fingerprints_keeps_the_latest_change_while_data_are_unchanged(tmp_path):
    def run_update(day, **digests):
        parts = [change_tracking.fingerprint_files("data.ppmi", digests)]
        return change_tracking.update_fingerprints(
            parts, tmp_path / "store", datetime(2030, 1, day)
        )

    assert run_update(1, a="1")["since"] is run_update(2, a="1")["since"] is None
    third = run_update(3, a="2", b="1")
    assert (third["since"], third["noticed"]) == ("2030-01-01 00:00", "2030-01-03 00:00")
    assert [third["counts"][0][key] for key in ("new", "changed", "gone")] == [1, 1, 0]
    assert run_update(4, b="1", a="2") == third
    assert run_update(5, b="1")["since"] == third["noticed"]


def test_fingerprint_table_distinguishes_unnamed_visits_by_date():
    dates = pd.to_datetime(["2020-01-01", "2021-01-01", "2022-01-01"])
    rows = pd.DataFrame({"participant": "a", "visit": None, "date": dates, "moca": 25})
    (actual,) = change_tracking.compare_fingerprints(
        *(change_tracking.fingerprint_table("scores", table) for table in (rows[:2], rows))
    )
    assert (actual["before"], actual["new"], actual["changed"]) == (2, 1, 0)


def test_track_changes_counts_files_tables_and_scans(tmp_path):
    table_path, index_path = tmp_path / "scores.parquet", tmp_path / "scans.json"
    for value in "12":
        pd.DataFrame({"participant": ["a"], "moca": value}).to_parquet(table_path)
        scan = {"participant": "a", "session": value, "kind": "t1", "digest": value}
        index_path.write_text(json.dumps({"scans": [scan]}))
        summary = change_tracking.track_changes(
            {"data.scores": {"a.csv": value}}, [table_path], [index_path], tmp_path / "store"
        )
    actual = {row["data"]: (row["new"], row["changed"], row["gone"]) for row in summary["counts"]}
    assert actual == {"data.scores": (0, 1, 0), "scores": (0, 1, 0), "t1_images": (1, 0, 1)}
