import numpy as np
import pandas as pd
import pytest

from nigra.fusion.inputs.loader import read_custom_views
from nigra.tables.reader import read_table
from nigra.tables.settings import DEFAULT_SETTINGS
from tests.unit.tables.suggestions import get_suggested_settings, parse_settings


def read_views(tmp_path, frames, settings=DEFAULT_SETTINGS, participants=None, groups=("pd",)):
    tables = {}
    for name, frame in frames.items():
        frame.to_csv(tmp_path / f"{name}.csv")
        tables[name] = read_table(tmp_path / f"{name}.csv", settings=settings)
    return read_custom_views(participants, tables, [], groups)


def build_view(row_count=20):
    identifiers = pd.Index([f"s{index:02}" for index in range(row_count)], name="participant")
    return pd.DataFrame({"speed": np.random.default_rng(0).normal(size=row_count)}, identifiers)


@pytest.mark.parametrize(
    ("columns", "cells", "month", "date"),
    [
        ("Visit", "BL", 0, None),
        ("EVENT_ID,Exam date", "V12,15.3.2017", np.inf, "2017-03-15"),
        ("month", "60", 60, None),
        ("visit,month", "V12,2", np.inf, None),
        ("date", "soon", np.nan, None),
    ],
)
def test_read_custom_views_reads_month_and_date(tmp_path, columns, cells, month, date):
    (tmp_path / "a.csv").write_text(f"participant,speed,{columns}\np1,3,{cells}\n")
    (view,) = read_custom_views(None, {"a": read_table(tmp_path / "a.csv")}, [], ["pd"]).views
    np.testing.assert_equal(view.month["p1"], month)
    assert str(view.date["p1"]) == str(pd.Timestamp(date))


def test_read_custom_views_separates_metadata_from_similarly_named_features(tmp_path):
    rng = np.random.default_rng(1)
    large, levels = rng.choice(9000, 20, replace=False) + 2000, np.arange(20) % 3
    metadata = {
        **dict.fromkeys(["record_id", "MRN", "SubjectID", "hospital_no", "scan_date"], large),
        **dict.fromkeys(["month", "VisitNo", "site", "centre", "batch", "motor_complete"], levels),
        "seen_on": large // 4 + 43000,
        "examined": 20200101 + levels,
        "counter": rng.permutation(20) + 501,
    }
    features = {
        **dict.fromkeys(["Left-Caudate", "copy_number", "reaction_time", "ledd_year_1"], large),
        **dict.fromkeys(["odor_id", "moca_date", "rigid", "IDS", "falls_per_month"], levels),
        **dict.fromkeys(["time", "dx", "center"], rng.normal(size=20)),
    }
    inputs = read_views(tmp_path, {"a": build_view().assign(**metadata, **features)})
    assert set(inputs.views[0].values) == {"speed", *features}
    assert [row["column"] for row in inputs.unused_columns] == list(metadata)


def test_read_custom_views_prefers_settings_to_column_names(tmp_path):
    frame = build_view().assign(month=np.arange(20) % 2, lab=7, cognition=np.arange(20) % 9)
    settings = parse_settings(
        "data: {feature_columns: [month], ignored_columns: [speed], "
        "columns: {site: lab, moca: cognition}}"
    )
    (view,) = read_views(tmp_path, {"a": frame}, settings).views
    assert list(view.values) == ["moca", "month"]


@pytest.mark.parametrize("has_participants", [False, True])
def test_read_custom_views_reads_groups_and_subgroups(tmp_path, has_participants):
    labels = ["PD"] * 9 + ["PD-MCI"] * 6 + ["CTL"] * 5
    frames = {"a": build_view().assign(diagnosis=labels), "b": build_view(21)}
    listed = build_view(21).assign(group="pd").reset_index() if has_participants else None
    groups = read_views(tmp_path, frames, participants=listed).participants["group"]
    assert groups.value_counts().to_dict() == {"pd": 15, "control": 5}
    inputs = read_views(tmp_path, frames, participants=listed, groups=["PD-MCI"])
    assert inputs.participants["group"].isin(inputs.groups).sum() == 6


def test_read_custom_views_requires_participants_or_codes_for_coded_groups(tmp_path):
    frames = {"a": build_view().assign(status=[1] * 15 + [0] * 5)}
    coded, _ = get_suggested_settings(lambda: read_views(tmp_path, frames), "not a known group")
    listed = build_view().assign(group=["pd"] * 15 + ["control"] * 5).reset_index()
    for inputs in (
        read_views(tmp_path, frames, coded),
        read_views(tmp_path, frames, participants=listed),
    ):
        assert inputs.participants["group"].tolist() == listed["group"].tolist()
        assert list(inputs.views[0].values) == ["speed"]


def test_read_custom_views_requires_missing_codes_to_be_declared(tmp_path):
    frame = build_view()
    frame.iloc[:2] = 999
    missing, _ = get_suggested_settings(lambda: read_views(tmp_path, {"a": frame}), "row 2: '999")
    assert read_views(tmp_path, {"a": frame}, missing).views[0].values["speed"].count() == 18
