import pandas as pd
import pytest

from nigra.exceptions import InputError


def test_read_identifiers_restores_integers_saved_as_floats(read_content):
    assert read_content("subject\n3001.0\n3002.0\n").read_identifiers().tolist() == ["3001", "3002"]
    assert set(
        read_content("PATNO;x\n3001;\n3.001;\n3,001;\n3001,0;\n3.001E+03;").read_identifiers()
    ) == {"3001"}
    assert read_content("subject\n1.0\n1.1\n").read_identifiers().tolist() == ["1.0", "1.1"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1,234;2,5;0,1;0,2", [1.234, 2.5]),
        ("1,234;2.5;;", [1234, 2.5]),
        ("1.234;2,5;0,1;0,2", [1234, 2.5]),
        ("1.125;2;1,2;", [1.125, 2]),
        ("1.234;2;;", [1.234, 2]),
        ("1.234,5;1 234,5;;", [1234.5, 1234.5]),
        ("0,123;1e-3;;", [0.123, 0.001]),
    ],
)
def test_read_numbers_infers_decimal_mark_from_other_cells(read_content, cells, expected):
    table = read_content(f"participant;a;b;c;d\nx;{cells}\n")
    assert [table.read_numbers("a").item(), table.read_numbers("b").item()] == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["02/2011", "11/2012"],
        ["Feb-11", "Nov-12"],
        ["Feb2011", "November 2012"],
        ["2011-02-01 00:00:00.0", "2012-11"],
        ["2/1/2011", "11/1/2012"],
        ["01/02/2011", "01/11/2012"],
        ["01.02.2011", "01.11.12"],
        ["1 Feb 2011", "Nov 1, 2012"],
        ["40575", "20121101"],
    ],
)
def test_read_dates_accepts_common_formats(read_content, cells):
    dates = read_content("participant;day\n" + "".join(f"x;{cell}\n" for cell in cells)).read_dates(
        "day"
    )
    assert dates.tolist() == [pd.Timestamp("2011-02-01"), pd.Timestamp("2012-11-01")]


def test_read_dates_starts_two_digit_years_at_earliest_year(read_content):
    assert read_content("participant,born\nx,Jan-25\n").read_dates("born", 1910).item().year == 1925


def test_read_identifiers_rejects_repeated_and_empty_keys(read_content):
    with pytest.raises(InputError, match="row 4: 'a' is also in row 2"):
        read_content("participant,x\na,1\nb,2\na,3\n").read_identifiers(unique=True)
    with pytest.raises(InputError, match="row 2: '' is empty in a row that has data"):
        read_content("participant,x\n,mm\nb,2\n").read_identifiers(unique=True)


def test_read_codes_distinguishes_negative_codes(read_content):
    table = read_content("participant,sex\na,1.0\nb,-1\n")
    with pytest.raises(InputError, match="row 3: '-1' is not a known code"):
        table.read_codes("sex", {0: "female", 1: "male"})
