import json
import shutil
import zipfile

import nibabel as nib
import numpy as np
import pytest
from nibabel.affines import from_matvec

from nigra.core.data_origin import SIMULATION_MARKER
from nigra.exceptions import InputError
from nigra.imaging.conversion import bids_writer
from nigra.simulate.scans.dicom import (
    build_ida_path,
    build_mr_datasets,
    save_dicom,
)
from tests.unit.imaging.nm_datasets import AFFINE, COUNTS, add_ida_scan, create_dat_dataset


@pytest.mark.slow
@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 2, 0), (0, 2, 1)])
def test_convert_download_is_invariant_to_slice_orientation(tmp_path, convert, axes):
    counts = np.random.default_rng(0).integers(1000, size=(40, 42, 44), dtype=np.uint16)
    affine = from_matvec(3 * np.eye(3), [-50, -70, -40])
    for dataset in build_mr_datasets(
        counts.transpose(axes), affine[:, [*axes, 3]], "1", "2011-02-03"
    ):
        save_dicom(dataset, tmp_path / f"in/{dataset.InstanceNumber}")
    image = nib.as_closest_canonical(
        nib.load(tmp_path / "results/bids" / convert(tmp_path / "in")["file"][0])
    )
    np.testing.assert_array_equal(image.get_fdata(), counts)
    np.testing.assert_allclose(image.affine, affine, atol=1e-3)


def test_convert_download_requires_assumed_axes_without_orientation(tmp_path, convert):
    add_ida_scan(tmp_path / "in", DetectorInformationSequence=[])
    assert "images.assumed_axes" in convert(tmp_path / "in")["reason"][0]
    image = nib.load(tmp_path / "results/bids" / convert(tmp_path / "in", "LPI")["file"][0])
    assert nib.aff2axcodes(image.affine) == tuple("LPI")


def test_convert_download_lists_every_series_and_continues_after_failures(tmp_path, convert):
    root = tmp_path / "in"
    add_ida_scan(root)
    add_ida_scan(root, "3002", ImageType=["ORIGINAL", "PRIMARY", "TOMO", "EMISSION"])
    (truncated_path := add_ida_scan(root, "3003")).write_bytes(truncated_path.read_bytes()[:-500])
    add_ida_scan(root, "3004").write_bytes(b"")
    add_ida_scan(root, "3005", SliceVector=[1] * 11)
    add_ida_scan(root, "3006", Modality="CT")
    add_ida_scan(root, "3007", number=77)
    (root / "list.csv").write_text("Image Data ID,Subject,Group\nI77,3007,Phantom\n")
    (root / "notes.txt").write_text("Not an image")
    table = convert(root).set_index("participant")
    assert (
        table["fate"].tolist() == "converted skipped failed failed failed skipped skipped".split()
    )
    assert "raw projections" in table["reason"]["3002"]
    assert table["file"]["3001"] == "sub-3001/ses-20110203/spect/sub-3001_ses-20110203_spect.nii.gz"
    (sidecar,) = tmp_path.glob("results/bids/sub-*/*/*/*.json")
    assert not {"SIMULATED^PERSON", "19500101"} & set(
        map(str, json.loads(sidecar.read_text()).values())
    )


def test_convert_download_converts_only_new_and_changed_series(
    tmp_path, run_conversion, monkeypatch
):
    root, converted, convert_series = tmp_path / "in", [], bids_writer.convert_series
    monkeypatch.setattr(
        bids_writer,
        "convert_series",
        lambda series, *args: converted.append(series.participant) or convert_series(series, *args),
    )
    add_ida_scan(root)
    removed_path = add_ida_scan(root, "3002")
    first = run_conversion(root).scans
    add_ida_scan(tmp_path / "later", "3003")
    add_ida_scan(tmp_path / "later")
    shutil.make_archive(root / "later", "zip", tmp_path / "later")
    removed_path.unlink()
    second = run_conversion(root)
    assert converted == ["3001", "3002", "3003"]
    assert second.series["participant"].tolist() == ["3001", "3003"]
    assert second.scans[0]["digest"] == first[0]["digest"]
    assert not (tmp_path / "results/bids/sub-3002").exists()
    add_ida_scan(root, "3003", counts=COUNTS + 1)
    (root / "later.zip").unlink()
    (tmp_path / "results/bids" / first[0]["file"]).unlink()
    assert run_conversion(root).scans[1]["digest"] != second.scans[1]["digest"]
    assert converted[3:] == ["3001", "3003"]


