"""Registration and measurement of a real head, Colin27, in coarse voxels."""

import tempfile
from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest

from nigra.imaging.t1 import qc
from nigra.imaging.t1.atlases.files import AtlasFiles
from nigra.imaging.t1.atlases.parcellations import build_atlas_arrays
from nigra.imaging.t1.atlases.template_builder import build_template
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.measurements import compute_atrophy_score
from nigra.imaging.t1.nuclei.volumes import compute_nucleus_volumes
from nigra.imaging.t1.registration.initial_alignment import UnusableScanError, align_head
from nigra.imaging.t1.registration.subject_template import register_passing_scans, register_scans
from nigra.imaging.t1.segmentation.label_fusion import LabeledHead
from tests.unit.imaging.t1.heads import ATROPHY_CENTER_MM, simulate_rescan

pytestmark = pytest.mark.slow

GRID = Grid(4.0)


@pytest.fixture(scope="module")
def colin(open_data):
    return nib.load(open_data / "imaging/colin27_T1w.nii.gz")


@pytest.fixture(scope="module")
def files(open_data):
    return AtlasFiles.from_directory(open_data / "imaging")


@pytest.fixture(scope="module")
def template(files):
    return build_template(files, GRID)[0]


def align_image(image, template):
    return align_head(np.asarray(image.dataobj, np.float32), image.affine, template)


def register_heads(heads, template, labeled_heads=()):
    return list(register_scans([replace(head) for head in heads], template, labeled_heads))


@pytest.fixture(scope="module")
def head(colin, template):
    return align_image(simulate_rescan(colin, 0, voxel_mm=2), template)


@pytest.fixture(scope="module")
def single_scan(head, template):
    return register_heads([head], template)[0]


def segment_labels(scan):
    return qc.segment_and_measure(scan, GRID)[0]


def test_register_scans_passes_qc_for_a_real_head(single_scan):
    assert not qc.get_failure_reason(qc.segment_and_measure(single_scan, GRID)[2])


def test_register_scans_agrees_for_one_scan_and_its_duplicate(head, template, single_scan):
    expected = np.bincount(segment_labels(single_scan).ravel())
    for scan in register_heads([head, head], template):
        np.testing.assert_allclose(
            np.bincount(segment_labels(scan).ravel())[2:4], expected[2:4], rtol=0.02
        )


def test_register_scans_gives_a_negative_log_jacobian_for_atrophy(
    colin, head, template, files, single_scan
):
    atrophied_head = align_image(simulate_rescan(colin, 1, shrinkage=0.4, voxel_mm=2), template)
    atlases = build_atlas_arrays(files, GRID, "deterministic")
    atlases["pd_ica"] = {"points": ATROPHY_CENTER_MM + 8 * np.eye(3), "weights": np.ones(3)}
    centers = np.array([ATROPHY_CENTER_MM, ATROPHY_CENTER_MM * [-1, 1, 1]])
    # As a later scan of the same participant, and as a scan of another.
    for before, after in [
        register_heads([head, atrophied_head], template),
        [single_scan, *register_heads([atrophied_head], template)],
    ]:
        ipsilateral, contralateral = GRID.coarse.interpolate_at(
            after.log_jacobian - before.log_jacobian, centers
        )
        assert -0.5 < ipsilateral < -0.12 < contralateral < 0.12
        assert (
            compute_atrophy_score(after, atlases, GRID)
            < compute_atrophy_score(before, atlases, GRID) - 0.1
        )
        for method in ("refined", "whole_brain"):
            first, second = (
                compute_nucleus_volumes(scan, atlases["pauli"], template, method).iloc[0, 1:]
                for scan in (before, after)
            )
            ratios = second / first
            assert 0.8 < ratios["volume_mm3"] < 0.96
            assert ratios["right_mm3"] < ratios["left_mm3"] - 0.1


@pytest.mark.usefixtures("ants_installed")
def test_register_scans_follows_the_labeled_heads(
    head, template, single_scan, tmp_path, monkeypatch
):
    """These labeled heads have the brainstem's label in the right half of the cerebellum."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    labels, is_right = segment_labels(single_scan), GRID.compute_coordinates()[..., 0] > 0
    expected = np.where(is_right & (labels == 6), 5, labels)
    upright = replace(head, volume=single_scan.image, affine=single_scan.pose @ GRID.affine)
    (scan,) = register_heads([head], template, [LabeledHead(upright, expected)] * 2)
    assert (segment_labels(scan) == expected)[(labels == 6) & scan.mask].mean() > 0.8
    assert not list(tmp_path.iterdir()), "ANTs left temporary files"


def test_align_head_rejects_noise_and_blank_images(template):
    noise = np.random.default_rng(0).random((60, 70, 60))
    for values in [noise, 0 * noise]:
        with pytest.raises(UnusableScanError):
            align_image(nib.Nifti1Image(values, np.diag([3, 3, 3, 1])), template)


@pytest.mark.parametrize("is_padded", [False, True])
def test_register_passing_scans_excludes_a_truncated_scan_from_the_template(
    colin, head, template, single_scan, is_padded
):
    """The complete head is registered again alone, so this also tests determinism."""
    truncated = colin.slicer[::2, ::2, :125:2]
    truncated = nib.Nifti1Image(
        np.pad(truncated.get_fdata(), 20 if is_padded else 0), truncated.affine
    )
    heads = {"truncated": align_image(truncated, template)} | (
        {} if is_padded else {"complete": head}
    )
    scans = register_passing_scans(heads, template, [])
    assert "cut_cm2" in qc.get_failure_reason(qc.segment_and_measure(scans["truncated"], GRID)[2])
    if not is_padded:
        np.testing.assert_array_equal(scans["complete"].log_jacobian, single_scan.log_jacobian)
