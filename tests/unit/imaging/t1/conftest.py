import pytest

from nigra.imaging.t1 import ants_process


@pytest.fixture(scope="session")
def ants_installed():
    """Do what morphometry_atlases does for morphometry.labelled_heads."""
    ants_process.ensure_environment()
