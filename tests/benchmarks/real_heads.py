"""The real heads and atlases that the T1 benchmarks share. These need NIGRA_TEST_DATA."""

import tarfile

import nibabel as nib
import numpy as np

from nigra.imaging.conversion.pipeline import convert_download
from nigra.imaging.t1.atlases.pipeline import prepare_atlases
from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.measurements import load_atlases
from tests.benchmarks.imaging import get_data_directory


def read_head(name, output_directory):
    """Return the head "freesurfer" or "colin", or "studyforrest" converted from its DICOM files."""
    data = get_data_directory()
    if name != "studyforrest":
        paths = {"colin": "imaging/colin27", "freesurfer": "freesurfer/sub-01"}
        return nib.load(data / f"{paths[name]}_T1w.nii.gz")
    with tarfile.open(data / "imaging/dicom_studyforrest_T1w.tar.bz2") as archive:
        archive.extractall(output_directory / "dicom", filter="data")
    directories = (output_directory / part for part in ("dicom", "bids", "work"))
    settings = {"override": {}, "participant_from": "header", "assumed_axes": None}
    convert_download(*directories, settings=settings, code_version="")
    return nib.load(next((output_directory / "bids").rglob("*_T1w.nii.gz")))


def prepare_template(grid, output_directory):
    """Return the template and the atlases on `grid`, as the workflow's rules load them."""
    prepared = prepare_atlases(
        get_data_directory() / "imaging",
        output_directory,
        voxel_mm=grid.voxel_mm,
        nucleus_atlas_type="deterministic",
    )
    np.savez(output_directory / "template.npz", **prepared.template_arrays)
    np.savez(output_directory / "regions.npz", **prepared.region_arrays)
    return (
        ReferenceTemplate.load(output_directory / "template.npz"),
        load_atlases(output_directory / "regions.npz"),
    )
