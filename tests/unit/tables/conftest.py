import pytest

from nigra.tables.reader import read_table
from nigra.tables.settings import DEFAULT_SETTINGS


@pytest.fixture
def read_content(tmp_path):
    """A function that writes text or bytes to a file, and reads that file as a table."""

    def read_content(content, settings=DEFAULT_SETTINGS, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / name, settings=settings)

    return read_content
