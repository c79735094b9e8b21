"""SPSS, Stata and SAS files, and binary files that are none of the supported formats."""

import gzip
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from nigra.datasets import load_visits
from nigra.exceptions import InputError
from nigra.tables.participants import read_participants
from nigra.tables.reader import read_table
from nigra.tables.settings import TableSettings

FRAME = pd.DataFrame(
    {
        "subject": [12345678901.0, 7.0, 8.0],
        "dx": [1, 0, 1],
        "gait": [0, 2, 9],
        "age": [61.5, -9, 70],
        "seen": [date(2020, 3, 1), date(1999, 12, 31), None],
    }
)
LABELS = {"dx": {0: "Control", 1: "PD"}, "gait": {0: "None", 2: "Mild", 9: "Not done"}}


@pytest.mark.parametrize("file_format", ["sav", "dta", "xport", "por"])
def test_read_table_detects_statistical_format_by_content(tmp_path, file_format):
    getattr(pyreadstat, f"write_{file_format}")(FRAME, tmp_path / "table.csv")
    table = read_table(tmp_path / "table.csv")
    assert table.read_identifiers().tolist() == ["12345678901", "7", "8"]
    assert table.read_numbers("age").tolist() == [61.5, -9, 70]
    assert table.read_dates("seen").dt.date.tolist() == [*FRAME["seen"][:2], pd.NaT]


@pytest.mark.parametrize("file_format", ["sav", "dta"])
def test_read_table_applies_value_labels_and_user_missing_values(tmp_path, file_format):
    path = tmp_path / f"table.{file_format}"
    if file_format == "sav":
        pyreadstat.write_sav(
            FRAME, path, variable_value_labels=LABELS, missing_ranges={"age": [-9]}
        )
    else:
        frame = FRAME.assign(age=pd.Series([61.5, "a", 70.0], dtype=object))
        pyreadstat.write_dta(
            frame, path, variable_value_labels=LABELS, missing_user_values={"age": ["a"]}
        )
    table = read_table(path)
    participants = read_participants(table)[0]
    assert participants["group"].tolist() == ["pd", "control", "pd"]
    np.testing.assert_equal(participants["age"].to_numpy(), [61.5, np.nan, 70])
    np.testing.assert_equal(table.read_numbers("gait").to_numpy(), [0, 2, np.nan])
    recoded = read_table(path, settings=TableSettings(codes={"dx": {"Control": "RBD", "1": "HC"}}))
    assert recoded.read_text("dx").tolist() == ["HC", "RBD", "HC"]


def test_load_visits_reads_statistical_files_in_directory(tmp_path):
    (tmp_path / "moca.csv").write_text("participant,month,moca\na,0,28\nb,0,25\n")
    motor = pd.DataFrame({"participant": ["a", "b"], "month": [0, 0], "updrs3": [20, 31]})
    pyreadstat.write_sav(motor, tmp_path / "motor.sav")
    scores = load_visits(tmp_path).scores
    assert scores[["moca", "updrs3"]].to_numpy().tolist() == [[28, 20], [25, 31]]


def test_read_table_rounds_stata_single_precision(tmp_path):
    frame = pd.DataFrame({"subject": ["a"], "x": np.float32([99.9])})
    frame.to_stata(tmp_path / "table.dta", version=114)
    assert read_table(tmp_path / "table.dta").read_numbers("x").tolist() == [99.9]


@pytest.mark.parametrize(
    "signature",
    [b"", gzip.compress(b"x"), b"%PDF-1.7\n", b"$FL2", b"<stata_dta>", b"PAR1", b"PK\x03\x04"],
)
@pytest.mark.parametrize("keys", [None, []])
def test_read_table_errors_contain_no_binary_content(tmp_path, signature, keys):
    (tmp_path / "table").write_bytes(signature + np.random.default_rng(0).bytes(2000))
    with pytest.raises(InputError, match=r"table (is binary|cannot be read)") as raised:
        read_table(tmp_path / "table", keys)
    message = str(raised.value)
    assert message.isascii()
    assert message.isprintable()
    assert "\\x" not in message
