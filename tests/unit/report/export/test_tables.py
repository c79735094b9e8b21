import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nigra.report import filters
from nigra.report.context import Table
from nigra.report.export.tables import encode_table


def test_encode_table_gives_numeric_columns_for_formatted_cells():
    estimate = {"value": -0.12345, "low": -0.3, "high": 0.05}
    rows = [
        ["a", filters.format_interval(estimate), filters.format_p_value(2e-7), 1200],
        ["b", filters.format_interval(None), filters.format_p_value(None), np.int64(-3)],
    ]
    content = encode_table(Table(["Model", "R²", "p", "n"], rows), is_simulated=True)
    expected = pd.DataFrame(
        {
            "Model": ["a", "b"],
            "R²": [-0.12345, np.nan],
            "R²: low": [-0.3, np.nan],
            "R²: high": [0.05, np.nan],
            "p": [2e-7, np.nan],
            "n": [1200, -3],
            "simulated": True,
        }
    )
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(content)), expected)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (filters.format_percent(0.256), ["0.256"]),
        (filters.format_significant(12345.6), ["12345.6"]),
        (filters.format_mean_sd(-1.25, 0.5), ["-1.25", "0.5"]),
        (filters.format_sample_saving({"value": 0.2, "low": -7, "high": 1}), ["0.2", "-7", "1"]),
    ],
)
def test_encode_table_writes_unrounded_numbers(cell, expected):
    lines = encode_table(Table(["x"], [[cell]]), is_simulated=False).decode().splitlines()
    assert lines[1].split(",") == expected


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("=+-@\t\r\n ,;\"'aµ1", min_size=1))
def test_encode_table_preserves_text_but_disables_formulas(text):
    content = encode_table(Table([text, "n"], [[text, 1]]), is_simulated=False)
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    assert len(rows) == 2
    for cell, _ in rows:
        assert cell in (text, f"'{text}")
        assert not cell.lstrip().startswith(tuple("=+-@"))
