"""Variants of reconstructed NM series, each compared with the volume that was written."""

import copy
from itertools import product

import nibabel as nib
import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nibabel.affines import apply_affine, from_matvec
from pydicom import Dataset
from scipy.spatial.transform import Rotation

from nigra.exceptions import InputError
from nigra.imaging.conversion.dicom.nm_reader import read_volume
from nigra.simulate.scans.dicom import (
    build_nm_dataset,
    save_dicom,
)
from tests.unit.imaging.nm_datasets import AFFINE, COUNTS, create_dat_dataset


def create_item(**attributes):
    item = Dataset()
    item.update(attributes)
    return item


def split_frames(dataset, position_scope="detector"):
    """Return one dataset per frame. `position_scope` is where each states its own position."""
    detector = dataset.DetectorInformationSequence[0]
    normal = np.cross(*np.reshape(detector.ImageOrientationPatient, (2, 3)))
    slices = []
    for index, frame in enumerate(dataset.pixel_array):
        item = copy.deepcopy(dataset)
        item.NumberOfFrames, item.SliceVector, item.InstanceNumber = 1, 1, index + 1
        item.SOPInstanceUID, item.PixelData = f"1.2.{index}", frame.tobytes()
        position = detector.ImagePositionPatient + index * dataset.SpacingBetweenSlices * normal
        if position_scope:
            scope = item if position_scope == "top" else item.DetectorInformationSequence[0]
            scope.ImagePositionPatient = position.tolist()
            # Positions take precedence over these.
            item.InstanceNumber, item.SpacingBetweenSlices = 99 - index, 1
        slices.append(item)
    return slices


def assert_volume_equals(image, expected=COUNTS):
    image = nib.as_closest_canonical(image)
    np.testing.assert_allclose(image.get_fdata(), expected, rtol=1e-5)
    np.testing.assert_allclose(image.affine, AFFINE, atol=1e-3)


def create_descending_scan(**attributes):
    dataset = create_dat_dataset(counts=COUNTS[..., ::-1], SpacingBetweenSlices=-4, **attributes)
    dataset.DetectorInformationSequence[0].ImagePositionPatient[2] = 11 + 4 * 10
    return dataset


@pytest.mark.slow
@given(st.booleans(), st.sampled_from(["detector", "top", ""]), st.permutations(range(11)))
def test_read_volume_sorts_single_frame_files(is_descending, position_scope, order):
    slices = split_frames(
        create_descending_scan() if is_descending else create_dat_dataset(), position_scope
    )
    assert_volume_equals(read_volume([slices[index] for index in order], None))


@pytest.mark.parametrize("position_scope", ["detector", ""])
def test_read_volume_rejects_a_missing_slice(position_scope):
    slices = split_frames(create_dat_dataset(), position_scope)
    with pytest.raises(InputError, match="10 files, but NumberOfSlices is 11"):
        read_volume(slices[:-1], None)
    slices = split_frames(create_dat_dataset(NumberOfSlices=1), position_scope)
    with pytest.raises(InputError, match=r"missing or repeated|has gaps"):
        read_volume(slices[:4] + slices[5:], None)


@pytest.mark.parametrize(
    ("attributes", "is_split", "override"),
    [
        ({"Modality": "OT"}, False, {}),
        ({"Modality": "OT"}, True, {}),
        ({"ImageType": ["DERIVED", "SECONDARY"]}, False, {}),
        (
            {
                "Modality": "OT",
                "ImageType": "DERIVED",
                "SOPClassUID": "1.2.840.10008.5.1.4.1.1.7.3",
            },
            False,
            {"Reconstructed DaTSCAN": "dat"},
        ),
    ],
)
def test_convert_download_keeps_the_orientation_of_workstation_exports(
    tmp_path, convert, attributes, is_split, override
):
    dataset = create_descending_scan(**attributes)
    for index, item in enumerate(split_frames(dataset) if is_split else [dataset]):
        save_dicom(item, tmp_path / f"in/{index}.dcm")
    file_name = convert(tmp_path / "in", override=override)["file"].item()
    assert_volume_equals(nib.load(tmp_path / "results/bids" / file_name))


