import json

import nibabel as nib
import pytest

from nigra.imaging.conversion.pipeline import convert_download
from nigra.imaging.scanners import identify_scanner
from nigra.tables.parsing.field_strength import parse_field_strength
from tests.unit.imaging.nm_datasets import AFFINE, COUNTS


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([3, 3.0, 2.89, 2.89362, "3T", "3.0 Tesla", 30000, "30000 gauss"], 3),
        ([1.5, 1.494, "1,5", 15000, "15000.0"], 1.5),
        ([0.064, 640], 0.064),
        ([None, "", "n/a", 0, -3, float("nan"), [3, 3], True, 50], None),
    ],
)
def test_parse_field_strength_returns_nominal_tesla(values, expected):
    assert [parse_field_strength(value) for value in values] == [expected] * len(values)


@pytest.mark.parametrize(
    ("manufacturer", "model", "tesla", "expected"),
    [
        ("SIEMENS", "Prisma_fit", 2.89, "Siemens prismafit 3 T"),
        ("Siemens Healthineers", "MAGNETOM Prisma Fit", 3, "Siemens prismafit 3 T"),
        ("GE MEDICAL SYSTEMS", "SIGNA HDxt", 15000, "GE signahdxt 1.5 T"),
        ("Philips Medical Systems", "Achieva 3.0T", 3, "Philips achieva 3 T"),
        ("ANONYMIZED", "n/a", 3, "3 T"),
        (None, None, None, None),
    ],
)
def test_identify_scanner_gives_one_name_to_spelling_variants(manufacturer, model, tesla, expected):
    keys = ["Manufacturer", "ManufacturersModelName", "MagneticFieldStrength"]
    sidecar = dict(zip(keys, [manufacturer, model, tesla], strict=True))
    assert identify_scanner(sidecar)["scanner"] == expected


def test_convert_download_indexes_the_scanner_of_inherited_sidecars(tmp_path):
    private = {"DeviceSerialNumber": "SECRET1", "InstitutionName": "SECRET2"}
    sidecars = {
        "T1w.json": {"Manufacturer": "outside the dataset", "ManufacturersModelName": "x"},
        "bids/T1w.json": {"Manufacturer": "GE", "MagneticFieldStrength": 3} | private,
        "bids/T2w.json": {"ManufacturersModelName": "another suffix"},
        "bids/acq-other_T1w.json": {"ManufacturersModelName": "another entity"},
        "bids/sub-2/sub-2_T1w.json": {"MagneticFieldStrength": 1.5, "Manufacturer": "Philips"},
        "bids/sub-2/ses-1/anat/sub-2_ses-1_T1w.json": {"Manufacturer": "Siemens"},
    }
    root = tmp_path / "in"
    for subject in ("sub-1", "sub-2"):
        (directory := root / f"bids/{subject}/ses-1/anat").mkdir(parents=True)
        nib.save(nib.Nifti1Image(COUNTS, AFFINE), directory / f"{subject}_ses-1_T1w.nii")
    for name, content in sidecars.items():
        (root / name).write_text(json.dumps(content))
    (results := tmp_path / "results").mkdir()
    settings = {"override": {}, "participant_from": "header", "assumed_axes": None}
    result = convert_download(root, results / "bids", results, settings=settings, code_version="1")
    assert [scan["scanner"] for scan in result.scans] == ["GE 3 T", "Siemens 1.5 T"]
    assert not any("SECRET" in path.read_text() for path in results.rglob("*.json"))
