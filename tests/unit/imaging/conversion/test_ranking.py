"""Which T1 of a session is analyzed, from DICOM and from BIDS."""

import copy
import json

import nibabel as nib
import numpy as np
import pydicom
import pytest
from nibabel.affines import from_matvec
from pydicom.uid import generate_uid

from nigra.simulate.scans.dicom import (
    build_ida_path,
    build_mr_datasets,
    save_dicom,
)
from tests.unit.imaging.nm_datasets import COUNTS, add_ida_scan, create_dat_dataset

MAGNITUDE = "ORIGINAL PRIMARY M"


def write_dicom(root, number, description, image_type, value=1, spacing=3.0, part=0, **attributes):
    """Write a series of constant `value`. Calls with another `part` add files to that series."""
    counts = np.full((8, 8, round(102 / spacing)), value, np.uint16)
    for dataset in build_mr_datasets(counts, np.diag([1, 1, spacing, 1]), "P1", "2020-01-15"):
        dataset.InstanceNumber += 100 * part
        dataset.SeriesInstanceUID = generate_uid(entropy_srcs=[str(number)])
        dataset.SOPInstanceUID = f"1.2.{number}.{dataset.InstanceNumber}"
        dataset.SeriesNumber, dataset.SeriesDescription = number, description
        dataset.ImageType = [item.replace("-", " ") for item in image_type.split()]
        dataset.update(attributes)
        save_dicom(dataset, root / f"{number}/{dataset.InstanceNumber}.dcm")