def create_mapping(first=0, last=65535, **values):
    values |= {"FirstValueMapped": first, "LastValueMapped": last}
    return create_item(**{f"RealWorldValue{name}": value for name, value in values.items()})


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"RescaleSlope": 0.5}, 0.5 * COUNTS),
        ({"RescaleSlope": 2, "RescaleIntercept": -3}, 2.0 * COUNTS - 3),
        (
            {
                "RescaleSlope": 9,
                "RealWorldValueMappingSequence": [create_mapping(Slope=0.25, Intercept=-7.0)],
            },
            0.25 * COUNTS - 7,
        ),
        (
            {
                "RealWorldValueMappingSequence": [
                    create_mapping(last=499, LUTData=(np.arange(500.0) ** 2).tolist()),
                    create_mapping(first=500, Slope=3.0),
                ]
            },
            np.where(COUNTS < 500, COUNTS**2.0, 3.0 * COUNTS),
        ),
        (
            {
                "PerFrameFunctionalGroupsSequence": [
                    create_item(PixelValueTransformationSequence=[create_item(RescaleSlope=slope)])
                    for slope in range(1, 12)
                ]
            },
            COUNTS * np.arange(1, 12),
        ),
    ],
)
def test_read_volume_applies_value_mappings(attributes, expected):
    assert_volume_equals(read_volume([create_dat_dataset(**attributes)], None), expected)


def test_read_volume_applies_the_slope_of_each_file():
    slices = split_frames(create_descending_scan())
    for index, item in enumerate(slices):
        item.RescaleSlope = 11 - index
    assert_volume_equals(read_volume(slices, None), COUNTS * np.arange(1, 12))


@pytest.mark.parametrize("syntax_name", ["JPEGLosslessProcess14_1", "JPEGLSLossless"])
def test_read_volume_decodes_lossless_jpeg(tmp_path, syntax_name):
    gdcm = pytest.importorskip("gdcm")
    save_dicom(create_dat_dataset(), path := tmp_path / "scan.dcm")
    reader, transcoder = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax()
    reader.SetFileName(str(path))
    assert reader.Read()
    syntax = gdcm.TransferSyntax(getattr(gdcm.TransferSyntax, syntax_name))
    transcoder.SetTransferSyntax(syntax)
    transcoder.SetInput(reader.GetImage())
    assert transcoder.Change()
    writer = gdcm.ImageWriter()
    writer.SetFileName(str(path))
    writer.SetFile(reader.GetFile())
    writer.SetImage(transcoder.GetOutput())
    assert writer.Write()
    dataset = pydicom.dcmread(path)
    assert dataset.file_meta.TransferSyntaxUID.is_compressed
    np.testing.assert_array_equal(read_volume([dataset], None).get_fdata(), COUNTS)


@pytest.mark.parametrize(("column", "spacing"), list(product([1, -1], [1, -1])))
def test_read_volume_positions_voxels_as_dicom_specifies(column, spacing):
    """Frames advance along row x column, times the signed spacing."""
    dataset = create_dat_dataset()
    detector = dataset.DetectorInformationSequence[0]
    detector.ImageOrientationPatient = [1, 0, 0, 0, column, 0]
    detector.ImagePositionPatient = [10, 20, 30]
    dataset.PixelSpacing, dataset.SpacingBetweenSlices = [3, 2], 4 * spacing
    image = read_volume([dataset], None)
    assert image.get_fdata()[1, 2, 3] == dataset.pixel_array[3, 2, 1]
    expected = [-12, -20 - 6 * column, 30 + 12 * column * spacing]
    assert apply_affine(image.affine, [1, 2, 3]).tolist() == expected


@given(st.permutations(range(3)), st.tuples(*[st.sampled_from([1, -1])] * 3), st.integers(0, 99))
def test_read_volume_is_invariant_to_storage_geometry(axes, signs, seed):
    rng = np.random.default_rng(seed)
    tilt = from_matvec(Rotation.from_rotvec(rng.normal(0, 0.1, 3)).as_matrix())
    reoriented = nib.Nifti1Image(COUNTS, tilt @ AFFINE).as_reoriented(
        np.column_stack([axes, signs])
    )
    dataset = build_nm_dataset(np.asarray(reoriented.dataobj), reoriented.affine, "1", "2011-01-01")
    order = rng.permutation(dataset.NumberOfFrames)
    dataset.PixelData, dataset.SliceVector = (
        dataset.pixel_array[order].tobytes(),
        (order + 1).tolist(),
    )
    if seed % 2:
        dataset.update(dataset.DetectorInformationSequence.pop())
    image = nib.as_closest_canonical(read_volume([dataset], None))
    np.testing.assert_array_equal(image.get_fdata(), COUNTS)
    np.testing.assert_allclose(image.affine, tilt @ AFFINE, atol=1e-3)
