import pytest

from nigra.core.files import hash_file, write_atomically


@pytest.mark.parametrize("is_concurrent", [False, True])
def test_write_atomically_replaces_file_only_on_success(tmp_path, is_concurrent):
    path = tmp_path / "new" / "volume.nii.gz"
    with write_atomically(path, is_concurrent=is_concurrent) as temporary_path:
        assert temporary_path.name.endswith(".nii.gz")
        temporary_path.write_text("first")
        assert not path.exists()
    with pytest.raises(ZeroDivisionError), write_atomically(path) as temporary_path:
        temporary_path.write_text("second")
        raise ZeroDivisionError
    assert {file.name: file.read_text() for file in path.parent.iterdir()} == {path.name: "first"}


def test_write_atomically_gives_concurrent_writers_separate_files(tmp_path):
    with (
        write_atomically(tmp_path / "a", is_concurrent=True) as outer_path,
        write_atomically(tmp_path / "a", is_concurrent=True) as inner_path,
    ):
        outer_path.write_text("outer")
        inner_path.write_text("inner")
    assert (tmp_path / "a").read_text() == "outer"


def test_hash_file_matches_sha256_test_vector(tmp_path):
    (tmp_path / "a").write_text("abc")
    assert hash_file(tmp_path / "a").startswith("ba7816bf8f01cfea414140de5dae2223")
