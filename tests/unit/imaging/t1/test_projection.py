"""Projection-based thickness on phantoms of known thickness."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from nigra.imaging.t1.segmentation.projection import compute_projection_thickness
from nigra.imaging.t1.segmentation.surface import extract_surface
from tests.unit.imaging.t1.folds import (
    GRAY_INTENSITY,
    WHITE_INTENSITY,
    compute_phantom_map,
    create_folded_phantom,
    measure_phantom,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def phantom():
    return create_folded_phantom(2.5, sulcus_mm=1, size=36)


def create_slab(profile):
    """Return the image and labels of white matter that the intensities `profile` cover along x."""
    intensities = np.concatenate([np.full(8, WHITE_INTENSITY), profile, np.full(6, 0.2)])
    image = np.broadcast_to(intensities[:, None, None], (len(intensities), 14, 14))
    return image.astype(np.float32), (1 + np.digitize(image, [0.41, 0.81])).astype(np.uint8)


def test_extract_surface_locates_a_sphere_within_a_twentieth_of_a_voxel():
    center = np.array([9.3, 9.6, 10.1])
    radii = np.linalg.norm(np.moveaxis(np.indices((20, 20, 20)), 0, -1) - center, axis=-1)
    points, normals = extract_surface((6 - radii).astype(np.float32))
    np.testing.assert_allclose(np.linalg.norm(points - center, axis=1), 6, atol=0.05)
    np.testing.assert_allclose(normals, (points - center) / 6, atol=0.02)


@pytest.mark.parametrize(
    ("thickness_mm", "options"),
    [
        (1.5, {"sulcus_mm": 0}),
        (2.5, {"sulcus_mm": 0, "noise": 0.04}),
        (3.5, {"sulcus_mm": 0}),
        (1.5, {"sulcus_mm": 2}),
        (2.5, {"sulcus_mm": 0.5, "blade_mm": 1.2}),
        (2.5, {"sulcus_mm": 0, "voxel_mm": 0.7}),
    ],
)
def test_thickness_of_folded_phantom_is_within_0_15_mm(thickness_mm, options):
    actual = measure_phantom(create_folded_phantom(thickness_mm, size=36, **options))
    assert np.abs(actual - thickness_mm).mean() < 0.15


@pytest.mark.parametrize("geometry", [{"sulcus_mm": 0.6}, {"blade_mm": 3.6}])
def test_thinning_at_either_surface_of_a_closed_sulcus_is_recovered(geometry):
    before = measure_phantom(create_folded_phantom(2.5, size=36)).mean()
    after = measure_phantom(create_folded_phantom(2.2, size=36, **geometry)).mean()
    assert (before - after) / 0.3 == pytest.approx(1, abs=0.2)


def test_map_fills_the_cortex_and_is_repeatable(phantom):
    prior = np.ones_like(phantom.image)
    thickness, labels = compute_projection_thickness(phantom.image, phantom.labels, prior, 1.0)
    assert (labels[thickness > 0] == 2).all()
    assert (thickness[phantom.interior & (phantom.labels == 2)] > 0).mean() > 0.9
    np.testing.assert_array_equal(compute_phantom_map(phantom), thickness)


def test_thickness_is_invariant_to_intensity_scale_and_offset(phantom):
    rescaled = replace(phantom, image=300 * phantom.image + 40)
    expected = measure_phantom(phantom).mean()
    assert measure_phantom(rescaled).mean() == pytest.approx(expected, abs=0.005)


def test_lesion_inside_white_matter_is_not_cortex():
    image, labels = create_slab([GRAY_INTENSITY] * 3)
    lesion = np.s_[2:5, 5:9, 5:9]
    image[lesion], labels[lesion] = GRAY_INTENSITY, 2
    thickness, refined = compute_projection_thickness(image, labels, np.ones_like(image), 1.0)
    assert not thickness[lesion].any()
    assert (refined[lesion] == 3).all()


def test_dura_beyond_an_intensity_minimum_is_not_cortex():
    image, labels = create_slab([GRAY_INTENSITY] * 3 + [0.3] + [GRAY_INTENSITY] * 2)
    labels[11] = 2
    thickness, _ = compute_projection_thickness(image, labels, np.ones_like(image), 1.0)
    np.testing.assert_allclose(thickness[8:11, 3:-3, 3:-3], 3, atol=0.25)
    assert not thickness[12:].any()


def test_coarse_voxels_give_a_finite_map():
    actual = measure_phantom(create_folded_phantom(4, sulcus_mm=4, blade_mm=6, voxel_mm=3, size=24))
    assert actual.mean() == pytest.approx(4, abs=1.5)


def test_map_is_empty_without_white_matter_or_cortex_prior(phantom):
    prior = np.ones_like(phantom.image)
    speck = phantom.labels.clip(1, 2)
    speck[ndimage.maximum_position(phantom.image)] = 3
    for image, labels, cortex_prior in [
        (phantom.image, phantom.labels.clip(1, 2), prior),
        (phantom.image, phantom.labels, 0 * prior),
        (0 * phantom.image, speck, prior),
    ]:
        assert not compute_projection_thickness(image, labels, cortex_prior, 1.0)[0].any()
