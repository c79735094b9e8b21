import pytest

from nigra.planning import checkpoints


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Run each test in a directory with the tables a.csv and b.csv, and three empty directories."""
    monkeypatch.chdir(tmp_path)
    for name in ["a.csv", "b.csv"]:
        (tmp_path / name).write_text(name)
    for name in ["ppmi", "pdbp", "images"]:
        (tmp_path / name).mkdir()
    # These are keyed by relative paths, which every test reuses.
    for function in vars(checkpoints).values():
        if hasattr(function, "cache_clear"):
            function.cache_clear()
