import pytest

from nigra.planning.job_resources import JobResources
from tests.unit.planning.fakes import build_step_inputs, write_file, write_scan_index


def build_resources(**overrides):
    step_inputs = build_step_inputs(**overrides)
    digests = step_inputs.recorder.input_digests
    return JobResources(step_inputs.plan, digests, step_inputs.checkpoint_reader)


def test_scale_by_size_counts_existing_inputs_and_unpacked_user_files():
    resources = build_resources(fusion={"views": {"a": write_file("a.xlsx", "x" * 100_000)}})
    inputs = [write_file("input.npy", "x" * 500_000), "missing.npy"]
    assert resources.scale_by_size(1000, 100)({}, inputs, 1) == 1050
    assert resources.scale_by_size(1000, 100, "fusion_prepare")({}, inputs, 3) == 3 * 1150


def test_scale_by_scans_counts_the_scans_of_the_job():
    write_scan_index(("1", "t1"), ("1", "t1"), ("2", "t1"), ("1", "dat"))
    resources = build_resources(datscan={"batches": 1})
    assert resources.scale_by_t1_scans(10, 5)({"subject": "sub-1"}, [], 2) == 40
    assert resources.scale_by_dat_scans(10, 5)({"batch": "0"}, [], 1) == 15
    assert resources.scale_by_dat_scans(10, 5)({}, [], 1) == 15


@pytest.mark.parametrize(("scan_count", "expected"), [(10, 35), (400, 720)])
def test_estimate_training_minutes_is_at_most_half_a_day(scan_count, expected):
    write_scan_index(*[("1", "dat")] * scan_count)
    resources = build_resources(datscan={"model": "paper", "epochs": None})
    assert resources.estimate_training_minutes({}, [], 1) == expected


def test_scale_by_fused_pairs_counts_entries_of_all_views():
    write_file("fusion_prepare/summary", {"people": 2000, "views": [{}, {}]})
    assert build_resources().scale_by_fused_pairs(100, 10)({}, [], 2) == 2 * (100 + 80)
