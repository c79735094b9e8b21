import nibabel as nib
import numpy as np
import pytest
from nilearn.datasets import load_mni152_gm_template, load_mni152_wm_template
from scipy import ndimage

from nigra.imaging.dat.alignment import build_flip_matrix
from nigra.imaging.dat.pipeline import preprocess_batch
from nigra.imaging.dat.preprocessing import QCFailure, preprocess_scan
from nigra.imaging.dat.regions import AFFINE, SHAPE, STRIATAL_REGIONS, get_region_masks
from nigra.simulate.scans.dat import draw_dat_scan
from tests.unit.imaging.phantoms import create_phantom, resample_image

pytestmark = pytest.mark.slow


def simulate_image(seed=0, **ratios):
    counts = draw_dat_scan(
        dict.fromkeys(STRIATAL_REGIONS, 1.5) | ratios, AFFINE, SHAPE, np.random.default_rng(seed)
    )
    return nib.Nifti1Image(counts.astype(np.float32), AFFINE)


@pytest.mark.parametrize(
    ("head", "style", "binding", "pitch", "seed"),
    [
        ("colin", "scan", 14, -30, 2000),
        ("colin", "scan", 1.5, 30, 2001),
        ("colin", "template", 8, 0, 2002),
        ("freesurfer", "scan", 8, 30, 2003),
        ("freesurfer", "scan", 0.5, -15, 2004),
        ("freesurfer", "template", 4, 0, 2005),
    ],
)
def test_preprocess_scan_passes_real_heads_upright_and_fails_them_flipped(
    open_data, head, style, binding, pitch, seed
):
    phantom = create_phantom(open_data, head, seed, binding, pitch, style)
    result = preprocess_scan(phantom.image, [])
    assert not result.problem
    assert phantom.compute_displacement(result.matrix) < 4
    flip, expected_failure = [
        ("up_down", QCFailure.UPSIDE_DOWN),
        ("front_back", QCFailure.BACK_TO_FRONT),
    ][seed % 2]
    assert preprocess_scan(phantom.image, [flip]).failure == expected_failure


def test_preprocess_scan_excludes_a_perfusion_scan_of_a_real_head(open_data):
    phantom = create_phantom(open_data, "freesurfer", 2006, 0, 15, "perfusion")
    assert preprocess_scan(phantom.image, []).failure == QCFailure.PERFUSION


@pytest.mark.parametrize(
    ("white_matter_uptake", "binding", "expected_failure"),
    [(0.4, 0, QCFailure.PERFUSION), (0.9, 0.4, None), (0.6, 2, None)],
)
def test_preprocess_scan_distinguishes_perfusion_from_severe_loss(
    white_matter_uptake, binding, expected_failure
):
    gray, white = (
        resample_image(load(), affine=AFFINE, shape=SHAPE)
        for load in (load_mni152_gm_template, load_mni152_wm_template)
    )
    caudate = get_region_masks()["caudate_left"] | get_region_masks()["caudate_right"]
    uptake = gray + white_matter_uptake * white + binding * caudate
    image = nib.Nifti1Image(ndimage.gaussian_filter(uptake, 2.2), AFFINE)
    assert preprocess_scan(image, []).failure == expected_failure


@pytest.mark.parametrize(
    ("flips", "expected_failure"),
    [
        (["up_down"], QCFailure.UPSIDE_DOWN),
        (["front_back"], QCFailure.BACK_TO_FRONT),
        (["front_back", "up_down"], QCFailure.UPSIDE_DOWN_AND_BACK_TO_FRONT),
    ],
)
def test_preprocess_scan_detects_a_flip_and_flips_reverses_it(flips, expected_failure):
    image = simulate_image()
    flipped = nib.Nifti1Image(image.dataobj, build_flip_matrix(flips) @ image.affine)
    result = preprocess_scan(flipped, [])
    assert result.failure == expected_failure
    assert result.problem.endswith(expected_failure.replace("_", " "))
    np.testing.assert_array_equal(
        preprocess_scan(flipped, flips).volume, preprocess_scan(image, []).volume
    )


def test_preprocess_scan_is_invariant_to_gain_and_offset_and_keeps_laterality():
    image = simulate_image(posterior_putamen_left=0.3)
    first, second = (
        preprocess_scan(nib.Nifti1Image(gain * image.get_fdata() + offset, AFFINE), [])
        for gain, offset in [(1, 1), (7, 50)]
    )
    assert abs(first.volume - second.volume).mean() < 0.01
    assert first.volume[
        get_region_masks()["occipital"] | get_region_masks()["cerebellum"]
    ].mean() == pytest.approx(1, abs=0.01)
    assert (
        first.measures["posterior_putamen_left"] < first.measures["posterior_putamen_right"] - 0.5
    )


def test_preprocess_scan_excludes_invalid_and_incomplete_images():
    noise = np.random.default_rng(0).random(SHAPE)
    for image in [
        nib.Nifti1Image(np.zeros(SHAPE), AFFINE),
        nib.Nifti1Image(noise, AFFINE),
        nib.Nifti1Image(simulate_image().dataobj, np.diag([1, 1, 1, 1])),
        nib.Nifti1Image(simulate_image().dataobj, AFFINE[[1, 0, 2, 3]]),
        nib.Nifti1Image(simulate_image().dataobj, AFFINE[[0, 2, 1, 3]]),
        simulate_image().slicer[:, :, 38:],
        simulate_image(**dict.fromkeys(STRIATAL_REGIONS, -0.1)),
    ]:
        assert preprocess_scan(image, []).problem


def test_preprocess_batch_writes_a_volume_and_a_qc_image_for_every_scan(tmp_path):
    images = {"valid": simulate_image(), "blank": nib.Nifti1Image(np.zeros(SHAPE), AFFINE)}
    for name, image in images.items():
        nib.save(image, tmp_path / f"{name}.nii.gz")
    table = preprocess_batch(
        [{"participant": name, "file": f"{name}.nii.gz"} for name in images],
        tmp_path,
        flips=[],
        volumes_path=tmp_path / "volumes.npy",
        qc_directory=tmp_path / "qc",
    )
    assert table["problem_code"].tolist() == ["", "invalid_image"]
    assert table["problem"].astype(bool).tolist() == [False, True]
    assert table["picture"].tolist() == [str(tmp_path / f"qc/{name}.png") for name in images]
    assert len(list(tmp_path.glob("qc/*.png"))) == 2
    volumes = np.load(tmp_path / "volumes.npy")[table["row"]]
    assert volumes.shape == (2, *SHAPE)
    assert volumes.any(axis=(1, 2, 3)).tolist() == [True, False]