def test_convert_download_never_writes_zip_member_names(tmp_path, convert):
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.write(add_ida_scan(tmp_path / "files", "../../x"), "../../escaped.dcm")
    assert convert(tmp_path / "in.zip")["file"][0].startswith("sub-x/")
    assert not list(tmp_path.parent.glob("escaped*"))


def test_convert_download_never_merges_participants(tmp_path, convert):
    for name, participant, birth_date in [
        ("a", "PD-1", "19500101"),
        ("b", "PD1", "19500101"),
        ("c", "Anonymous", ""),
        ("d", "X", "19500101"),
        ("e", "X", "19600101"),
    ]:
        save_dicom(
            create_dat_dataset(
                participant, f"2011-01-{ord(name) - 96:02}", PatientBirthDate=birth_date
            ),
            tmp_path / "in" / name / "scan",
        )
    table = convert(tmp_path / "in")
    assert table["fate"].tolist() == ["failed", "converted", "converted", "failed", "failed"]
    assert len(list(tmp_path.glob("results/bids/sub-*"))) == 2
    assert convert(tmp_path / "in", participant_from="folder")["participant"].tolist() == list(
        "abcde"
    )


def test_convert_download_takes_no_participant_from_non_ida_paths(tmp_path, convert):
    for participant in "AB":
        dataset = create_dat_dataset(participant)
        del dataset.file_meta
        (path := tmp_path / f"in/{participant}/2020-05-06/S1010/I10").parent.mkdir(parents=True)
        dataset.save_as(path, implicit_vr=True, little_endian=True)
    (tmp_path / "in/cut.zip").write_bytes(b"PK")
    table = convert(tmp_path / "in")
    assert table[["participant", "fate"]].to_numpy().tolist() == [
        ["", "failed"],
        ["A", "converted"],
        ["B", "converted"],
    ]


def test_convert_download_fails_a_file_that_two_participants_have(tmp_path, convert):
    for participant in ["3001", "3002"]:
        save_dicom(
            create_dat_dataset(),
            build_ida_path(tmp_path / "in", participant, "DaTSCAN", "2011-02-03", 1),
        )
    assert convert(tmp_path / "in")["fate"].tolist() == ["failed"] * 2


def test_convert_download_keeps_bids_labels_and_drops_patient_names(tmp_path, convert):
    root, image = tmp_path / "in", nib.Nifti1Image(COUNTS, AFFINE)
    image.header["descrip"] = b"Jane"
    for name in [
        "sub-01/ses-BL/anat/sub-01_ses-BL_T1w.nii",
        "sub-01/ses-BL/anat/sub-01_ses-BL_T2w.nii.gz",
        "sub-02/spect/sub-02_spect.nii.gz",
        "derivatives/sub-02/sub-02_T1w.nii",
    ]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        nib.save(image, root / name)
    (root / "sub-01/sub-01_sessions.tsv").write_text(
        "session_id\tacq_time\nses-BL\t2012-03-04T10:00:00\n"
    )
    (root / "sub-02/spect/sub-02_spect.json").write_text(
        '{"PatientName": "Jane", "Modality": "NM"}'
    )
    save_dicom(create_dat_dataset(), root / "sourcedata/scan.dcm")
    table = convert(root)
    assert len(table) == 5
    assert table.query("analysed")[
        ["participant", "session", "date", "kind"]
    ].to_numpy().tolist() == [["01", "BL", "2012-03-04", "t1"], ["02", "1", "", "dat"]]
    for path in tmp_path.glob("results/bids/sub-*/*/*/*"):
        assert b"Jane" not in (
            path.read_bytes() if path.suffix == ".json" else nib.load(path).to_bytes()
        )


