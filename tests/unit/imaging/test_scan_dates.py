"""Masked and shifted dates: sessions and DaT visit matching."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.core.scan_dates import parse_scan_date
from nigra.datscan.inputs.visit_matching import add_scores, link_scans
from nigra.simulate.scans.dicom import build_ida_path, save_dicom
from tests.unit.imaging.nm_datasets import AFFINE, COUNTS, create_dat_dataset

PARTICIPANTS = pd.DataFrame(
    {"participant": ["1"], "group": "pd", "sex": "male", "age": 60.0}
    | {"enrolled": pd.Timestamp("2011-03-01")}
)
SCORES = pd.DataFrame(
    {
        "visit": ["SC", "BL", "V04", "V06"],
        "month": [-2.0, 0, 12, 24],
        "date": pd.to_datetime(["2011-01-01", "2011-03-01", "2012-03-01", "2013-03-01"]),
        "updrs3": [np.nan, 10, 20, 30],
    }
).assign(participant="1", cohort="ppmi", age=lambda rows: 60 + rows["month"] / 12)


@given(st.dates())
def test_parse_scan_date_keeps_a_date_exactly_or_drops_it(day):
    actual = parse_scan_date(day.isoformat().replace("-", ""))
    assert actual == parse_scan_date(f"{day.isoformat()}T10:00:00")
    if 2000 < day.year <= 2100:
        assert actual == day.isoformat()
    elif not 1900 <= day.year <= 2100:
        assert actual == ""


@pytest.mark.parametrize("day", ["9999-01-01", "1900-01-01", "1970-01-01", "0001-01-01"])
@pytest.mark.parametrize("has_labels", [True, False])
def test_convert_download_merges_no_visits_with_masked_dates(tmp_path, convert, day, has_labels):
    root = tmp_path / "in"
    for number in (1, 2):
        uids = {f"{level}InstanceUID": f"1.2.{number}" for level in ("Study", "Series", "SOP")}
        save_dicom(
            create_dat_dataset(date=day, **uids),
            build_ida_path(root, "3001", "DaTSCAN", day, number),
        )
    if has_labels:
        rows = [f"I{number},3001,{visit},{day}" for number, visit in [(1, "SC"), (2, "V04")]]
        (root / "list.csv").write_text("\n".join(["Image Data ID,Subject,Visit,Acq Date", *rows]))
    table = convert(root)
    assert table["analysed"].tolist() == [True, True]
    assert table["date"].tolist() == ["", ""]
    assert (table["session"].tolist() == ["SC", "V04"]) == has_labels


def test_convert_download_separates_undated_ida_nifti_files(tmp_path, convert):
    for number in (1, 2):
        path = build_ida_path(tmp_path / "in", "3001", "DaTSCAN", "9999-01-01", number)
        path.parent.mkdir(parents=True)
        nib.save(nib.Nifti1Image(COUNTS + number, AFFINE), path.with_suffix(".nii"))
    assert convert(tmp_path / "in")["analysed"].tolist() == [True, True]


@pytest.mark.parametrize(
    ("acq_time", "expected_status", "expected_date"),
    [
        ("1750-06-07T08:00:00", "converted", ""),
        ("9999-12-31", "converted", ""),
        ("1900-01-01T00:00:00", "converted", ""),
        ("1867-06-15T13:45:30", "converted", "1867-06-15"),
        ("yesterday", "failed", ""),
    ],
)
def test_convert_download_parses_bids_acquisition_times(
    tmp_path, convert, acq_time, expected_status, expected_date
):
    (tmp_path / "in/sub-01/anat").mkdir(parents=True)
    nib.save(nib.Nifti1Image(COUNTS, AFFINE), tmp_path / "in/sub-01/anat/sub-01_T1w.nii")
    (tmp_path / "in/sub-01/sub-01_scans.tsv").write_text(
        f"filename\tacq_time\nanat/sub-01_T1w.nii\t{acq_time}\n"
    )
    (row,) = convert(tmp_path / "in").itertuples()
    assert (row.fate, row.date) == (expected_status, expected_date)


@pytest.mark.parametrize("day", ["", "1867-06-15"])
def test_a_dat_scan_without_a_calendar_date_is_matched_by_visit_label(day):
    labels = ["SC", "Baseline", "v04", "Month 24", "V08"]
    scans = pd.DataFrame({"visit": labels}).assign(participant="1", session="1", fold=0, date=day)
    actual = add_scores(link_scans(scans, PARTICIPANTS), SCORES, ["updrs3"], 90)
    np.testing.assert_array_equal(actual["updrs3"], [10, 10, 20, 30, np.nan])
    np.testing.assert_allclose(actual["age"], [60 - 2 / 12, 60, 61, 62, 60])
