import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.exceptions import InputError
from nigra.tables.frames import read_frame
from nigra.tables.parsing.number_arrays import parse_common_numbers
from nigra.tables.parsing.numbers import parse_number
from nigra.tables.settings import TableSettings
from nigra.tables.wide import read_numeric_columns


def test_read_numeric_columns_excludes_row_index_and_text(read_content):
    values, reasons = read_numeric_columns(
        read_content(",participant,PATNO,a,note\n0,x,1,1,hi\n1,y,2,-,yo\n2,z,3,-,3\n")
    )
    assert (list(values), reasons) == (["a"], {"PATNO": "identifier", "note": "text"})


def test_read_numeric_columns_rejects_typo_in_numeric_column(read_content):
    with pytest.raises(InputError, match="column a, row 3: '2 mm'"):
        read_numeric_columns(read_content("participant,a\nx,1\ny,2 mm\nz,3\n"))


CELLS = st.one_of(
    st.sampled_from(["", "NA", "nd", "true", "-999", "-999,0", "1,234", "1.234", "1e999", "2 mm"]),
    st.from_regex(r" ?[-+]?[0-9]{0,4}([.,][0-9]{3})?([.,][0-9]{0,3})?(E-0?05)? ?", fullmatch=True),
)


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=6), st.booleans())
def test_read_number_columns_equals_read_numbers_of_each_column(rows, has_codes):
    settings = TableSettings(codes={"c": {"nd": 0}}, missing_codes=[-999, "ND"])
    frame = pd.DataFrame(rows, columns=list("abc")).rename_axis("participant")
    table = read_frame(frame, "view", settings if has_codes else TableSettings())
    values, is_numeric = table.read_number_columns(list("abc"))
    for name, actual, is_strict in zip("abc", values, is_numeric, strict=True):
        np.testing.assert_equal(actual, table.read_numbers(name, strict=is_strict).to_numpy())


@given(CELLS, st.sampled_from([None, ".", ","]))
def test_parse_common_numbers_agrees_with_parse_number(cell, decimal_mark):
    (actual,) = parse_common_numbers(pa.array([cell]), decimal_mark)
    assert np.isnan(actual) or actual == parse_number(cell, lambda: decimal_mark)


@pytest.mark.parametrize(
    ("cell", "decimal_mark", "expected"),
    [(" +.5", None, 0.5), ("1e-300", None, 1e-300), ("1,234.5", ".", 1234.5), ("1.234", ",", 1234)],
)
def test_parse_common_numbers_parses_forms_that_programs_export(cell, decimal_mark, expected):
    assert parse_common_numbers(pa.array([cell]), decimal_mark) == [expected]


def test_read_numeric_columns_reads_the_comma_before_an_exponent_as_a_decimal_mark(read_content):
    values, _ = read_numeric_columns(read_content("participant;a\nx;1,234E-05\n"))
    assert values["a"].tolist() == [1.234e-5]


def test_read_numeric_columns_is_independent_of_the_batches(read_content, monkeypatch):
    monkeypatch.setattr("nigra.tables.table._BATCH_CELL_COUNT", 50)
    expected = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 30))).add_prefix("gene")
    text = expected.rename_axis("participant").to_csv(sep=";", decimal=",")
    values, _ = read_numeric_columns(read_content(f"Exported values\n{text}Mean{';0' * 30}\n"))
    pd.testing.assert_frame_equal(values.reset_index(drop=True), expected, check_exact=True)


def format_rows(rows):
    header = ";".join(["participant", *(f"gene{index}" for index in range(len(rows[0])))])
    return "\n".join([header, *(f"P{index};{';'.join(row)}" for index, row in enumerate(rows))])


def test_decimal_mark_of_wide_table_is_inferred_from_every_row(read_content):
    rows = [["1"] * 22_000 for _ in range(30)]
    rows[5][-4:] = ["1,5", "2,5", "3,5", "1.234"]
    assert read_content(format_rows(rows)).read_numbers("gene21999").iloc[5] == 1234

    rows[0][0], rows[5][-1] = "0.5", "1,234"
    with pytest.raises(InputError, match="decimal comma or a thousands separator"):
        read_content(format_rows(rows)).read_numbers("gene21999")


@pytest.mark.parametrize("separator", ".,")
def test_read_numbers_infers_thousands_separator_from_millions(read_content, separator):
    cells = [
        cell.replace("_", separator) for cell in ["1_234", "1_000_000", "2_000_000", "3_000_000"]
    ]
    table = read_content(format_rows([[cell] for cell in cells]))
    assert table.read_numbers("gene0").tolist() == [1234, 1e6, 2e6, 3e6]
