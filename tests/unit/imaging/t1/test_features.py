import pandas as pd
import pytest

from nigra.exceptions import InputError
from nigra.imaging.t1.features import gather_features, remove_stale_subjects
from nigra.tables.frames import read_frame

ATLAS_SUMMARY = {"template": "ICBM", "voxel_mm": 1.0, "nuclei": "deterministic"}


def gather_scans(failure_reasons, ratings_table=None, methods=None, method_key="thickness_method"):
    """Gather one scan of each participant in `failure_reasons`; "" is a pass.

    `methods` has the `method_key` of the participants whose records have one.
    """
    indexed_scans, records = [], []
    for index, (participant, reason) in enumerate(failure_reasons.items()):
        scan = {"session": "1", "file": f"{participant}.nii.gz", "digest": ""}
        date = "2020-01-02" if index else ""
        indexed_scans.append(scan | {"participant": participant, "date": date, "kind": "t1"})
        features = {
            "intracranial_ml": 1500.0,
            "pd_ica": 0.0,
            "thickness": {"atlas": ["a"], "region": ["r"], "thickness_mm": [2.0 + index]},
            "volumes": {"region": ["putamen"], "volume_mm3": [100.0 * index]},
        }
        if participant in (methods or {}):
            features[method_key] = methods[participant]
        records.append(scan | {"problem": reason} | ({} if reason else features))
    return gather_features(
        records, indexed_scans, ATLAS_SUMMARY, ratings_table=ratings_table, is_simulated=False
    )


def test_gather_features_tabulates_only_passing_scans():
    result = gather_scans({"A": "", "B": "truncated", "C": ""})
    assert result.thickness[["participant", "thickness_mm"]].to_numpy().tolist() == [
        ["A", 2],
        ["C", 4],
    ]
    assert result.volumes["volume_mm3"].tolist() == [0, 200]
    assert result.scans["intracranial_volume"].tolist() == [1_500_000] * 2
    assert result.scans["date"].tolist() == [pd.NaT, pd.Timestamp("2020-01-02")]
    assert result.qc_table["problem"].tolist() == ["", "truncated", ""]
    assert result.summary["problems"] == {"truncated": 1}
    assert result.summary["methods"]["subcortical_volume"] == "ICBM, 1.0 mm, deterministic"


def test_gather_features_applies_ratings_without_replacing_a_qc_failure():
    ratings = pd.DataFrame(
        {"participant": ["A", "B", "C"], "segmentation": [0, 0, 1], "registration": 2}
    )
    failure_reasons = {"A": "", "B": "truncated", "C": "", "unrated": ""}
    result = gather_scans(failure_reasons, read_frame(ratings, "ratings"))
    assert result.qc_table["problem"].tolist() == [
        "rated 0 in morphometry.ratings",
        "truncated",
        "",
        "",
    ]
    assert result.thickness["participant"].tolist() == ["C", "unrated"]
    assert result.summary["ratings"]["rated"] == 3


@pytest.mark.parametrize(
    ("methods", "expected_method", "expected_description"),
    [
        ({}, "direct", "ICBM, 1.0 mm"),
        ({"A": "direct"}, "direct", "ICBM, 1.0 mm"),
        (dict.fromkeys("AC", "projection"), "projection", "ICBM, 1.0 mm, projection thickness"),
    ],
)
def test_gather_features_records_the_thickness_method(
    methods, expected_method, expected_description
):
    """Stored models hold the description, so that of "direct" must never change."""
    result = gather_scans({"A": "", "B": "truncated", "C": ""}, methods=methods)
    assert result.thickness["method"].tolist() == [expected_method] * 2
    assert result.summary["methods"] == {
        "cortical_thickness": expected_description,
        "subcortical_volume": "ICBM, 1.0 mm, deterministic",
    }


def gather_sessions(sharpness_by_session, ratings_table=None):
    """Gather one participant's scans, whose sessions are their dates."""
    records = [
        {"session": session, "file": session, "problem": "", "intracranial_ml": 1500.0}
        | {"sharpness": sharpness, "thickness": {}, "volumes": {}}
        for session, sharpness in sharpness_by_session.items()
    ]
    scans = [
        {"participant": "A", "file": session, "date": session, "scanner": "GE 3 T"}
        for session in sharpness_by_session
    ]
    return gather_features(
        records, scans, ATLAS_SUMMARY, ratings_table=ratings_table, is_simulated=False
    )


def test_gather_features_excludes_a_blurred_baseline_and_dates_the_next_scan_from_it():
    result = gather_sessions({"20200301": 0.4, "20240301": 0.9})
    assert result.qc_table["problem"].str.startswith("blur").tolist() == [True, False]
    actual = result.scans[["inferred_month", "scanner", "sharpness"]].to_numpy().tolist()
    assert actual == [[48, "GE 3 T", 0.9]]


@pytest.mark.parametrize(
    ("segmentation_ratings", "is_kept"), [([2, 2], True), ([2, 1], False), ([None, None], False)]
)
def test_gather_features_keeps_a_blurred_scan_that_every_rater_passed(
    segmentation_ratings, is_kept
):
    ratings = pd.DataFrame({"segmentation": segmentation_ratings, "rater": ["x", "y"]}).assign(
        participant="A", registration=2
    )
    result = gather_sessions({"20200301": 0.4}, read_frame(ratings, "ratings"))
    assert len(result.scans) == result.summary["quality"]["kept_by_rating"] == is_kept
    assert result.qc_table["kept_by_rating"].item().startswith("blur") == is_kept


def test_gather_features_rejects_mixed_thickness_methods():
    with pytest.raises(InputError, match=r"different methods.*'projection': 1, 'direct': 1"):
        gather_scans({"A": "", "B": ""}, methods={"A": "projection"})


@pytest.mark.parametrize(
    ("methods", "expected_method", "expected_suffix"),
    [
        ({}, "whole_brain", ""),
        ({"A": "whole_brain"}, "whole_brain", ""),
        ({"A": "refined"}, "refined", ", refined volumes"),
    ],
)
def test_gather_features_records_the_volume_method(methods, expected_method, expected_suffix):
    result = gather_scans({"A": ""}, methods=methods, method_key="volume_method")
    assert result.volumes["method"].tolist() == [expected_method]
    assert "volume_method" not in result.qc_table
    actual = result.summary["methods"]["subcortical_volume"]
    assert actual == f"ICBM, 1.0 mm, deterministic{expected_suffix}"


def test_gather_features_rejects_mixed_volume_methods():
    with pytest.raises(InputError, match=r"'refined': 1, 'whole_brain': 1.*morphometry_measure"):
        gather_scans({"A": "", "B": ""}, methods={"A": "refined"}, method_key="volume_method")


def test_gather_features_returns_empty_tables_if_every_scan_failed():
    result = gather_scans({"A": "truncated"})
    assert result.thickness.empty
    assert result.scans.empty
    assert (result.summary["scans"], result.summary["passed"]) == (1, 0)


def test_remove_stale_subjects_deletes_only_the_outputs_of_absent_subjects(tmp_path):
    parents = ["morphometry", "morphometry/work/visits", "qc/morphometry/pictures"]
    expected = {tmp_path / parent / "sub-A" for parent in parents} | {tmp_path / "bids/sub-B"}
    for directory in [*expected, *(tmp_path / parent / "sub-B" for parent in parents)]:
        directory.mkdir(parents=True)
        (directory / "file").touch()
    remove_stale_subjects(tmp_path, {"sub-A"})
    assert set(tmp_path.rglob("sub-*")) == expected