def write_bids(root, name, spacing=(2, 2, 2), extent=128, **sidecar):
    shape = [int(extent // size) for size in spacing]
    path = root / f"sub-01/anat/sub-01_{name}.nii.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(np.ones(shape, np.uint8), from_matvec(np.diag(spacing))), path)
    path.with_name(f"sub-01_{name}.json").write_text(json.dumps(sidecar))


def load_analyzed_values(table, tmp_path):
    (file_name,) = table.query("analysed")["file"]
    return np.unique(nib.load(tmp_path / "results/bids" / file_name).get_fdata()).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("file_format", ["dicom", "bids"])
@pytest.mark.parametrize(
    ("preferred_type", "later_type", "later_status"),
    [
        (MAGNITUDE, "DERIVED PRIMARY T1-MAP ND", "skipped"),
        (MAGNITUDE, "DERIVED PRIMARY T1 T1_MAP", "skipped"),
        (MAGNITUDE, "ORIGINAL PRIMARY R_FFE R FFE", "skipped"),
        (MAGNITUDE, "DERIVED SECONDARY", "converted"),
        (MAGNITUDE, "DERIVED PRIMARY M UNI", "converted"),
        ("DERIVED PRIMARY M ND UNI", "DERIVED SECONDARY", "converted"),
        ("DERIVED PRIMARY M ND DIS3D", "ORIGINAL PRIMARY M ND", "converted"),
    ],
)
def test_ranking_puts_image_type_before_series_order(
    tmp_path, convert, file_format, preferred_type, later_type, later_status
):
    for number, image_type in enumerate([preferred_type, later_type], 1):
        if file_format == "dicom":
            write_dicom(tmp_path / "in", number, f"run-{number} T1w", image_type)
        else:
            values = [item.replace("-", " ") for item in image_type.split()]
            write_bids(tmp_path / "in", f"run-{number}_T1w", ImageType=values)
    table = convert(tmp_path / "in").sort_values("description")
    assert table["analysed"].tolist() == [True, False]
    assert table["fate"].tolist() == ["converted", later_status]


@pytest.mark.parametrize(
    ("preferred", "other", "other_options"),
    [
        ("acq-a_T1w", "acq-z_T1w", {"spacing": (2, 2, 8)}),
        ("acq-a_T1w", "acq-z_T1w", {"spacing": (8, 2, 2)}),
        ("acq-a_T1w", "acq-z_T1w", {"spacing": (1, 1, 1), "extent": 40}),
        ("acq-a_T1w", "acq-z_T1w", {"MRAcquisitionType": "2D"}),
        ("acq-a_T1w", "acq-z_T1w", {"ContrastBolusIngredient": "GADOLINIUM"}),
        ("acq-a_T1w", "acq-z_T1w", {"ImageType": ["DERIVED", "SECONDARY", "MPR"]}),
        ("acq-a_T1w", "ce-gad_T1w", {}),
        ("acq-MPRAGE_T1w", "acq-NM_T1w", {}),
        ("acq-a_T1w", "acq-z_UNIT1", {}),
        ("UNIT1", "inv-2_T1w", {}),
        ("echo-1_T1w", "echo-10_T1w", {}),
        ("part-mag_T1w", "part-real_T1w", {"ImageType": ["ORIGINAL", "PRIMARY", "M"]}),
        ("run-10_T1w", "run-9_T1w", {}),
    ],
)
def test_ranking_orders_bids_images_by_content(tmp_path, convert, preferred, other, other_options):
    write_bids(tmp_path / "in", preferred)
    write_bids(tmp_path / "in", other, **other_options)
    assert convert(tmp_path / "in").query("analysed")["series"].item() == f"sub-01_{preferred}"
    table = convert(tmp_path / "in", override={f"sub-01_{other}": "t1"})
    assert table.query("analysed")["series"].item() == f"sub-01_{other}"


@pytest.mark.slow
def test_ranking_selects_the_uniform_image_of_an_mp2rage(tmp_path, convert):
    for number, suffix in enumerate(["UNI_Images", "INV1", "INV2", "T1_Images"], 1):
        write_dicom(tmp_path / "in", number, f"mp2rage_{suffix}", MAGNITUDE, value=number)
    assert load_analyzed_values(convert(tmp_path / "in"), tmp_path) == [1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("image_type", "attributes"),
    [
        ("ORIGINAL PRIMARY PHASE-MAP P FFE", {}),
        ("ORIGINAL PRIMARY I_FFE I FFE", {}),
        ("DERIVED SECONDARY PROJECTION-IMAGE", {}),
        (MAGNITUDE, {"EchoTime": 40}),
    ],
)
@pytest.mark.parametrize("value", [2, 3])
def test_convert_download_selects_the_first_magnitude_echo(
    tmp_path, convert, image_type, attributes, value
):
    """`value` changes the files' digests, which must not affect the result."""
    write_dicom(tmp_path / "in", 1, "T1W_3D_TFE", image_type, value, **attributes)
    write_dicom(tmp_path / "in", 1, "T1W_3D_TFE", MAGNITUDE, part=1)
    assert load_analyzed_values(convert(tmp_path / "in"), tmp_path) == [1]


@pytest.mark.slow
def test_convert_download_selects_the_magnitude_frames_of_an_enhanced_file(
    vendors, tmp_path, convert
):
    paths = [path for path in vendors.glob("philips_t1ffe/**/*") if path.is_file()]
    dataset = pydicom.dcmread(max(paths, key=lambda path: path.stat().st_size))
    magnitude, groups = dataset.pixel_array, list(dataset.PerFrameFunctionalGroupsSequence)
    phase_groups = copy.deepcopy(groups)
    for group in phase_groups:
        group.MRImageFrameTypeSequence[0].ComplexImageComponent = "PHASE"
        group.FrameContentSequence[0].DimensionIndexValues.append(3)
        group[0x2005140F][0].ImageType = ["ORIGINAL", "PRIMARY", "PHASE MAP", "P", "FFE"]
    for group in groups:
        group.FrameContentSequence[0].DimensionIndexValues.append(0)
    dataset.PerFrameFunctionalGroupsSequence = phase_groups + groups
    dataset.NumberOfFrames, dataset.ComplexImageComponent = 2 * len(groups), "MIXED"
    dataset.PixelData = np.concatenate([np.ones_like(magnitude), magnitude]).tobytes()
    save_dicom(dataset, tmp_path / "in/enhanced.dcm")
    table = convert(tmp_path / "in", override={dataset.SeriesDescription: "t1"})
    assert len(load_analyzed_values(table, tmp_path)) == len(np.unique(magnitude))


@pytest.mark.slow
def test_convert_download_detects_ge_phase_by_its_private_element(tmp_path, convert):
    for number, component in [(1, 0), (2, 1)]:
        write_dicom(tmp_path / "in", number, "BRAVO", "ORIGINAL PRIMARY OTHER", value=number)
        for path in tmp_path.glob(f"in/{number}/*"):
            dataset = pydicom.dcmread(path)
            dataset.private_block(0x43, "GEMS_PARM_01", create=True).add_new(0x2F, "SS", component)
            save_dicom(dataset, path)
    assert load_analyzed_values(convert(tmp_path / "in"), tmp_path) == [1]


@pytest.mark.parametrize("suffix", [".nii.gz", ".json"])
def test_convert_download_names_the_target_of_a_dangling_link(tmp_path, convert, suffix):
    write_bids(tmp_path / "in", "T1w")
    path, target = tmp_path / f"in/sub-01/anat/sub-01_T1w{suffix}", tmp_path / "annexed_content"
    path.rename(tmp_path / "remote")
    path.symlink_to(target)
    (row,) = convert(tmp_path / "in").query("kind == 't1'").itertuples()
    assert (row.participant, row.fate) == ("01", "failed")
    assert f"target {target} is missing" in row.reason
    (tmp_path / "remote").rename(target)
    assert convert(tmp_path / "in")["fate"].item() == "converted"


def test_convert_download_reports_unfetched_content_as_missing(tmp_path, convert):
    write_bids(tmp_path / "in", "T1w")
    (tmp_path / "in/sub-01/anat/sub-01_T1w.nii.gz").write_text("/annex/objects/MD5E-s1--0.nii.gz")
    for name in ["scans.zip", "scans.tar.gz"]:
        (tmp_path / "in" / name).symlink_to(tmp_path / "absent")
    table = convert(tmp_path / "in")
    assert table["fate"].tolist() == ["failed"] * 3
    assert table["reason"].str.contains("is missing.*datalad get").all()


def test_ranking_prefers_the_core_laboratory_reconstruction(tmp_path, convert):
    add_ida_scan(tmp_path / "in")
    site = create_dat_dataset(counts=COUNTS + 1, SOPInstanceUID="1.2.3", SeriesNumber=9)
    save_dicom(site, build_ida_path(tmp_path / "in", "3001", "TOMO IRAC", "2011-02-03", 2))
    assert convert(tmp_path / "in").query("analysed")["series"].tolist() == ["I1"]
    assert convert(tmp_path / "in", override={"i2": "dat"}).query("analysed")[
        "series"
    ].tolist() == ["I2"]
