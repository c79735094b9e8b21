from functools import partial

import pytest

from tests.unit.cohorts.helpers import import_ppmi_files


@pytest.fixture
def load(tmp_path):
    """`import_ppmi_files`, in the test's temporary directory."""
    return partial(import_ppmi_files, tmp_path)
