import os
from pathlib import Path

import pytest
from hypothesis import settings

# Workers share the cores, so limit the threads of numerical libraries.
for name in ["OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"]:
    os.environ.setdefault(name, "1")
# For the same reason, idle threads sleep instead of spinning.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
# Without cached bytecode, each of several hundred jobs would compile the library.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each module on one xdist worker, so that its fixtures are built once."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))


@pytest.fixture(scope="session")
def open_data():
    directory = os.environ.get("NIGRA_TEST_DATA")
    if not directory:
        pytest.skip("NIGRA_TEST_DATA does not name the directory of real open data")
    return Path(directory).resolve()
