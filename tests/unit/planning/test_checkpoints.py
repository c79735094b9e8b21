from pathlib import Path

from nigra.planning.checkpoints import list_missing_images
from tests.unit.planning.fakes import build_step_inputs, write_file, write_scan_index


def test_list_registration_scans_omits_visit_names():
    write_scan_index(("1", "t1"), ("2", "t1"), ("1", "dat"))
    actual = build_step_inputs().checkpoint_reader.list_registration_scans("sub-1")
    assert actual == [{"session": "0", "file": "sub-1/0.nii.gz", "digest": "0"}]


def test_group_dat_scans_keeps_participants_together_and_rereads_a_changed_index():
    reader = build_step_inputs(datscan={"batches": 3}).checkpoint_reader
    write_scan_index()
    assert reader.group_dat_scans() == {0: []}
    write_scan_index(*[(str(index % 10), "dat") for index in range(20)])
    batches = reader.group_dat_scans()
    assert list(batches) == [0, 1, 2]
    assert sum(len({scan["participant"] for scan in scans}) for scans in batches.values()) == 10


def test_list_missing_images_returns_deleted_files():
    assert list_missing_images(Path("convert_images/scans"), Path("bids")) == []
    write_scan_index(("1", "t1"), ("2", "t1"))
    write_file("bids/sub-1/0.nii.gz")
    assert list_missing_images(Path("convert_images/scans"), Path("bids")) == ["sub-2/1.nii.gz"]
