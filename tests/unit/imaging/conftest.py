import tarfile

import pytest

from nigra.imaging.conversion.pipeline import convert_download


@pytest.fixture
def run_conversion(tmp_path):
    """A function that converts a download into tmp_path/results/bids, and returns the result."""

    def convert_directory(root, assumed_axes=None, code_version="1", **settings):
        defaults = {"override": {}, "participant_from": "header", "assumed_axes": assumed_axes}
        return convert_download(
            root,
            tmp_path / "results/bids",
            tmp_path / "results/work",
            settings=defaults | settings,
            code_version=code_version,
        )

    return convert_directory


@pytest.fixture
def convert(run_conversion):
    """As `run_conversion`, but the function returns only the series table."""
    return lambda *args, **options: run_conversion(*args, **options).series.reset_index(drop=True)


@pytest.fixture(scope="session")
def vendors(open_data, tmp_path_factory):
    directory = tmp_path_factory.mktemp("vendors")
    for name in ["ge_mprage", "philips_t1ffe", "siemens_gre"]:
        with tarfile.open(open_data / f"imaging/dicom_{name}.tar.bz2") as archive:
            archive.extractall(directory / name, filter="data")
    return directory
