import sys
from functools import cache

import numpy as np
import pytest

from nigra.exceptions import InputError
from nigra.imaging.t1 import ants_environment, ants_process

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("ants_installed")]

VALUES = np.random.default_rng(0).random((4, 5, 6), np.float32)


def clone_image(image):
    return ants_process.call_ants("image_clone", (0, 0, 0), (1, 1, 1), 0, image=image)


def test_call_ants_round_trips_an_image_and_sets_its_geometry():
    np.testing.assert_array_equal(clone_image(VALUES), VALUES)
    point = ants_process.call_ants(
        "transform_index_to_physical_point", (5, 6, 7), (1, 2, 3), 0, image=VALUES, index=(2, 2, 2)
    )
    assert list(point) == [7, 10, 13]


def test_call_ants_recovers_from_an_error_and_from_a_killed_worker():
    with pytest.raises(RuntimeError, match="Traceback"):
        clone_image("no image")
    ants_process._get_worker().kill()
    with pytest.raises(ChildProcessError, match="status -9"):
        clone_image(VALUES)
    np.testing.assert_array_equal(clone_image(VALUES), VALUES)


@pytest.fixture
def offline_cache(tmp_path, monkeypatch):
    """An empty uv cache without network, and no running worker."""
    monkeypatch.setattr(ants_process, "_get_worker", cache(ants_process._get_worker.__wrapped__))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("UV_OFFLINE", "1")
    return tmp_path


def list_files(directory):
    return {path: path.lstat().st_mtime_ns for path in directory.rglob("*") if not path.is_dir()}


def test_call_ants_fails_without_modifying_an_incompatible_environment(offline_cache):
    root = ants_environment.get_environment_root()
    # The system Python that an environment links to is absent, or is another version.
    for name, target in [("1", offline_cache / "absent"), ("2", sys.executable)]:
        (root / name / "bin").mkdir(parents=True)
        (root / name / "bin/python").symlink_to(target)
        (root / name / "pyvenv.cfg").write_text("home = /usr/bin\n")
    expected = list_files(offline_cache)
    with pytest.raises(InputError, match=r"No environment in .*nigra\.imaging\.t1\.ants_process"):
        clone_image(VALUES)
    assert list_files(offline_cache) == expected
    with pytest.raises(InputError, match="Run once with network"):
        ants_process.ensure_environment()
    assert list_files(root) == expected


def test_ensure_environment_reuses_an_environment_without_writing(request, monkeypatch):
    interpreter = ants_process._get_worker().args[0]
    cache_directory = request.getfixturevalue("offline_cache")
    monkeypatch.setenv("UV_NO_CACHE", "1")
    (root := ants_environment.get_environment_root()).mkdir(parents=True)
    (root / "1").symlink_to(interpreter.parents[1])
    # A newer environment, from a node with another Python.
    (root / "2").mkdir()
    expected = list_files(cache_directory)
    ants_process.ensure_environment()
    np.testing.assert_array_equal(clone_image(VALUES), VALUES)
    assert list_files(cache_directory) == expected


def test_ensure_environment_names_the_variable_for_an_unwritable_cache(offline_cache):
    (offline_cache / "nigra-ants").touch()
    with pytest.raises(InputError, match="Set UV_CACHE_DIR to a writable directory"):
        ants_process.ensure_environment()