def test_convert_download_names_the_setting_if_there_is_no_image(tmp_path, convert):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/scans.tar.gz").write_bytes(b"x")
    with pytest.raises(InputError, match=r"data\.images.*unpack"):
        convert(tmp_path / "in")


@pytest.mark.slow
def test_convert_download_classifies_real_vendor_series(vendors, convert, tmp_path):
    table = convert(vendors)
    assert len(table) == 5
    (name,) = table.query("fate == 'converted'")["file"]
    assert nib.load(tmp_path / "results/bids" / name).shape == (256, 256, 130)
    assert sorted(table["reason"])[1:] == [
        "a DICOM object without pixel data",
        "a quantitative map",
        *["slice spacing 5.5 mm > 3 mm"] * 2,
    ]
    table = convert(vendors, override={"T1W_FFE_Sno_CS2": "t1", "t1w ffe sno cs4": "t1"})
    files = table.query("participant == 'Test01' and fate == 'converted'")["file"]
    assert [nib.load(tmp_path / "results/bids" / name).shape for name in files] == [
        (256, 256, 24)
    ] * 2


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["missing", "truncated"])
def test_convert_download_fails_a_real_series_with_a_damaged_slice(
    vendors, convert, tmp_path, damage
):
    shutil.copytree(vendors / "ge_mprage", tmp_path / "in")
    (path,) = tmp_path.glob("in/*/*.MRDC.60")
    if damage == "missing":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:-5000])
    assert set(convert(tmp_path / "in")["fate"]) == {"failed"}


def test_convert_download_rebuilds_the_caches_of_another_version(tmp_path, run_conversion):
    add_ida_scan(tmp_path / "in")
    removed_path = add_ida_scan(tmp_path / "in", "3002")
    expected = run_conversion(tmp_path / "in", code_version="old").scans[:1]
    removed_path.unlink()
    work_directory = tmp_path / "results/work"
    (work_directory / "headers_old.parquet").write_text("An incompatible format")
    (work_directory / "receipts/old/.partial.killed.json").write_text('{"fi')
    (user_path := tmp_path / "results/bids/notes.txt").touch()

    assert run_conversion(tmp_path / "in", code_version="new").scans == expected
    assert [path.name for path in work_directory.glob("headers_*")] == ["headers_new.parquet"]
    assert [path.name for path in tmp_path.glob("results/bids/sub-*")] == ["sub-3001"]
    assert (tmp_path / "results/bids" / expected[0]["file"]).exists()
    assert user_path.exists()


def test_convert_download_mirrors_the_simulation_marker(tmp_path, run_conversion):
    add_ida_scan(tmp_path / "in")
    (marker_path := tmp_path / "in" / SIMULATION_MARKER).touch()
    for expected in (True, False):
        assert run_conversion(tmp_path / "in").summary["simulated"] == expected
        assert (tmp_path / "results/bids" / SIMULATION_MARKER).exists() == expected
        marker_path.unlink(missing_ok=True)


def test_summarize_series_groups_geometry_reasons_and_hides_failures(tmp_path, run_conversion):
    root = tmp_path / "in"
    add_ida_scan(root)
    add_ida_scan(root, "3002", SliceVector=[1] * 11)
    for participant, spacing_mm in [("thick", 5), ("slab", 1)]:
        affine = np.diag([1, 1, spacing_mm, 1])
        for dataset in build_mr_datasets(COUNTS, affine, participant, "2011-02-03"):
            save_dicom(dataset, root / participant / str(dataset.InstanceNumber))
    result = run_conversion(root, override={"absent": "t1"})
    assert [list(row.values()) for row in result.summary["fates"]] == [
        ["converted", "dat", "", 1],
        ["failed", "dat", "", 1],
        ["skipped", "", "slice spacing > 3 mm or coverage < 100 mm", 2],
    ]
    assert result.summary["people_with"] == {"t1": 0, "dat": 1}
    assert result.summary["unused_overrides"] == 1
    assert result.series.query("fate == 'skipped'")["reason"].nunique() == 2
    assert "reason_code" not in result.series
