"""Image quality, on a slab of nilearn's 1 mm template with planted artifacts."""

from dataclasses import replace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.datasets import MNI152_FILE_PATH

from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.atlases.template_builder import load_bundled_template
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.quality.limits import get_quality_failure
from nigra.imaging.t1.quality.measures import measure_image_quality
from nigra.imaging.t1.quality.outliers import flag_outliers
from nigra.imaging.t1.registration.pipeline import _group_heads
from tests.unit.imaging.t1 import artifacts

GOOD_QUALITY = {"resolution_mm": 1.2, "sharpness": 1.0, "noise": 0.08, "ringing": 0.12}


@pytest.fixture(scope="module")
def measure_head():
    grid = Grid(2.0)
    image, white = (load_bundled_template(name, grid) for name in ("template", "wm_template"))
    priors = np.broadcast_to(white[..., None], (*grid.shape, 6))
    template = ReferenceTemplate(grid, image, np.float32(image > 0.1), priors)
    return lambda head: measure_image_quality(head.volume, head.affine, np.eye(4), template)


@pytest.fixture(scope="module")
def head():
    image = nib.load(MNI152_FILE_PATH).slicer[20:110, 70:190, 50:160]
    volume = image.get_fdata(dtype=np.float32)
    volume /= np.quantile(volume[volume > 0], 0.85)
    return artifacts.add_noise(artifacts.Head(volume, image.affine), 0.01, np.random.default_rng(0))


@pytest.fixture(scope="module")
def original_quality(head, measure_head):
    return measure_head(head)


@pytest.mark.slow
def test_measure_image_quality_ignores_units_bias_background_and_axis_order(
    head, measure_head, original_quality
):
    bias = np.linspace(0.85, 1.15, head.volume.shape[2])
    volume = (180 * head.volume * bias * (head.volume > 0.1)).round().astype(np.uint8)
    changed = artifacts.Head(volume.transpose(2, 0, 1), head.affine[:, [2, 0, 1, 3]])
    assert get_quality_failure(original_quality, 1) == ""
    assert measure_head(changed) == pytest.approx(original_quality, rel=0.1)


@pytest.mark.parametrize(
    ("add_artifact", "expected_reason"),
    [
        (lambda head, _: artifacts.add_blur(head, 0.72), "blur"),
        (lambda head, rng: artifacts.add_noise(head, 0.07, rng), "noise"),
        (lambda head, rng: artifacts.add_ghosts(head, 0.4, 1, rng), "motion"),
    ],
)
def test_get_quality_failure_names_a_planted_artifact(
    head, measure_head, add_artifact, expected_reason
):
    quality = measure_head(add_artifact(head, np.random.default_rng(1)))
    assert get_quality_failure(quality, 1).startswith(expected_reason)
    assert get_quality_failure(quality, 3) == ""


@pytest.mark.parametrize(("axis", "order"), [(1, None), (1, 0), (2, 1), (0, 3)])
def test_measure_image_quality_recovers_slice_thickness_after_upsampling(
    head, measure_head, axis, order
):
    quality = measure_head(artifacts.thicken_slices(head, 3, axis, order))
    assert quality["resolution_mm"] == pytest.approx(3, abs=0.2)
    assert get_quality_failure(quality, 1).startswith("low resolution")
    assert quality["native_voxel_mm"] == (3 if order is None else 1)


def test_measure_image_quality_gives_noise_in_proportion_to_its_standard_deviation(
    head, measure_head
):
    low, high = (
        measure_head(artifacts.add_noise(head, noise_sd, np.random.default_rng(2)))["noise"]
        for noise_sd in (0.04, 0.08)
    )
    assert high / low == pytest.approx(2, rel=0.15)


def test_measure_image_quality_fails_a_constant_image(head, measure_head):
    assert get_quality_failure(measure_head(replace(head, volume=0 * head.volume + 1)), 1)


def test_group_heads_separates_each_scan_of_low_quality():
    blurred = GOOD_QUALITY | {"sharpness": 0.4}
    quality = {"a": GOOD_QUALITY, "b": blurred, "c": GOOD_QUALITY, "d": blurred}
    groups = _group_heads(dict.fromkeys(quality), quality, 1)
    assert [list(group) for group in groups] == [["a", "c"], ["b"], ["d"]]


def draw_scans(scan_count, scanner, seed, native_voxel_mm=1.0, **measures):
    means = pd.Series(GOOD_QUALITY | measures)
    factors = np.random.default_rng(seed).normal(1, 0.05, (scan_count, len(means)))
    scans = pd.DataFrame(factors, columns=means.index) * means
    return scans.assign(scanner=scanner, native_voxel_mm=native_voxel_mm)


@pytest.mark.parametrize(("scanner", "native_voxel_mm"), [("b", 1.0), ("a", 1.5)])
def test_flag_outliers_flags_worse_scans_but_not_another_protocol(scanner, native_voxel_mm):
    scans = pd.concat(
        [draw_scans(40, "a", 0), draw_scans(10, scanner, 1, native_voxel_mm, noise=0.14)],
        ignore_index=True,
    )
    scans.loc[0, ["noise", "sharpness"]] = 0.14, 0.7
    scans.loc[1, ["noise", "sharpness"]] = 0.01, 1.5
    scans.loc[2, list(GOOD_QUALITY)] = np.nan
    assert flag_outliers(scans).tolist() == ["sharpness, noise"] + [""] * 49


@pytest.mark.parametrize(("scan_count", "expected"), [(9, ""), (10, "ringing")])
def test_flag_outliers_needs_ten_scans(scan_count, expected):
    scans = draw_scans(scan_count, None, 0)
    scans.loc[0, ["scanner", "ringing"]] = "rare", 0.2
    assert flag_outliers(scans)[0] == expected
