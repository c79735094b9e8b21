"""File formats and layouts, as `read_table` detects them."""

import csv
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.exceptions import InputError
from nigra.tables.reader import read_table
from nigra.tables.source import Source, find_tables

CLEAN_CSV = "participant,score,note\n007,1.5,µg\n7,-20,NA\nZoë,,x\n"


def assert_equals_clean_table(table):
    assert table.read_identifiers(unique=True).tolist() == ["007", "7", "Zoë"]
    np.testing.assert_array_equal(table.read_numbers("score"), [1.5, -20, np.nan])
    assert table.read_text("note").tolist() == ["µg", "NA", "x"]


CSV_VARIANTS = {
    "clean": CLEAN_CSV,
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "decimal comma": CLEAN_CSV.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN_CSV.replace(",", ";"),
    "windows": CLEAN_CSV.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN_CSV.replace("\n", "\r"),
    "bom": CLEAN_CSV.encode("utf-8-sig"),
    "unicode text": CLEAN_CSV.replace(",", "\t").encode("utf-16"),
    "decomposed accents": CLEAN_CSV.replace("ë", "e\u0308"),
    "title": 'Scores, by participant\n"exported\ntoday"\n\n' + CLEAN_CSV,
    "header case": CLEAN_CSV.replace("participant,score", " Participant ID ,SCORE"),
    "empty rows": CLEAN_CSV.replace("\n7", "\n\n  \n,,\n7") + ",,\n\n",
    "total row": CLEAN_CSV + "Total,-18.5,\n",
    "spaces and quotes": 'participant, "score", "note"\n007, 1.5, "µg"\n7, -20, "NA"\nZoë, , "x"',
    "trailing separator": CLEAN_CSV.replace("\n", ",\n").replace("note,", "note"),
    "typographic minus": CLEAN_CSV.replace("-", "−"),
    "missing mark": CLEAN_CSV.replace(",,", ",n/a,"),
}


@pytest.mark.parametrize("name", CSV_VARIANTS)
def test_read_table_accepts_csv_variants(read_content, name):
    assert_equals_clean_table(read_content(CSV_VARIANTS[name]))


def build_workbook(**rows_by_sheet):
    workbook = openpyxl.Workbook()
    for name, rows in rows_by_sheet.items():
        worksheet = workbook.create_sheet(name)
        for row in rows:
            worksheet.append(row)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


ROWS = [["participant", "score", "note"], ["007", 1.5, "µg"], [7, -20, "NA"], ["Zoë", None, "x"]]


def test_read_table_skips_workbook_title_and_dictionary(read_content):
    dictionary = [["name", "meaning"], ["participant", "name"], ["score", "how much"]]
    table = read_content(
        build_workbook(about=dictionary, data=[["Title"], [], *ROWS]), name="t.xlsx"
    )
    assert_equals_clean_table(table)
    assert table.index.tolist() == [4, 5, 6]


def test_read_table_rejects_two_data_worksheets(read_content):
    with pytest.raises(InputError, match=r"several sheets \(first, second\)"):
        read_content(build_workbook(first=ROWS, second=ROWS), name="t.xlsx")


def test_read_table_finds_key_in_parquet_index(read_content):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0]).astype({"participant": str})
    assert_equals_clean_table(
        read_content(frame.set_index("participant").to_parquet(), name="t.parquet")
    )


def test_read_table_distinguishes_escaped_quotes_from_trailing_backslash(read_content):
    table = read_content('participant,note,x\n"1","a \\"b\\", c","2"\n')
    assert (table.read_text("note").item(), table.read_numbers("x").item()) == ('a "b", c', 2)
    assert (
        read_content('participant,note\n"1","5\\", tall"\n').read_text("note").item() == '5", tall'
    )
    assert read_content('participant,note\n"1","C:\\"\n').read_text("note").item() == "C:\\"


@pytest.mark.parametrize(
    ("content", "method_name", "message"),
    [
        (
            "T\n\nparticipant,a\n1,2\n \n2,about 3\n",
            "read_numbers",
            r"column a, row 6: 'about 3'.*Corr",
        ),
        ("participant,a\n1,inf\n", "read_numbers", "row 2: 'inf' is not a number"),
        ("participant;a\n1;1,234\n", "read_numbers", "decimal comma or a thousands separator"),
        ("participant,a\n1,03/04/2011\n", "read_dates", "row 2.*day or the month.*YYYY-MM-DD"),
        ("participant,a\n1,13/2011\n", "read_dates", "is not a date"),
        ("participant,a\n1,11-Feb\n", "read_dates", "is not a date"),
        ("participant,a,a\n1,2,3\n", "read_numbers", "two columns named a, numbers 2 and 3"),
        (
            "T\nparticipant,a,b\n1,2,3\n2,3",
            "read_numbers",
            "row 4: the header has 3 cells and this row",
        ),
        ('participant,a\n1,"cut sho', "read_text", "row 2.*never closed"),
        ('participant,a\n1,"5 inch\n2,x\n3,y\n', "read_text", "row 2.*never closed"),
        ("name,a\n1,2\n", "read_numbers", "no column named participant.*found 'name', 'a'"),
        ("", "read_numbers", "is empty"),
        (b"PK\x03\x04 cut", "read_numbers", "cannot be read as a workbook"),
        (b"PAR1 cut", "read_numbers", "cannot be read as a parquet"),
        (b"\xd0\xcf\x11\xe0", "read_numbers", "Save it as xlsx"),
    ],
)
def test_read_table_errors_name_file_position_and_remedy(
    read_content, content, method_name, message
):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        getattr(read_content(content), method_name)("a")


def test_read_table_ignores_key_name_in_data_row(read_content):
    table = read_content(",subject,respondent\n0,a,Participant\n1,b,Caregiver\n")
    assert table.read_identifiers().tolist() == ["a", "b"]


def test_read_table_rejects_oversized_zip_member(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("../x.csv", "participant\n" + "1\n" * 1000)
        archive.writestr("__MACOSX/._x.csv", "")
    assert find_tables(tmp_path) == [Source(tmp_path / "a.zip", "../x.csv")]
    monkeypatch.setattr("nigra.tables.reader.MAX_TABLE_BYTES", 1000)
    with pytest.raises(InputError, match="exceeds the limit"):
        read_table(find_tables(tmp_path)[0])


CELL_TEXT = st.text('abé€ ,;"\t\n0.', min_size=1, max_size=8).map(lambda text: f"x{text}x")


@given(
    rows=st.lists(st.tuples(CELL_TEXT, st.floats(-1e30, 1e30)), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_read_table_round_trips_csv_writer_output(
    tmp_path_factory, rows, separator, encoding, quoting
):
    path = tmp_path_factory.getbasetemp() / "property.csv"
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([("subject", "v"), *rows])
    table = read_table(path)
    assert list(zip(table.read_identifiers(), table.read_numbers("v"), strict=True)) == rows


def test_read_table_keeps_final_item_named_total(read_content):
    assert len(read_content("item,participant\ntotal,a\nsleep,b\ntotal,b\n")) == 3
