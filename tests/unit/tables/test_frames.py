"""In-memory DataFrames as user tables."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nigra.exceptions import InputError
from nigra.tables.frames import read_frame
from nigra.tables.settings import TableSettings
from nigra.tables.wide import read_numeric_columns


def build_frame(values, dtype=None):
    participant_ids = [f"p{index}" for index in range(len(values))]
    return pd.DataFrame({"participant": participant_ids, "x": pd.Series(values, dtype=dtype)})


@pytest.mark.parametrize("dtype", ["float64", "Float64", "double[pyarrow]", object])
@given(st.lists(st.floats(allow_infinity=False), min_size=1, max_size=20))
@example([1.125, 1e300, 5e-324, 2.0**53 + 2, np.nan])
def test_read_frame_round_trips_floats_exactly(dtype, values):
    actual = read_frame(build_frame(values, dtype), "frame").read_numbers("x")
    np.testing.assert_array_equal(actual, values)


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([1, None], "Int64", 1),
        ([True, None], "boolean", 1),
        ([99.9, None], "float32", 99.9),
        ([2.5, None], "category", 2.5),
        ([2.5, np.nan], pd.SparseDtype(float), 2.5),
        (["2,5", None], "str", 2.5),
        ([Decimal("2.5"), pd.NA], object, 2.5),
    ],
)
def test_read_frame_reads_numbers_of_any_dtype(values, dtype, expected):
    actual = read_frame(build_frame(values, dtype), "frame").read_numbers("x")
    np.testing.assert_array_equal(actual, [expected, np.nan])


@pytest.mark.parametrize(
    "value", [date(2020, 3, 1), pd.Timestamp("2020-03-01 23:30", tz="US/Pacific"), "2020-03-01"]
)
def test_read_frame_reads_dates(value):
    actual = read_frame(build_frame([value, None]), "frame").read_dates("x")
    assert actual.tolist() == [pd.Timestamp("2020-03-01"), pd.NaT]


def test_read_frame_applies_decimal_comma_to_text_only():
    frame = build_frame(["2,5", "0,1", "0,2", "1.234"])
    assert read_frame(frame, "frame").read_numbers("x").iloc[-1] == 1234
    assert read_frame(frame.assign(y=1.125), "frame").read_numbers("y").iloc[-1] == 1.125


def test_read_frame_equals_read_table(read_content):
    frame = pd.DataFrame(
        {"Subject ID": ["007", "7"], "site": [1, 2], "a": [0.1, 999], "note": ["x", None]}
    )
    settings = TableSettings(missing_codes=[999])
    actual, actual_reasons = read_numeric_columns(read_frame(frame, "frame", settings))
    expected, expected_reasons = read_numeric_columns(
        read_content(frame.to_csv(index=False), settings)
    )
    pd.testing.assert_frame_equal(actual.set_axis(expected.index), expected)
    assert actual_reasons == expected_reasons


@pytest.mark.parametrize("drop", [True, False])
@pytest.mark.parametrize("levels", [["patient_id"], ["patient_id", "month"]])
def test_read_frame_reads_named_index_levels_as_columns(levels, drop):
    frame = pd.DataFrame({"patient_id": [12345678901.0, 7.0], "month": [0, 12], 0: [1.5, 2]})
    table = read_frame(frame.set_index(levels, drop=drop), "frame")
    assert table.columns == ["patient_id", "month", "0"]
    assert table.read_identifiers().tolist() == ["12345678901", "7"]


def test_read_frame_accepts_custom_keys_and_no_rows():
    table = read_frame(pd.DataFrame({"x": [], "lipid": []}), "frame", keys=["lipid"])
    assert (table.key, len(table)) == ("lipid", 0)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (build_frame([1, "about 2"]), "visits, column x, row 1: 'about 2' is not a number"),
        (build_frame([np.inf]), "visits, column x, row 0: 'inf' is not a number"),
        (pd.DataFrame({"x": [1]}, ["p0"]), "visits has no column or index level named participant"),
        (pd.DataFrame(), "visits has no column"),
        (pd.DataFrame({("participant", "a"): [1]}), "visits has a MultiIndex"),
        (np.zeros((2, 2)), "visits must be a pandas DataFrame, but is a ndarray"),
    ],
)
def test_read_frame_errors_name_the_argument_and_row(frame, message):
    with pytest.raises(InputError, match=message):
        read_frame(frame, "visits").read_numbers("x")
