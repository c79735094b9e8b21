import numpy as np
import pandas as pd
import pytest

from nigra.core.baseline_window import infer_scan_months

LATER = np.inf


@pytest.mark.parametrize(
    ("sessions", "expected_months"),
    [
        # One undated scan each, under any label that states no time.
        ({"a": ["1"], "b": ["mri"], "c": ["x0a1b2c"], "d": ["02"], "e": ["V2"]}, [0] * 5),
        ({"a": ["01", "02"], "b": ["02"], "c": ["V2", "V10"]}, [0, LATER, LATER, 0, LATER]),
        ({"a": ["BL"], "b": ["V10"], "c": ["1"], "d": ["followup"]}, [0, LATER, 0, LATER]),
        ({"a": ["Year4"], "b": ["M12", "pre"]}, [48, 12, 0]),
        ({"a": ["x0a1b2c", "xffffff"]}, [LATER, LATER]),
        ({"a": ["20200301", "20240301"], "b": ["20240301"]}, [0, 48, 0]),
        ({"a": ["BL", "20240301"], "b": ["1", "20240301"]}, [0, LATER, 0, LATER]),
        # The alphabetical order of these labels is not their temporal order.
        ({"a": ["V1", "followup"], "b": ["test", "retest"], "c": ["V1"]}, [0, LATER, 0, LATER, 0]),
        ({"a": ["V1", "M12"], "b": ["01", "M12"], "c": ["V1"]}, [0, 12, 0, 12, 0]),
    ],
)
def test_infer_scan_months_uses_labels_dates_and_order(sessions, expected_months):
    scans = pd.Series(sessions).explode().rename_axis("participant").reset_index(name="session")
    dates = scans["session"].where(scans["session"].str.fullmatch(r"\d{8}"))
    scans["date"] = pd.to_datetime(dates)
    np.testing.assert_allclose(infer_scan_months(scans), expected_months)
    np.testing.assert_allclose(infer_scan_months(scans[::-1]), expected_months[::-1])


@pytest.mark.parametrize(
    ("visits", "expected_month"),
    [
        ([["on", "off"], ["off", "on"], ["off"]], 0),
        ([["V1", "V1"], ["V1"]], 0),
        ([["V1", "V2"], ["V2"]], LATER),
        ([["V2", "V1"], *[["V1", "V2"]] * 5, ["V1"]], 0),
    ],
)
def test_infer_scan_months_takes_a_label_as_later_only_in_a_consistent_order(
    visits, expected_month
):
    """`expected_month` is that of the last participant's only scan."""
    scans = pd.Series(visits).explode().rename_axis("participant").reset_index(name="visit")
    scans["date"] = pd.date_range("2020-03-01", periods=len(scans), freq="7D")
    scans["session"] = scans["date"].dt.strftime("%Y%m%d")
    assert infer_scan_months(scans).iloc[-1] == expected_month
