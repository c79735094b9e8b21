"""The documented writers keep their parameter names, and pass each argument on correctly."""

import inspect
from unittest.mock import create_autospec

import pytest

from nigra.simulate import download, images, lipids, pdbp

RENAMED_PARAMETERS = {
    "folder": "output_directory",
    "people": "participant_count",
    "other_tests": "other_test_count",
    "dat_people": "dat_participant_count",
    "t1_people": "t1_participant_count",
    "share": "explained_variance_fraction",
    "patients": "patient_count",
}


@pytest.mark.parametrize(
    ("module", "released_name", "name", "parameters"),
    [
        (
            download,
            "write_download",
            "write_ppmi_download",
            "folder people layout seed separation other_tests",
        ),
        (pdbp, "write_pdbp", "write_pdbp_download", "folder people layout seed separation"),
        (
            images,
            "write_images",
            "write_ida_download",
            "folder people seed separation dat_people t1_people",
        ),
        (lipids, "write_lipids", "write_lipid_export", "folder seed share patients"),
    ],
)
def test_released_writer_forwards_keywords(monkeypatch, module, released_name, name, parameters):
    released_writer, writer = getattr(module, released_name), getattr(module, name)
    assert list(inspect.signature(released_writer).parameters) == parameters.split()
    assert released_writer.__defaults__ == writer.__defaults__
    monkeypatch.setattr(module, name, mock := create_autospec(writer))
    arguments = {parameter: object() for parameter in parameters.split()}
    released_writer(**arguments)
    mock.assert_called_once_with(
        **{RENAMED_PARAMETERS.get(key, key): value for key, value in arguments.items()}
    )
