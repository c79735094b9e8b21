import pytest

from nigra.datscan.regression.feature_spaces import merge_records


@pytest.mark.parametrize(("active_count", "error"), [(0, 9), (2, 11), (2, 9)])
def test_merge_records_requires_active_latents_that_beat_the_mean_scan(active_count, error):
    first = {"active": 2, "reconstruction_error": 9, "mean_scan_error": 10}
    second = first | {"active": active_count, "reconstruction_error": error}
    assert merge_records({"3": first}, {"3": second})["3"]["learned"] == (first == second)
