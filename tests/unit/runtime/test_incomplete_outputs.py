from base64 import urlsafe_b64encode

from nigra.runtime.incomplete_outputs import list_incomplete_outputs


def test_list_incomplete_outputs_decodes_markers_split_into_directories(tmp_path):
    expected = ["results/a.json", "results/fusion/biotypes.parquet"]
    short_name, long_name = (urlsafe_b64encode(path.encode()).decode() for path in expected)
    (tmp_path / short_name).touch()
    (directory := tmp_path / f"@{long_name[:10]}").mkdir()
    (directory / long_name[10:]).touch()
    assert list_incomplete_outputs(tmp_path) == set(expected)
