import nibabel as nib
import numpy as np
import pytest
from nilearn.datasets import load_mni152_gm_template

from nigra.imaging.dat.regions import AFFINE, SHAPE, get_region_masks, load_mni_template
from tests.unit.imaging.phantoms import BRAIN, NUCLEI, REFERENCES, resample_image


@pytest.mark.slow
def test_get_region_masks_agrees_with_real_atlases(open_data):
    masks = get_region_masks()
    nuclei, references, brain = (
        resample_image(nib.load(open_data / name), affine=AFFINE, shape=SHAPE)
        for name in (NUCLEI, REFERENCES, BRAIN)
    )
    for structure, expected, min_dice in [
        ("brain", brain > 0, 0.97),
        ("putamen", nuclei == 1, 0.8),
        ("caudate", nuclei == 2, 0.65),
        ("cerebellum", references == 2, 0.8),
    ]:
        actual = np.any([mask for name, mask in masks.items() if structure in name], axis=0)
        assert 2 * (actual & expected).sum() / (actual.sum() + expected.sum()) > min_dice
    # The atlas has only the cortical ribbon; the mask also has the white matter within it.
    assert masks["occipital"][references == 1].mean() > 0.8


def test_load_mni_template_matches_nilearn():
    (volume, affine), expected = load_mni_template("gm"), load_mni152_gm_template()
    np.testing.assert_array_equal(volume, expected.dataobj)
    np.testing.assert_array_equal(affine, expected.affine)
