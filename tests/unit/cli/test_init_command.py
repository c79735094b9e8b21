from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from nigra.cli import main
from nigra.cli.configuration import diagnose_settings

PARTICIPANTS = [f"P{number}" for number in range(12)]


@pytest.fixture(autouse=True)
def enter_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_visits(name, score="moca_total", **columns):
    visits = {"record_id": np.repeat(PARTICIPANTS, 2), "month": [0, 12] * 12, score: range(5, 29)}
    pd.DataFrame(visits | columns).to_csv(name, index=False)


def write_measurements(name, key, columns):
    values = np.random.default_rng(0).uniform(1, 9, (12, len(columns))).round(2)
    pd.DataFrame(values, pd.Index(PARTICIPANTS, name=key), columns).to_csv(name)


def run_init(*paths):
    """Return the settings that `nigra init` writes for `paths`, which must be valid."""
    assert main(["init", *paths]) == 0
    overrides = yaml.safe_load(Path("nigra.yaml").read_text())
    assert diagnose_settings(overrides, Path())[1] == []
    return overrides


@pytest.mark.slow
def test_init_assigns_each_table_of_a_directory(capsys):
    write_visits("no: #1.csv")
    demographics = {"record_id": PARTICIPANTS, "sex": [1, 2] * 6, "age": range(50, 62)}
    pd.DataFrame(demographics).to_csv("people.csv", index=False)
    write_measurements("gait.csv", "record_id", ["stride", "cadence"])
    Path("fields.csv").write_text(
        'Variable / Field Name,Form Name,Field Type,Field Label,"Choices, Calculations, OR Slider '
        'Labels"\nrecord_id,a,text,ID,\nsex,a,radio,Sex,"1, Female | 2, Male"\n'
    )
    Path("notes.txt").write_text("Call the clinic.")
    data = {"scores": "no: #1.csv", "participants": "people.csv", "dictionary": "fields.csv"}
    assert run_init(".") == {"data": data, "fusion": {"views": {"gait": "gait.csv"}}}
    assert "Not used: notes.txt" in capsys.readouterr().out


def test_init_marks_assumed_codes_for_review(capsys):
    write_visits("visits.csv", sex=np.repeat([1, 2], 12))
    assert set(run_init("visits.csv")["data"]["codes"]["sex"].values()) == {"male", "female"}
    (line,) = [line for line in Path("nigra.yaml").read_text().splitlines() if "REVIEW" in line]
    assert "male" in line
    assert line.strip() in capsys.readouterr().out


@pytest.mark.slow
def test_init_joins_tables_of_visits_only_in_their_exclusive_directory(capsys):
    Path("forms").mkdir()
    write_visits("forms/a.csv")
    write_visits("forms/b.csv", "mds_updrs_3")
    assert run_init("forms")["data"] == {"scores": "forms"}
    write_visits("forms/other_study.csv")
    assert run_init("-f", "forms/a.csv", "forms/b.csv")["data"] == {"scores": "forms/a.csv"}
    assert "Not used: forms/b.csv" in capsys.readouterr().out


def test_init_matches_a_lipid_table_with_its_clinical_table():
    write_measurements("lipids.csv", "sample", ["PC 34:1", "PC 36:2", "SM 34:1", "TG 52:2"])
    write_measurements("clinic.csv", "tube", ["stride"])
    expected = {"table": "lipids.csv", "samples": "clinic.csv", "sample_column": "tube"}
    assert run_init("clinic.csv", "lipids.csv") == {"lipids": expected | {"outcomes": ["stride"]}}


def test_init_never_replaces_a_file_silently(capsys):
    write_visits("visits.csv")
    Path("nigra.yaml").write_text("seed: 1")
    assert main(["init", "visits.csv"]) == 1
    assert "--force" in capsys.readouterr().err
    assert main(["init", "visits.csv", "--force", "--output", "visits.csv"]) == 1
    assert Path("nigra.yaml").read_text() == "seed: 1"
    assert Path("visits.csv").read_text().startswith("record_id")


@pytest.mark.parametrize("name", ["missing.csv", "models", "empty.csv"])
def test_init_writes_nothing_without_an_input(name, capsys):
    Path("empty.csv").touch()
    assert main(["init", name]) == 1
    assert name in "".join(capsys.readouterr())
    assert not Path("nigra.yaml").exists()


@pytest.mark.parametrize(("patient_code", "off_code"), [(1, 1), (2, 2)])
def test_init_orients_group_and_state_codes_by_the_motor_score(patient_code, off_code):
    generator = np.random.default_rng(0)
    is_patient = np.repeat(np.arange(30) < 12, 4)
    month = np.tile([0, 12, 24, 36], 30)
    # Later visits are more often ON, so the unadjusted ON mean exceeds the OFF mean.
    is_off = ~is_patient | (generator.random(120) > month / 40)
    score = 2 + is_patient * (10 + month + 8 * is_off) + generator.integers(0, 3, 120)
    visits = {
        "record_id": np.repeat(np.arange(30), 4),
        "month": month,
        "diagnosis": np.where(is_patient, patient_code, 3 - patient_code),
        "med_state": np.where(is_off, off_code, 3 - off_code),
        "mds_updrs_3": score,
    }
    pd.DataFrame(visits).to_csv("visits.csv", index=False)
    codes = run_init("visits.csv")["data"]["codes"]
    assert codes["diagnosis"][str(patient_code)] == "pd"
    assert codes["med_state"][str(off_code)] == "off"
    text = Path("nigra.yaml").read_text()
    assert text.count("REVIEW") == 2
    assert f"code {patient_code}: 12 participants" in text
    assert f"points higher under code {off_code}" in text


def test_init_skips_the_participants_of_another_cohort(capsys):
    write_visits("visits.csv")
    Path("people.csv").write_text("id,age,sex\nX1,60,male\nX2,61,female\n")
    assert run_init("visits.csv", "people.csv") == {"data": {"scores": "visits.csv"}}
    assert "people.csv. It shares no participant identifier" in capsys.readouterr().out


def test_init_does_not_take_a_measurement_for_numeric_sample_names():
    species = {name: [1.5, 2.5, 3.5, 4.5] for name in ["PC 34:1", "PC 36:2", "SM 34:1", "TG 52:2"]}
    pd.DataFrame({"sample": [1, 2, 3, 4]} | species).to_csv("lipids.csv", index=False)
    pd.DataFrame({"id": PARTICIPANTS, "duration": [1, 2, 3] * 4}).to_csv("people.csv", index=False)
    assert "samples" not in run_init("lipids.csv", "people.csv")["lipids"]
