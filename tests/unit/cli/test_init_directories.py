import zipfile
from pathlib import Path

import pytest

from nigra.cli.init.directories import Inventory, survey_path

DICOM = b"\0" * 128 + b"DICM"
PPMI = {
    "Participant_Status_22Jul2025.csv": b'"PATNO","COHORT"',
    "motor/MDS-UPDRS_Part_III_22Jul2025.csv": b'"REC_ID","PATNO"',
}
AMP_PD = {
    "amp_pd_participants.csv": b"participant_id",
    "clinical/Demographics.csv": b"participant_id",
}


def write_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def survey(path, root):
    inventory = Inventory()
    survey_path(path, root, inventory)
    inputs = {setting: str(path.relative_to(root)) for setting, path, _ in inventory.inputs}
    return inputs, [str(path.relative_to(root)) for path in inventory.tables]


def test_survey_separates_the_inputs_of_one_directory(tmp_path):
    write_files(tmp_path / "a", PPMI)
    write_files(tmp_path / "b", AMP_PD)
    write_files(tmp_path / "scans", {"1/series/IM0001": DICOM, "1/series/log.txt": b"text"})
    write_files(tmp_path / "results", {"fusion/run.json": b"{}", "fusion/flow.tsv": b"step"})
    write_files(tmp_path / "results", {"models/fusion.json": b'{"format": 1}'})
    write_files(tmp_path, {"visits.xlsx": b"", "~$visits.xlsx": b"", "notes.docx": b""})
    expected = {"data.ppmi": "a", "data.pdbp": "b", "data.images": "scans"}
    assert survey(tmp_path, tmp_path) == (expected, ["visits.xlsx"])


def test_survey_takes_no_clinic_for_ppmi_by_file_names_alone(tmp_path):
    write_files(tmp_path, dict.fromkeys(PPMI, b"record_id,age"))
    assert survey(tmp_path, tmp_path) == ({}, list(PPMI))


@pytest.mark.parametrize(
    ("files", "setting"),
    [(PPMI, "data.ppmi"), (AMP_PD, "data.pdbp"), ({"PPMI/3000/T1/1": DICOM}, "data.images")],
)
def test_survey_recognizes_zip_files(tmp_path, files, setting):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    assert survey(tmp_path / "download.zip", tmp_path) == ({setting: "download.zip"}, [])


def test_survey_takes_a_bids_dataset_as_one_table_and_its_scans(tmp_path):
    names = ["dataset_description.json", "participants.tsv", "phenotype/moca.tsv"]
    write_files(tmp_path / "ds", dict.fromkeys([*names, "sub-1/anat/sub-1_T1w.nii.gz"], b""))
    assert survey(tmp_path, tmp_path) == ({"data.images": "ds"}, ["ds"])


@pytest.mark.parametrize("location", ["models", "private/models"])
@pytest.mark.parametrize("name", ["run", "run/results", "run/results/models"])
def test_survey_finds_shared_and_private_models(tmp_path, name, location):
    write_files(tmp_path / "run/results" / location, {"progression.json": b'{"format": 1}'})
    assert survey(tmp_path / name, tmp_path) == (
        {"predict.models": str(Path("run/results/models"))},
        [],
    )


def test_survey_keeps_the_ida_metadata_below_the_image_root(tmp_path):
    files = {"PPMI/3000/T1/a.dcm": b"", "scans.csv": b'"Image Data ID"', "README.txt": b"text"}
    write_files(tmp_path / "ida", files)
    assert survey(tmp_path / "ida", tmp_path) == ({"data.images": "ida"}, ["ida/README.txt"])
