from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage

from nigra.exceptions import InputError
from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.atlases.template_builder import load_bundled_template
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.nuclei.volumes import compute_nucleus_volumes, sum_volumes

GRID = Grid(1.0)
NIGRA_CENTER_MM, NIGRA_RADIUS_MM = np.array([-9, -18, -12]), 4.5


def build_atlas(points, region_indices, names, voxel_mm3=1.0):
    arrays = {"points": points, "region_indices": region_indices, "names": names}
    return {key: np.array(value) for key, value in (arrays | {"voxel_mm3": voxel_mm3}).items()}


def sum_rows(x_mm, region_indices, names):
    atlas = build_atlas([[x, 0, 0] for x in x_mm], region_indices, names, voxel_mm3=8.0)
    return sum_volumes(np.arange(1, len(x_mm) + 1) / 8, atlas).to_numpy().tolist()


def test_sum_volumes_divides_a_bilateral_label_at_the_midline():
    assert sum_rows([-2, 0, 2], [0, 0, 0], ["a"]) == [["a", 6, 2, 4]]


def test_sum_volumes_assigns_a_lateralized_label_to_its_side_despite_crossing_the_midline():
    actual = sum_rows([-6, -4, -2, 0, 2], [1, 1, 1, 1, 0], ["right_a", "left_a"])
    assert actual == [["right_a", 5, 0, 5], ["left_a", 10, 10, 0]]


def test_sum_volumes_merges_labels_with_one_name_and_keeps_an_empty_label():
    merged, empty = sum_rows([-2, 2], [0, 2], ["b", "a", "b"])
    assert merged == ["b", 3, 1, 2]
    assert empty[0] == "a"
    assert np.isnan(empty[1:]).all()


def test_compute_nucleus_volumes_is_empty_without_an_atlas():
    actual = compute_nucleus_volumes(None, None, None, "refined")
    assert actual.to_dict("list") == {
        "region": [],
        "volume_mm3": [],
        "left_mm3": [],
        "right_mm3": [],
    }


def test_compute_nucleus_volumes_rejects_an_unknown_method():
    with pytest.raises(ValueError, match="not 'other'"):
        compute_nucleus_volumes(None, build_atlas([[0, 0, 0]], [0], ["a"]), None, "other")


def test_compute_nucleus_volumes_rejects_an_atlas_outside_the_brain():
    grid = Grid(4.0)
    brain = np.float32(np.linalg.norm(grid.compute_coordinates(), axis=-1) < 50)
    template, atlas = (
        ReferenceTemplate(grid, brain, brain, None),
        build_atlas([[300] * 3], [0], ["a"]),
    )
    with pytest.raises(InputError, match="outside the template's brain"):
        compute_nucleus_volumes(None, atlas, template, "refined")


@pytest.mark.slow
def test_refined_volumes_recover_a_unilateral_loss_in_the_nigra():
    """The scans have 2% noise and a residual bias, and their initial transform is 1 mm off."""
    image = load_bundled_template("template", GRID)
    template = ReferenceTemplate(GRID, image, np.float32(image > 0), None)
    offsets = np.indices((31, 31, 31)).reshape(3, -1).T - 15
    radii = np.linalg.norm(offsets, axis=1, keepdims=True)
    left = NIGRA_CENTER_MM + offsets[radii[:, 0] <= NIGRA_RADIUS_MM]
    atlas = build_atlas([*left, *(left * [-1, 1, 1])], [0] * 2 * len(left), ["nigra"])
    voxels = (NIGRA_CENTER_MM + offsets - GRID.affine[:3, 3]).astype(int)
    box = tuple(slice(first, last + 1) for first, last in zip(voxels[0], voxels[-1], strict=True))
    noise = 0.02 * np.random.default_rng(0).standard_normal(GRID.shape, np.float32)
    bias = np.linspace(0.97, 1.03, GRID.shape[0], dtype=np.float32)[:, None, None]

    def measure_sides(strain):
        sources = 15 + offsets * (1 + strain * np.exp(-((radii / NIGRA_RADIUS_MM / 2) ** 4)))
        shrunken = image.copy()
        shrunken[box].flat = ndimage.map_coordinates(image[box], sources.T, mode="nearest")
        from_mni = np.full((*GRID.coarse.shape, 3), 0.6, np.float32)
        scan = SimpleNamespace(image=100 * (shrunken * bias + noise), from_mni=from_mni)
        return compute_nucleus_volumes(scan, atlas, template, "refined").iloc[0, 2:].to_numpy(float)

    before, after = measure_sides(0), measure_sides(0.06)
    np.testing.assert_allclose(before, len(left), rtol=0.1)
    left_change, right_change = after / before - 1
    assert 0.5 < left_change / (1.06**-3 - 1) < 1.2
    assert abs(right_change) < 0.01
